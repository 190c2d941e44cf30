"""The gain is what a contest pays: a mean of scores or of ratios, with 0 for a failed run."""

import pytest

from tests.simulated import ONE_PARAMETER, Simulated, simulate
from tuner.core.cases import Seeding
from tuner.core.runs import Case, Direction, Outcome, Run
from tuner.stats.collapses import CollapseRisk
from tuner.stats.paired import PairedRuns
from tuner.stats.verdict import judge


def paired(old, new, direction="maximize", objective="relative", **more):
    """Each pair has an instance of its own. None is a failed run."""
    runs = {
        arm: {
            slot: Run(Case(f"case{slot}", slot), Outcome("crash" if score is None else "ok", score))
            for slot, score in enumerate(scores)
        }
        for arm, scores in (("old", old), ("new", new))
    }
    return PairedRuns(runs, Direction(direction), objective, 1000, Seeding.OBEYED, **more)


@pytest.mark.parametrize(
    ("direction", "objective", "old", "new", "percent"),
    [
        # The totals are 1100 and 1000.
        ("maximize", "raw", [100, 1000], [200, 800], -100 / 11),
        ("minimize", "raw", [100, 1000], [200, 800], 100 / 11),
        # The ratios to the best add up to 0.5 + 1, and to 1 + 0.8.
        ("maximize", "relative", [100, 1000], [200, 800], 20),
        # They add up to 1 + 0.8, and to 0.5 + 1: as if each cost had grown by 20%.
        ("minimize", "relative", [100, 1000], [200, 800], -20),
        # The totals are 400 and 330.
        ("maximize", "raw", [100] * 4, [110, 110, 110, None], -17.5),
        # The ratios add up to 3 * 0.8 + 1, and to 3.
        ("maximize", "relative", [80] * 4, [100, 100, 100, None], -100 * 0.4 / 3.4),
        ("maximize", "relative", [100, 100, 100, None], [100] * 4, 100 / 3),
        ("minimize", "relative", [100, 100, 100, None], [100] * 4, 25),
        # A total of costs has no 0 for a failure, so it costs twice the worst: 400 and 500.
        ("minimize", "raw", [100] * 4, [100, 100, 100, None], -25),
        # Where both fail, neither gains.
        ("maximize", "relative", [100, 100, None], [110, 110, None], 10),
        ("maximize", "relative", [100, 100, 0], [110, 110, 0], 10),
    ],
)
def test_small_tables(direction, objective, old, new, percent):
    gain = paired(old, new, direction, objective).gain("old", "new")
    assert (gain.mean, gain.unit) == (pytest.approx(percent), "percent")


@pytest.mark.parametrize(
    ("direction", "objective", "collapse"),
    [
        ("maximize", "relative", 1),
        ("maximize", "relative", 0),
        ("maximize", "relative", None),
        ("maximize", "raw", 1),
        ("maximize", "raw", None),
        ("minimize", "relative", 1e12),
        ("minimize", "relative", None),
    ],
)
def test_one_collapse_in_a_hundred_costs_one_percent(direction, objective, collapse):
    runs = paired([1e6] * 100, [1e6] * 99 + [collapse], direction, objective)
    assert runs.gain("old", "new").mean == pytest.approx(-1, abs=0.02)


@pytest.mark.parametrize(
    ("count", "runs", "percent", "reason"),
    [(3, 100, -1, "collapses"), (1, 100, 1, "collapses"), (1, 1000, 1.9, "better")],
)
def test_collapses_in_the_search_count_against_the_candidate(count, runs, percent, reason):
    risk = CollapseRisk(count, runs, share=1.0, points=1000.0)
    found = judge(paired([1000] * 16, [1020] * 16, collapses={"new": risk}), "old", "new")
    assert (found.gain.mean, found.reason) == (pytest.approx(percent), reason)
    assert (found.verdict == "improved") == (reason == "better")


def test_a_collapse_that_the_validation_met_is_not_counted_twice():
    risk = CollapseRisk(1, 100, share=1.0, points=1000.0)
    runs = paired([1000] * 16, [1020] * 15 + [1], collapses={"new": risk})
    assert runs.gain("old", "new") == runs.measured_gain("old", "new")


@pytest.mark.parametrize("seed", range(2))
def test_a_study_does_not_trade_a_small_gain_for_collapses(seed):
    def chance(x):
        return 0.1 * max(x - 0.3, 0) / 0.7

    def formula(params, instance, rng):
        if rng.random() < chance(params["x"]):
            return 1
        return 1e4 * (1 + 0.02 * params["x"]) * (1 + 0.005 * rng.normal())

    def true_mean(x):
        return (1 + 0.02 * x) * (1 - chance(x))

    result = simulate(Simulated(formula, direction="maximize"), ONE_PARAMETER, runs=200, seed=seed)
    assert true_mean(result.params["x"]) >= true_mean(0.2)


def large_instances_lose(params, instance, rng):
    """One instance in five scores 1000 times more than the others, and loses where they gain."""
    size, slope = (1e6, 0.1) if instance % 5 else (1e9, -0.02)
    return size * (1 + slope * params["x"]) * (1 + 0.001 * rng.normal())


@pytest.mark.parametrize(
    ("options", "verdict", "reason"),
    [({}, "keep_defaults", "total_falls"), ({"objective": "relative"}, "improved", "better")],
)
def test_a_falling_total_counts_unless_the_objective_is_given(options, verdict, reason):
    solver = Simulated(large_instances_lose, direction="maximize")
    result = simulate(solver, ONE_PARAMETER, runs=150, **options)
    assert result.gain.low > 0
    assert (result.verdict, result.judgement.reason) == (verdict, reason)


def test_an_overrun_is_the_reason_for_refusing_a_gain():
    runs = paired([1000] * 8, [1020] * 8, free_seconds=1.0)
    for arm, seconds in (("old", 1.0), ("new", 1.5)):
        for run in runs.runs[arm].values():
            run.outcome.seconds = seconds
    found = judge(runs, "old", "new")
    assert (found.verdict, found.reason) == ("keep_defaults", "takes_longer")
