"""Verdicts, advice and budgets, on simulated solvers."""

import json
import math

import pandas as pd
import pytest

import tuner
from solvers.common.errors import InputError
from tests.simulated import ONE_PARAMETER, Simulated, bowl, noise_only
from tests.tuner.jobs.compare.comparisons import compare_formulas, compare_moves, notes, planted

SETS = ("core+idle+harm", "core", "idle", "core+idle", "core+harm", "idle+harm")


def verdicts(result):
    return dict(zip(result.comparison["strategy"], result.comparison["verdict"], strict=True))


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return compare_moves(*SETS, runs=253, out=tmp_path_factory.mktemp("out"))


def test_the_planted_moves_are_ranked_and_advised_on(result):
    table = result.comparison
    assert list(table.columns[:5]) == ["strategy", "mean", "low", "high", "verdict"]
    assert set(table["strategy"][:2]) == {"core", "core+idle"}
    assert list(table["verdict"]) == ["best", "tied", *["worse"] * 4]
    assert table["mean"].is_monotonic_decreasing
    assert list(table.iloc[0][["mean", "low", "high"]]) == [0, 0, 0]
    assert result.best()["moves"] == {"core": "keep", "idle": "unclear", "harm": "drop"}
    assert "Keep core" in str(result) and "Drop harm" in str(result)
    assert result.params["x"] == pytest.approx(0.7, abs=0.1)


def test_tuning_is_equal_and_the_final_is_shared_and_fresh(result):
    runs = result.runs
    assert len(runs) == 253
    assert result.comparison["tuning_runs"].nunique() == 1
    final, rest = runs[runs["phase"] == "check"], runs[runs["phase"] != "check"]
    assert set(final.groupby(["instance", "seed"])["strategy"].nunique()) == {len(SETS)}
    assert not set(final["instance"]) & set(rest["instance"])
    assert not set(final["seed"]) & set(rest["seed"])


def test_the_files_hold_what_the_result_does(result):
    again = tuner.report(result.folder)
    for name in ("comparison", "runs", "trials"):
        table = getattr(result, name)
        saved = pd.read_csv(result.folder / f"{name}.csv").astype(table.dtypes)
        pd.testing.assert_frame_equal(saved, table)
        pd.testing.assert_frame_equal(getattr(again, name), table)
        assert set(table["strategy"]) == set(SETS)
    best = json.loads((result.folder / "best.json").read_text())
    assert set(best["strategies"]) == set(SETS)
    assert best["params"] == best["strategies"][result.leader]


def test_a_strategy_that_is_worse_at_the_defaults_wins_at_its_own_settings():
    def flat(params, instance, rng):
        return bowl({"x": 0.4}, instance, rng)

    assert compare_formulas({"flat": flat, "bowl": bowl}, ONE_PARAMETER, runs=80).leader == "bowl"


@pytest.mark.parametrize(("direction", "leader"), [("minimize", "low"), ("maximize", "high")])
def test_direction_and_scores_that_change_sign(direction, leader):
    formulas = {"low": lambda p, i, rng: rng.normal(-2), "high": lambda p, i, rng: rng.normal(2)}
    result = compare_formulas(formulas, direction=direction, runs=60)
    assert (result.leader, result.verdict) == (leader, "clear")
    assert result.comparison["mean"][1] == pytest.approx(-4, abs=1)
    assert set(result.comparison["unit"]) == {"score"}


def test_identical_strategies_are_rarely_called_different():
    def twin(number):
        return lambda params, instance, rng: noise_only(params, instance, rng.spawn(6)[number])

    twins = {f"twin{number}": twin(number) for number in range(6)}
    alarms = sum(len(compare_formulas(twins, runs=102, seed=seed).tied) < 5 for seed in range(60))
    assert alarms <= 6


def test_a_strategy_that_fails_is_reported_and_gets_nothing_for_its_failures():
    def formula(params, instance, rng):
        if params["mix_idle"] == 1:
            return None
        if params["mix_harm"]:  # It scores best, where it scores.
            return (
                None
                if instance % 2 == 0
                else 0.9 * planted(params | {"mix_harm": 0}, instance, rng)
            )
        return planted(params, instance, rng)

    result = compare_moves("idle", "core+harm", "core", solver=Simulated(formula), runs=120)
    assert verdicts(result) == {"core": "best", "core+harm": "worse", "idle": "worse"}
    assert notes(result)["idle"].startswith("Cannot work alone: all 4 first runs failed (crash")
    assert notes(result)["core+harm"].startswith("Failed in")
    assert result.best()["moves"]["harm"] == "drop"
    assert len(result.runs) == 120


def test_it_is_an_error_if_nothing_runs():
    with pytest.raises(InputError, match="no strategy can run"):
        compare_moves("core", "idle", solver=Simulated(lambda *_: None), runs=60)


def test_too_few_runs_are_refused_with_a_number_that_works(tmp_path):
    with pytest.raises(InputError, match="at least 18 "):
        compare_moves("core", "idle", runs=17, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert compare_moves("core", "idle", runs=18, out=tmp_path / "out").leader == "core"


@pytest.mark.parametrize("stop", [1, 20, 45, 70])
def test_a_stopped_comparison_resumes_to_the_exact_count(tmp_path, stop):
    def interrupt(progress):
        if progress.runs >= stop:
            assert tuner.report(tmp_path).verdict == "unchecked"
            raise KeyboardInterrupt

    sets = ("core", "idle", "core+harm")
    stopped = compare_moves(*sets, on_progress=interrupt, runs=90, out=tmp_path)
    assert stopped.interrupted and set(stopped.comparison["verdict"]) == {"unchecked"}
    result = compare_moves(*sets, runs=90, out=tmp_path)
    assert (result.leader, len(result.runs)) == ("core", 90)
    assert set(result.comparison["tuning_runs"]) == {18}


def test_more_runs_extend_the_final_or_tune_further_and_a_change_starts_anew(tmp_path):
    def sizes(runs, *sets):
        result = compare_moves(*sets, on_message=said.append, runs=runs, out=tmp_path)
        assert len(result.runs) == runs
        return tuple(result.comparison.loc[0, ["tuning_runs", "runs"]])

    said = []
    assert sizes(60, "core", "idle") == sizes(60, "core", "idle") == (18, 12)
    assert sizes(66, "core", "idle") == (18, 15)
    assert sizes(160, "core", "idle") == (39, 26)
    assert sizes(60, "core", "harm") == (18, 12)
    assert said[-1].startswith("Changed: strategies")
    assert (tmp_path / "earlier/1/comparison.csv").exists()


def test_a_solver_that_ignores_its_seed_runs_each_unseen_instance_once():
    result = compare_moves(
        "core", "idle", solver=Simulated(planted, 12, reads_seed=False), runs=100
    )
    assert list(result.comparison["runs"]) == [6, 6]
    assert (result.verdict, len(result.runs)) == ("clear", 100)

    result = compare_moves("core", "idle", solver=Simulated(planted, 2, reads_seed=False), runs=40)
    assert result.verdict == "tied" and result.comparison["low"][1] == -math.inf
    assert "ignores SEED" in str(result)


def test_a_time_budget_ends_with_a_ranking(tmp_path):
    options = {"budget": 2.0, "sampler": "random", "out": tmp_path}
    result = compare_moves("core", "idle", solver=Simulated(planted, seconds=0.001), **options)
    assert result.leader == "core"
