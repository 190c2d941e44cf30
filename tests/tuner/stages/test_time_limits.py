"""A candidate never wins by taking longer. The solvers only report times, and do not wait."""

import pytest

import tuner
from tests.simulated import ONE_PARAMETER, Simulated, simulate
from tuner.stats.overruns import clearly_overruns


def taking(seconds):
    """Return a solver that scores better as x grows, and takes `seconds(params)`."""

    def formula(params, instance, rng):
        score = 1000 * (1 + 0.1 * params["x"]) * (1 + 0.002 * rng.normal())
        return tuner.Outcome("ok", score, seconds(params))

    return Simulated(formula, direction="maximize")


def slow_above_a_half(params):
    return 3.0 if params["x"] > 0.5 else 1.0


def test_a_run_past_the_time_limit_fails():
    result = simulate(taking(slow_above_a_half), ONE_PARAMETER, runs=80, time_limit=2)
    slow = result.runs["x"] > 0.5
    assert set(result.runs["status"][~slow]) == {"ok"}
    assert set(result.runs["status"][slow]) == {"timeout"}
    assert set(result.runs["reason"][slow]) == {"it took 3 s; the time_limit is 2 s"}
    assert result.runs["score"][slow].isna().all()
    assert result.params["x"] <= 0.5


def test_a_candidate_may_use_all_of_the_time_limit():
    result = simulate(taking(slow_above_a_half), ONE_PARAMETER, runs=60, time_limit=3)
    assert result.verdict == "improved"
    assert result.best()["seconds"] == {
        "candidate": {"mean": 3.0, "max": 3.0},
        "defaults": {"mean": 1.0, "max": 1.0},
    }


def test_the_time_limit_is_in_the_judges_seconds():
    solver = taking(slow_above_a_half)
    runs = simulate(solver, ONE_PARAMETER, runs=40, time_limit=4, judge_speed=0.5).runs
    assert (runs["status"] == "timeout").equals(runs["x"] > 0.5)
    assert set(runs["reason"].dropna()) == {
        "it took 3 s, which is 6 s on the judge; the time_limit is 4 s"
    }


@pytest.mark.parametrize(
    ("name", "amount", "given"), [("run_time", 2.0, 1.0), ("iterations", 1000, 1000)]
)
def test_a_slower_judge_shortens_timed_runs_only(name, amount, given):
    lengths = set()

    def seconds(params):
        lengths.add(params[name])
        return 1.0

    simulate(taking(seconds), ONE_PARAMETER, runs=30, judge_speed=0.5, **{name: amount})
    assert lengths == {given}


@pytest.mark.parametrize("options", [{}, {"run_time": 1.0}, {"sampler": "tpe"}], ids=str)
def test_a_gain_from_overrunning_is_not_recommended(options):
    result = simulate(taking(slow_above_a_half), ONE_PARAMETER, runs=80, **options)
    assert result.params["x"] <= 0.5


def test_the_defaults_stay_if_every_gain_takes_longer():
    solver = taking(lambda params: 1.0 if params["x"] == 0 else 3.0)
    choice = {"x": {"default": 0, "choices": [0, 1]}}
    result = simulate(solver, choice, runs=60)
    assert (result.verdict, result.params) == ("keep_defaults", {"x": 0})


@pytest.mark.parametrize("length", [{"iterations": 1000}, {"run_time": 3.0}], ids=str)
def test_a_slower_candidate_may_win_at_equal_moves_or_within_the_run_time(length):
    result = simulate(taking(slow_above_a_half), ONE_PARAMETER, runs=60, **length)
    assert result.verdict == "improved"
    assert result.params["x"] > 0.9


@pytest.mark.parametrize(
    ("times", "free_seconds", "overruns"),
    [
        ([(1.1, 1.0)] * 8, 0, True),
        ([(1.04, 1.0)] * 8, 0, False),
        ([(1.9, 1.0)] * 8, 2, False),
        ([(3.0, 3.0)] * 8, 2, False),
        ([(0.002, 0.001)] * 8, 0, False),
        ([(1.0, 1.0)] * 15 + [(3.0, 1.0)], 0, False),
        ([(1.0, 1.0)] * 14 + [(3.0, 1.0)] * 2, 0, True),
        ([(1.0, 1.0)] * 12 + [(3.0, 1.0), (1.0, 3.0)] * 2, 0, False),
    ],
)
def test_noise_in_times_is_no_overrun(times, free_seconds, overruns):
    assert clearly_overruns(times, free_seconds) is overruns
