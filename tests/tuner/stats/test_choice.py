"""Which side is recommended, when "as good" is said, and what would decide."""

from dataclasses import replace

import pytest

from tuner.core.cases import Seeding
from tuner.core.runs import Case, Direction, Outcome, Run
from tuner.stats.collapses import CollapseRisk
from tuner.stats.expectation import Forecast
from tuner.stats.paired import PairedRuns
from tuner.stats.ranking import Ranking
from tuner.stats.verdict import judge


def checked(mean, error, pairs=26, instances=1000, by_instance=False, **more):
    """A check whose gain in percent has exactly this mean and standard error."""
    size = error * (pairs - 1) ** 0.5
    signs = [(-1) ** (n if by_instance else n + n // instances) for n in range(pairs)]
    scores = {"old": [100.5] * pairs, "new": [100.5 + 1.005 * (mean + size * s) for s in signs]}
    runs = {
        arm: {n: Run(Case(str(n % instances), n), Outcome("ok", x)) for n, x in enumerate(own)}
        for arm, own in scores.items()
    }
    return PairedRuns(runs, Direction.MAXIMIZE, "raw", instances, Seeding.OBEYED, **more)


def judged(paired, forecast=0.3, std=0.2):
    return judge(paired, "old", "new", Forecast(forecast, std, "percent", 1.0, runs=74))


@pytest.mark.parametrize(
    ("forecast", "std", "expected", "verdict"),
    [
        (0.5, 0.2, 0.3, "likely_better"),  # equal weights
        (0.6, 0.4, 0.2, "likely_better"),  # a fifth of the weight
        (0.5, 0.001, 0.3, "likely_better"),  # never more than half
        (0.07, 0.2, 0.085, "likely_better"),  # The charge is 50% / (500 + 100 runs) = 0.083%.
        (0.06, 0.2, 0.08, "keep_defaults"),
        (50, 0.2, 25.05, "likely_better"),  # No forecast is a proof.
    ],
)
def test_the_search_and_the_check_choose_together(forecast, std, expected, verdict):
    found = judged(checked(0.1, 0.2), forecast, std)
    assert (found.expected, found.verdict) == (pytest.approx(expected), verdict)


def test_no_forecast_outweighs_a_check_that_the_defaults_won():
    assert judged(checked(-1, 0.2), forecast=5).verdict == "keep_defaults"


def test_without_a_forecast_the_check_must_lead_by_its_standard_error():
    reasons = [judge(checked(mean, 0.2), "old", "new").reason for mean in (0.25, 0.35)]
    assert reasons == ["budget_too_small", "expected_better"]


@pytest.mark.parametrize(("min_gain", "reason"), [(None, "unseen_risk"), (0.01, "better")])
def test_a_tiny_gain_is_not_worth_an_unseen_risk_unless_it_matters(min_gain, reason):
    assert judged(checked(0.05, 0.005, min_gain=min_gain), 0.05).reason == reason


def test_collapses_and_overruns_also_refuse_an_unproved_gain():
    paired = checked(0.3, 0.2)
    assert judged(paired).verdict == "likely_better"
    risk = CollapseRisk(1, 200, share=1.0, points=100.0)
    assert judged(replace(paired, collapses={"new": risk})).reason == "collapses"
    for run in paired.runs["new"].values():
        run.outcome.seconds = 2.0
    assert judged(replace(paired, free_seconds=1.0)).reason == "takes_longer"


def test_so_does_a_falling_total():
    paired = replace(checked(0.3, 0.2), objective="relative", guards_total=True)
    assert judged(paired).verdict == "likely_better"
    for run in (paired.runs["old"][1], paired.runs["new"][1]):  # a pair that the candidate lost
        run.outcome.score *= 1000
    assert judged(paired).reason == "total_falls"


@pytest.mark.parametrize(("min_gain", "as_good"), [(None, False), (3.7, False), (3.9, True)])
def test_as_good_needs_an_interval_that_excludes_min_gain(min_gain, as_good):
    paired = checked(-2.7, 3.0, min_gain=min_gain)  # up to -2.7 + 2.167 * 3 = 3.8
    found = judged(paired)
    assert found.reason == ("as_good" if as_good else "budget_too_small")
    assert found.is_clear == as_good
    assert Ranking(checked(0.1, 1.7, min_gain=min_gain), True, True).is_as_good("old") == as_good


def test_the_pairs_that_would_decide_grow_with_the_square_of_the_noise():
    """((2.81 + 0.84) * spread / 0.3)^2, where the spread is sqrt(26) times the error."""
    needed = [judged(checked(0.3, error)).pairs_needed for error in (0.2, 0.4)]
    assert needed == pytest.approx([154, 616], rel=0.06)


@pytest.mark.parametrize("by_instance", [False, True])
def test_more_instances_are_asked_for_only_if_more_seeds_would_not_tell(by_instance):
    paired = checked(0.3, 0.2, pairs=30, instances=10, by_instance=by_instance)
    assert judged(paired).lacks_instances == by_instance
