"""What the evidence says about a candidate. docs/reference/verdict.md explains each verdict."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from tuner.core.cases import Seeding
from tuner.stats.expectation import Expected, Forecast, expected_gain, risk_charge
from tuner.stats.gain import Gain
from tuner.stats.paired import PairedRuns
from tuner.stats.worth import pairs_to_decide

# Beside a gain that is within the noise, the total often falls by this many standard errors.
_BY_CHANCE = 0.5
_LEAST_GROWTH = 1.5  # of a validation that is to decide what this one could not


class Verdict(StrEnum):
    IMPROVED = "improved"
    LIKELY_BETTER = "likely_better"
    KEEP_DEFAULTS = "keep_defaults"
    UNCHECKED = "unchecked"


class Reason(StrEnum):
    BETTER = "better"
    DEFAULTS_FAIL = "defaults_fail"
    EXPECTED_BETTER = "expected_better"
    AS_GOOD = "as_good"
    NO_CHANGE = "no_change"
    BUDGET_TOO_SMALL = "budget_too_small"
    TOO_FEW_INSTANCES = "too_few_instances"
    UNSEEN_RISK = "unseen_risk"
    CANDIDATE_FAILS = "candidate_fails"
    COLLAPSES = "collapses"
    TAKES_LONGER = "takes_longer"
    TOTAL_FALLS = "total_falls"
    AS_IT_STANDS = "as_it_stands"
    STOPPED = "stopped"


_VERDICTS = {
    Reason.BETTER: Verdict.IMPROVED,
    Reason.DEFAULTS_FAIL: Verdict.IMPROVED,
    Reason.EXPECTED_BETTER: Verdict.LIKELY_BETTER,
    Reason.STOPPED: Verdict.UNCHECKED,
}


@dataclass(frozen=True)
class Judgement:
    """A verdict, and the numbers behind it.

    Attributes
    ----------
    gain
        Of the challenger over the baseline, if it has an interval.
    pairs
        The number of cases that both ran.
    only_baseline_failed, only_challenger_failed
        In how many of them just that arm failed.
    expected
        The gain to expect, from the validation and the search together.
    min_gain
        The smallest gain that matters. It and `expected` are in the unit of `gain`.
    pairs_needed
        The size of a validation that would probably decide an open question.
    lacks_instances
        Whether each of those pairs needs an unseen instance of its own.
    """

    reason: Reason
    gain: Gain | None = None
    pairs: int = 0
    only_baseline_failed: int = 0
    only_challenger_failed: int = 0
    expected: float | None = None
    min_gain: float | None = None
    pairs_needed: int | None = None
    lacks_instances: bool = False

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS.get(self.reason, Verdict.KEEP_DEFAULTS)

    @property
    def chosen(self) -> bool:
        """Whether the challenger is what we would submit."""
        return self.verdict in (Verdict.IMPROVED, Verdict.LIKELY_BETTER)

    @property
    def is_clear(self) -> bool:
        """Whether a longer validation has nothing left to decide."""
        return self.reason is not Reason.STOPPED and self.pairs_needed is None

    @property
    def clearly_worse(self) -> bool:
        ruled_out = self.reason in (Reason.CANDIDATE_FAILS, Reason.TAKES_LONGER)
        return ruled_out or bool(self.gain and self.gain.high < 0)


def judge(
    paired: PairedRuns, baseline: str, challenger: str, forecast: Forecast | None = None
) -> Judgement:
    """Judge one arm of a finished validation against another.

    The search's `forecast` of the gain bears on which arm is chosen, and never on a proof.
    """
    runs = paired.pairs(baseline, challenger)
    rescued = sum(new.outcome.ok and not old.outcome.ok for old, new in runs)
    broken = sum(old.outcome.ok and not new.outcome.ok for old, new in runs)
    gain, measured = paired.gain(baseline, challenger), paired.measured_gain(baseline, challenger)
    if not (gain and measured and gain.has_interval):
        return Judgement(Reason.STOPPED, None, len(runs), rescued, broken)

    smooth, min_gain = expected_gain(measured, forecast), paired.gain_that_matters(gain)
    expected = smooth._replace(mean=smooth.mean + gain.mean - measured.mean)
    charge = risk_charge(gain, len(runs) + (forecast.runs if forecast else 0), min_gain)
    case = _Case(paired, baseline, challenger, gain, measured, smooth.mean, charge, min_gain)
    reason = case.reason(broken > rescued)
    found = Judgement(reason, gain, len(runs), rescued, broken, expected.mean, min_gain)
    could_matter = gain.low <= 0 and gain.high > min_gain
    if could_matter and reason not in (Reason.DEFAULTS_FAIL, Reason.TAKES_LONGER):
        return _with_what_would_decide(found, paired, gain, expected, min_gain)
    return found


@dataclass(frozen=True)
class _Case:
    """`measured` and `expected` leave out the search's collapses, which `gain` includes."""

    paired: PairedRuns
    baseline: str
    challenger: str
    gain: Gain
    measured: Gain
    expected: float
    charge: float
    min_gain: float

    def reason(self, fails_more: bool) -> Reason:
        paired, gain, arms = self.paired, self.gain, (self.baseline, self.challenger)
        reason = self._by_score(fails_more)
        chosen = reason in _VERDICTS
        if (chosen or gain.mean > 0) and paired.takes_longer(self.challenger, self.baseline):
            return Reason.TAKES_LONGER
        margin = _BY_CHANCE if reason is Reason.EXPECTED_BETTER else 0
        if chosen and paired.total_falls(*arms, margin):
            return Reason.TOTAL_FALLS
        return reason

    def _by_score(self, fails_more: bool) -> Reason:
        gain = self.gain
        if gain.mean > 0 and self.paired.clearly_fails_more(self.baseline, self.challenger):
            return Reason.DEFAULTS_FAIL
        if gain.low > 0:
            worth_it = max(self.expected, gain.low) > self.charge
            return Reason.BETTER if worth_it else Reason.UNSEEN_RISK
        if fails_more and gain.mean < 0:
            return Reason.CANDIDATE_FAILS
        collapses_may_cost = self.measured.low - gain.low
        if gain.high > 0 and self.expected - collapses_may_cost > self.charge:
            return Reason.EXPECTED_BETTER
        if collapses_may_cost and (
            self.measured.low > 0 or min(self.expected, gain.high) > self.charge
        ):
            return Reason.COLLAPSES
        return Reason.AS_GOOD if gain.high <= self.min_gain else Reason.BUDGET_TOO_SMALL


def _with_what_would_decide(
    found: Judgement, paired: PairedRuns, gain: Gain, expected: Expected, min_gain: float
) -> Judgement:
    error_rate, instances = paired.looks[-1].next().error_rate, paired.held_out or math.inf
    needed = pairs_to_decide(gain, expected, min_gain, instances, error_rate)
    if needed is None or (paired.seeding is Seeding.IGNORED and needed > instances):
        needed = pairs_to_decide(gain, expected, min_gain, math.inf, error_rate)
        found = replace(found, lacks_instances=True)
        if found.reason is Reason.BUDGET_TOO_SMALL:
            found = replace(found, reason=Reason.TOO_FEW_INSTANCES)
    return replace(found, pairs_needed=max(needed or 0, math.ceil(_LEAST_GROWTH * found.pairs)))
