"""A verdict holds however often the user looks, stops or resumes."""

import numpy as np
import pytest

import tuner
from tests.simulated import ONE_PARAMETER, Simulated, bowl, simulate
from tuner.core.cases import Seeding
from tuner.core.runs import Case, Direction, Outcome, Run
from tuner.stats.looks import Look, error_rate
from tuner.stats.paired import PairedRuns


def test_all_looks_together_have_five_percent():
    rates = [error_rate(number) for number in range(1, 10_001)]
    assert min(rates) > 0
    assert 0.0499 < sum(rates) <= 0.05


def test_early_looks_share_the_chance_of_the_look_that_follows_them():
    looks = [Look(10, early=True)]
    for early in (True, True, False, False):
        looks.append(looks[-1].next(early=early))
    assert sum(look.error_rate for look in looks[:4]) == pytest.approx(0.04)
    assert looks[4].error_rate == 0.005


def test_many_looks_at_equal_arms_rarely_show_a_difference():
    """Five separate 95% intervals would show one in about 17% of these validations."""
    rng = np.random.default_rng(0)
    looks = [Look(2 ** (number + 1), number) for number in range(1, 6)]
    misses = 0
    for _ in range(100):
        runs = {
            arm: {n: Run(Case(str(n), n), Outcome("ok", rng.normal(100))) for n in range(64)}
            for arm in ("old", "new")
        }
        so_far = (
            PairedRuns(runs, Direction.MAXIMIZE, "raw", 100, Seeding.OBEYED, looks[: look.number])
            for look in looks
        )
        gains = (paired.gain("old", "new") for paired in so_far)
        misses += any(not gain.low <= 0 <= gain.high for gain in gains)
    assert misses <= 9  # the most that a true 5% is likely to give


def ctrl_c_in_the_validation(after):
    def on_progress(progress):
        if progress.phase == "check" and progress.runs > after:
            seen.append(progress.runs)
            if len(seen) == 3:
                raise KeyboardInterrupt

    seen = []
    return on_progress


@pytest.mark.parametrize(("runs", "rounds"), [(72, 1), (140, 2)], ids=["longer", "new round"])
def test_stopping_a_later_validation_keeps_the_verdict(runs, rounds, tmp_path, monkeypatch):
    monkeypatch.setattr("tuner.TuneResult.page", lambda self: "")  # It takes long.
    study = {"solver": Simulated(bowl), "params": ONE_PARAMETER, "out": tmp_path}
    first = simulate(**study, runs=60)
    assert first.verdict == "improved"

    stopped = simulate(**study, runs=runs, on_progress=ctrl_c_in_the_validation(after=60))
    assert stopped.interrupted
    assert 60 < len(stopped.runs) < runs
    assert stopped.all_runs.query("phase == 'check'")["round"].nunique() == rounds
    for result in (stopped, tuner.report(tmp_path)):
        assert (result.verdict, result.params) == ("improved", first.params)
        assert result.gain == first.gain
    assert str(first.params["x"]) in tuner.export(tmp_path, "env")

    finished = simulate(**study, runs=runs)
    assert finished.verdict == "improved"
    assert finished.judgement.pairs > first.judgement.pairs
