"""A machine that slowly changes its speed favours neither arm of a validation."""

from itertools import count

import pytest

from tests.simulated import ONE_PARAMETER, Simulated, simulate

RUNS = 100


def on_a_drifting_machine(**options):
    """No parameter matters, and the scores improve by 2% during the study."""
    clock, made = count(), []

    def formula(params, instance, rng):
        score = 1000 * (1 + 0.02 * next(clock) / RUNS) * (1 + 0.002 * rng.normal())
        made.append(score)
        return score

    solver = Simulated(formula, direction="maximize")
    return simulate(solver, ONE_PARAMETER, **{"runs": RUNS, **options}), made


@pytest.mark.parametrize("jobs", [1, 8, 32])
def test_drift_is_no_improvement(jobs):
    results = [on_a_drifting_machine(jobs=jobs, seed=seed)[0] for seed in range(3)]
    assert "improved" not in [result.verdict for result in results]
    assert sum(result.gain.mean for result in results) / 3 == pytest.approx(0, abs=0.2)


@pytest.mark.parametrize("jobs", [1, 8, 32])
def test_the_runs_of_a_pair_are_adjacent_and_in_both_orders(jobs):
    result, made = on_a_drifting_machine(jobs=jobs, runs=150)
    runs = result.validation_runs
    runs = runs.assign(place=runs["score"].map(made.index))
    places = runs.pivot(index="slot", columns="arm", values="place")
    assert len(places) >= 10
    assert set(places["candidate"] - places["defaults"]) == {-1, 1}
