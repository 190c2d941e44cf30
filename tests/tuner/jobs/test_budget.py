"""Budgets, resuming and the separation of search and check, on simulated solvers."""

import time
from dataclasses import replace

import pytest

from solvers import InputError
from tests.simulated import ONE_PARAMETER, SCHEDULE, Simulated, annealer, bowl, simulate

SAMPLERS = ["block", "tpe", "cmaes", "random", "colun"]
SOLVERS = {
    "many instances": Simulated(),
    "few instances": Simulated(count=3),
    "seedless": Simulated(count=6, reads_seed=False),
    "uncheckable": Simulated(count=2, reads_seed=False),
}


def stopping_at(call, formula=annealer):
    """A solver whose user presses Ctrl-C during one of its runs."""

    def stopping(*arguments):
        if solver.calls == call:
            raise KeyboardInterrupt
        return formula(*arguments)

    solver = Simulated(stopping)
    return solver


def all_finished(result):
    return all(trial.finished for trial in result.store.all_trials)


def checks(result):
    return result.runs[result.runs["phase"] == "check"]


def after(earlier_runs, solver, folder, **options):
    """Continue a finished study with a larger budget."""
    simulate(solver, runs=earlier_runs, out=folder)
    return simulate(solver, out=folder, **options)


def test_a_real_gain_is_found_and_recommended():
    result = simulate(Simulated(bowl), ONE_PARAMETER, runs=100)
    assert result.verdict == "improved"
    assert result.params == result.candidate
    assert result.params["x"] == pytest.approx(0.7, abs=0.1)
    assert result.gain.mean == pytest.approx(20, abs=2)  # from 1.25 to 1


@pytest.mark.parametrize("kind", SOLVERS)
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_runs_is_exact(sampler, kind):
    for runs in (1, 2, 3, 10, 11, 57):
        solver = replace(SOLVERS[kind])
        result = simulate(solver, runs=runs, sampler=sampler)
        assert solver.calls == len(result.runs) == runs
        assert all_finished(result)


@pytest.mark.parametrize("runs", [1, 2, 3])
def test_a_budget_too_small_for_a_check_recommends_the_defaults(runs, tmp_path):
    result = simulate(runs=runs, out=tmp_path)
    assert (result.verdict, result.gain) == ("unchecked", None)
    assert result.params == result.defaults


@pytest.mark.parametrize("kind", ["many instances", "few instances"])
@pytest.mark.parametrize("sampler", ["block", "tpe"])
def test_a_growing_budget_counts_the_runs_already_there(sampler, kind, tmp_path):
    solver = replace(SOLVERS[kind])
    for runs in (1, 2, 3, 10, 11, 12, 40, 43, 100):
        result = simulate(solver, runs=runs, sampler=sampler, out=tmp_path)
        assert solver.calls == len(result.runs) == runs
        assert all_finished(result)
    assert result.gain.observations >= 8  # 16% of 100 runs, in pairs


@pytest.mark.parametrize("again", [60, 20])
def test_a_spent_budget_changes_nothing(again, tmp_path):
    first = simulate(runs=60, out=tmp_path)
    second = simulate(runs=again, out=tmp_path)
    assert second.best() == first.best()
    assert len(second.store.all_trials) == len(first.store.all_trials)


def test_a_little_more_budget_extends_the_check_of_the_same_candidate(tmp_path):
    first = simulate(runs=100, out=tmp_path)
    candidate, observed = first.candidate, first.gain.observations
    second = simulate(runs=110, out=tmp_path)
    assert (second.candidate, second.gain.observations) == (candidate, observed + 5)


@pytest.mark.parametrize("sampler", ["block", "tpe"])
@pytest.mark.parametrize("call", [1, 4, 40, 70, 75])  # probe, pilot, search, check, and mid-pair
def test_ctrl_c_in_any_phase_is_resumed(call, sampler, tmp_path):
    solver = stopping_at(call)
    stopped = simulate(solver, runs=80, sampler=sampler, out=tmp_path)
    assert stopped.interrupted
    assert (stopped.verdict, stopped.params) == ("unchecked", stopped.defaults)
    assert stopped.best()["runs"] < call
    resumed = simulate(solver, runs=80, sampler=sampler, out=tmp_path)
    assert len(resumed.runs) == 80
    assert resumed.gain.observations >= 6
    assert all_finished(resumed)


@pytest.mark.parametrize("call", [4, 40, 75])
def test_a_smaller_budget_after_ctrl_c_spends_nothing(call, tmp_path):
    solver = stopping_at(call)
    simulate(solver, runs=80, out=tmp_path)
    assert all_finished(simulate(solver, runs=1, out=tmp_path))
    assert solver.calls == call
    assert len(simulate(solver, runs=160, out=tmp_path).runs) == 160


def test_a_second_round_keeps_the_first_answer_until_it_has_its_own(tmp_path):
    solver = stopping_at(150)
    first = simulate(solver, runs=100, out=tmp_path)
    gain = first.gain
    stopped = simulate(solver, runs=200, out=tmp_path)
    assert (stopped.interrupted, stopped.gain) == (True, gain)
    resumed = simulate(solver, runs=200, out=tmp_path)
    assert (resumed.validation.number, len(resumed.runs)) == (1, 200)


@pytest.mark.parametrize("count", [3, 200])
def test_every_check_is_on_fresh_seeds_and_feeds_no_search(count, tmp_path):
    solver = Simulated(count=count)
    result = after(60, solver, tmp_path, runs=150)
    checked, searched = checks(result), result.runs.drop(checks(result).index)
    assert not set(checked["seed"]) & set(searched["seed"])
    assert set(checked["seed"].value_counts()) == {2}
    assert bool(set(checked["instance"]) & set(searched["instance"])) == (count == 3)
    assert len(result.arm.observations()) == len(searched)


def test_what_a_check_saw_has_no_bearing_on_the_next_candidate(tmp_path):
    held_out = {int(name[4:]) for name in checks(simulate(runs=60))["instance"]}

    def second_candidate(factor):
        def formula(params, instance, rng):
            return annealer(params, instance, rng) * (factor if instance in held_out else 1)

        return after(60, Simulated(formula), tmp_path / str(factor), runs=150).candidate

    assert second_candidate(1) == second_candidate(1000)


def test_a_solver_that_ignores_its_seed_is_checked_once_on_each_unseen_instance():
    result = simulate(replace(SOLVERS["seedless"]), runs=100)
    assert checks(result)["instance"].value_counts().tolist() == [2, 2, 2]
    assert result.gain.observations == 3


def test_without_unseen_instances_it_cannot_be_checked_at_all():
    result = simulate(replace(SOLVERS["uncheckable"]), runs=60)
    assert (result.verdict, result.best()["reason"]) == ("keep_defaults", "too_few_instances")


def test_defaults_that_always_fail_end_the_study_with_the_cause():
    solver = Simulated(lambda *_: None)
    with pytest.raises(InputError, match=r"(?s)default parameters.*gave no score.*To repeat it"):
        simulate(solver, runs=100)
    assert solver.calls == 4


def test_a_time_budget_is_shared_between_search_and_check(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def slow(*arguments):
        clock[0] += 1.0  # Twenty times what the run reports, as with a costly set-up.
        return annealer(*arguments)

    result = simulate(Simulated(slow), SCHEDULE, budget=100.0)
    assert 90 <= clock[0] <= 100
    assert result.verdict == "improved"
    assert 10 <= len(checks(result)) <= 60
