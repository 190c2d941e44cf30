"""How `tune` shares its runs, ends without a budget, and answers Ctrl-C."""

import math
import signal

import pytest

import tuner
from tests.simulated import ONE_PARAMETER, Simulated, bowl, noise_only, simulate


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    monkeypatch.setattr("tuner.TuneResult.page", lambda self: "")  # It takes long.


def marginal(params, instance, rng):
    """Any x above 0.5 gains 0.7%, which is half the standard deviation of a paired difference."""
    gain = 0.007 * min(max((params["x"] - 0.2) / 0.3, 0), 1)
    return 100 * math.exp(0.01 * rng.normal() - gain)


def test_a_large_gain_gets_a_small_check_and_a_marginal_one_a_large_check():
    large, small = (simulate(Simulated(f), ONE_PARAMETER, runs=200) for f in (bowl, marginal))
    assert len(large.runs) == len(small.runs) == 200
    assert large.judgement.pairs == 14  # the square root of 200
    assert small.judgement.pairs >= 40


@pytest.mark.parametrize(("formula", "most"), [(bowl, 120), (noise_only, 400)])
def test_without_a_budget_it_ends_and_does_not_start_again(formula, most, tmp_path):
    solver = Simulated(formula)
    first = simulate(solver, ONE_PARAMETER, out=tmp_path)
    assert first.judgement.is_clear or solver.calls >= 399
    assert simulate(solver, ONE_PARAMETER, out=tmp_path).best() == first.best()
    assert solver.calls == len(first.runs) <= most


def test_the_advised_runs_go_to_the_same_candidate_and_min_gain_keeps_the_study(tmp_path):
    study = {"solver": Simulated(marginal), "params": ONE_PARAMETER, "out": tmp_path}
    results = (simulate(**study, runs=80, seed=seed) for seed in range(20))
    first = next(r for r in results if r.verdict == "likely_better" and r.more_runs < 500)
    assert first.params == first.candidate != first.defaults
    assert f"x={first.candidate['x']}" in tuner.export(tmp_path, "env")
    runs = 80 + first.more_runs
    second = simulate(**study, runs=runs, seed=first.info.seed, min_gain=0.2)
    assert second.candidate == first.candidate
    assert second.judgement.pairs == first.judgement.pairs_needed
    assert tuner.report(tmp_path).best()["min_gain"] == 0.2


def pressing(at, *signals):
    def formula(*arguments):
        if solver.calls == at:
            for number in signals:
                signal.raise_signal(number)
        return bowl(*arguments)

    solver = Simulated(formula)
    return solver


def answering(answer, questions):
    return lambda question, answers: questions.append(question) or answer


def test_ctrl_c_offers_a_check_and_the_same_command_then_searches_on(tmp_path):
    solver, questions = pressing(50, signal.SIGINT), []
    study = {"params": ONE_PARAMETER, "runs": 200, "out": tmp_path}
    result = simulate(solver, **study, ask=answering("check", questions))
    assert questions == ["Check the best parameters so far, on at most 20 cases?"]
    assert (result.verdict, result.interrupted, solver.calls) == ("improved", False, 90)
    resumed = simulate(solver, **study)
    assert (resumed.validation.number, solver.calls) == (1, 200)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_in_the_check_offers_to_judge_what_there_is():
    solver = pressing(96, signal.SIGINT)
    result = simulate(solver, ONE_PARAMETER, runs=100, ask=answering("check", []))
    assert (result.verdict, result.judgement.pairs, solver.calls) == ("improved", 8, 96)


def test_going_on_changes_nothing():
    study = {"params": ONE_PARAMETER, "runs": 70}
    result = simulate(pressing(30, signal.SIGINT), **study, ask=answering("go on", []))
    assert result.runs.equals(simulate(Simulated(bowl), **study).runs)


@pytest.mark.parametrize(
    ("signals", "answer", "asked"),
    [
        ([signal.SIGINT], "stop", 1),
        ([signal.SIGINT], None, 1),
        ([signal.SIGINT, signal.SIGINT], "check", 0),
        ([signal.SIGTERM], "check", 0),
    ],
)
def test_what_stops_at_once(signals, answer, asked):
    solver, questions = pressing(30, *signals), []
    result = simulate(solver, ONE_PARAMETER, runs=70, ask=answering(answer, questions))
    assert (result.interrupted, result.verdict) == (True, "unchecked")
    assert (len(questions), solver.calls) == (asked, 30)
