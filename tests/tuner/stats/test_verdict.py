import json
import math

import numpy as np
import pytest
from scipy import stats

from tests.simulated import ONE_PARAMETER, Simulated, bowl, noise_only, simulate
from tuner.core.cases import Seeding
from tuner.core.runs import Case, Direction, Outcome, Run
from tuner.stats.gain import Pair, paired_gain
from tuner.stats.paired import PairedRuns
from tuner.stats.verdict import judge


def verdict(old, new, instances=None, direction="minimize"):
    def run(number, score):
        case = Case(f"case{number % (instances or len(old))}", number)
        return Run(case, Outcome("crash" if score is None else "ok", score))

    runs = {
        arm: {number: run(number, score) for number, score in enumerate(scores)}
        for arm, scores in (("old", old), ("new", new))
    }
    paired = PairedRuns(runs, Direction(direction), "relative", instances or 100, Seeding.OBEYED)
    return judge(paired, "old", "new")


def gain(old, new, direction="minimize", objective="relative"):
    pairs = [Pair(n, a, b) for n, (a, b) in enumerate(zip(old, new, strict=True))]
    return paired_gain(pairs, Direction(direction), objective)


def around(centre, count=10, seed=0):
    return list(centre + np.random.default_rng(seed).normal(size=count))


def test_symmetric_differences_get_students_interval():
    differences = np.array([0.5, 1.5, 2.5, 3.5, 4.5])
    found = gain([1.0] * 5, 1 - differences)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (found.low, found.high, found.unit) == (*map(pytest.approx, expected), "score")


def test_the_interval_reaches_further_on_the_side_of_a_long_tail():
    found = gain([0.0] * 8, [0.1, -0.1, 0.2, -0.2, 0.1, -0.1, 0.0, 5.0])
    assert found.mean - found.low > 1.3 * (found.high - found.mean)


@pytest.mark.parametrize(
    ("direction", "sign", "percent"),
    [("minimize", 1, 10), ("maximize", 1, -10), ("minimize", -1, -10), ("maximize", -1, 10)],
)
@pytest.mark.parametrize("objective", ["relative", "raw"])
def test_gain_is_positive_when_better(direction, sign, percent, objective):
    old = sign * np.array([10.5, 2000.0, 3e6])
    found = gain(old, 0.9 * old, direction, objective)
    assert (found.mean, found.unit) == (pytest.approx(percent), "percent")


def test_two_whole_scores_that_agree_prove_nothing():
    assert verdict([50, 50], [49, 49]).verdict == "likely_better"
    assert verdict([50] * 10, [49] * 10).verdict == "improved"


def test_many_seeds_on_an_unseen_instance_count_once():
    assert verdict(around(100, 40), around(99, 40, seed=1), instances=5).gain.observations == 5


def test_equal_scores_are_as_good_and_noisy_ones_need_more_runs():
    assert verdict([7] * 10, [7] * 10).reason == "as_good"
    unsure = verdict([100.0] * 4, [98.5, 101.0, 99.2, 100.4])
    assert (unsure.verdict, unsure.reason) == ("keep_defaults", "budget_too_small")


def test_an_open_question_says_how_many_runs_would_decide_it():
    results = (simulate(Simulated(noise_only), ONE_PARAMETER, runs=30, seed=n) for n in range(9))
    best = next(best for r in results if (best := r.best())["reason"] == "budget_too_small")
    assert f"--runs {30 + best['more_runs']}." in best["explanation"]


def test_a_candidates_failure_outweighs_a_small_gain():
    judged = verdict(around(100), [None, *around(95, 9)])
    assert (judged.verdict, judged.reason) == ("keep_defaults", "candidate_fails")


@pytest.mark.parametrize(
    ("failures", "reason"),
    [
        (1, "budget_too_small"),
        (3, "expected_better"),
        (4, "better"),
        (5, "defaults_fail"),
        (10, "defaults_fail"),
    ],
)
def test_defaults_lose_once_they_clearly_fail_more(failures, reason):
    judged = verdict([None] * failures + [100.0] * (10 - failures), [100.0] * 10)
    assert judged.reason == reason
    assert (judged.verdict == "improved") == (reason in ("better", "defaults_fail"))
    assert (judged.only_baseline_failed, judged.pairs) == (failures, 10)


def test_failures_on_one_unseen_instance_count_once():
    assert verdict([None, 9.0, 9.0] * 10, [9.0] * 30, instances=3).verdict == "keep_defaults"


def test_a_study_leaves_defaults_that_often_crash():
    def fragile(params, instance, rng):
        crashes = params["x"] < 0.3 and rng.random() < 0.5
        return None if crashes else noise_only(params, instance, rng)

    result = simulate(Simulated(fragile), ONE_PARAMETER, runs=200)
    assert (result.verdict, result.best()["reason"]) == ("improved", "defaults_fail")
    assert result.params["x"] >= 0.3
    checked = result.runs.query("phase == 'check'")
    failures = (checked["status"] != "ok").sum()
    assert f"Of {len(checked) // 2} cases" in result.best()["explanation"]
    assert f"only the defaults in {failures}." in result.best()["explanation"]


def test_a_study_keeps_the_defaults_if_its_candidate_crashes_on_unseen_instances():
    """It gains 20%, and three failures in ten cost 30%."""
    runs = simulate(Simulated(bowl), ONE_PARAMETER, runs=100).runs
    names = runs[runs["phase"] == "check"]["instance"].unique()[:3]
    unseen = [int(name.removeprefix("case")) for name in names]

    def brittle(params, instance, rng):
        return None if instance in unseen and params["x"] > 0.3 else bowl(params, instance, rng)

    result = simulate(Simulated(brittle), ONE_PARAMETER, runs=100)
    assert result.judgement.only_challenger_failed == 3
    assert (result.verdict, result.params) == ("keep_defaults", {"x": 0.2})


@pytest.mark.parametrize("reads_seed", [True, False])
def test_parameters_that_do_nothing_are_seldom_called_improved(reads_seed):
    verdicts = [
        simulate(
            Simulated(noise_only, count=20, reads_seed=reads_seed),
            ONE_PARAMETER,
            runs=30,
            seed=seed,
        ).verdict
        for seed in range(40)
    ]
    assert verdicts.count("improved") <= 4


@pytest.mark.parametrize(
    "formula",
    [
        lambda params, instance, rng: 0,
        lambda params, instance, rng: rng.normal(),
        lambda params, instance, rng: math.exp(100 * rng.normal()),
        lambda params, instance, rng: 1.0 if params["x"] == 0.2 else None,
    ],
)
@pytest.mark.parametrize("runs", [5, 30])
def test_best_json_is_strict_json_whatever_the_scores(formula, runs):
    best = simulate(Simulated(formula), ONE_PARAMETER, runs=runs).best()
    assert json.loads(json.dumps(best, allow_nan=False))["runs"] == runs
