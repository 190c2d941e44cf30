"""What a validation says about a candidate. docs/reference/verdict.md explains each verdict."""

import math
from dataclasses import dataclass
from enum import StrEnum

from scipy.special import ndtri

from tuner.stats.gain import Gain
from tuner.stats.looks import error_rate
from tuner.stats.paired import PairedRuns

# A gain is too small to matter below this many standard deviations of a paired difference: half of
# what one run differs from the next by chance.
_NEGLIGIBLE = 0.35
_Z_FOR_POWER = 0.84  # to find a gain four times in five


class Verdict(StrEnum):
    IMPROVED = "improved"
    KEEP_DEFAULTS = "keep_defaults"
    UNCHECKED = "unchecked"


class Reason(StrEnum):
    BETTER = "better"
    DEFAULTS_FAIL = "defaults_fail"
    AS_GOOD = "as_good"
    BUDGET_TOO_SMALL = "budget_too_small"
    TOO_FEW_INSTANCES = "too_few_instances"
    CANDIDATE_FAILS = "candidate_fails"
    COLLAPSES = "collapses"
    TAKES_LONGER = "takes_longer"
    TOTAL_FALLS = "total_falls"
    AS_IT_STANDS = "as_it_stands"
    STOPPED = "stopped"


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
    pairs_needed
        The size of a validation that would probably decide an open question.
    """

    reason: Reason
    gain: Gain | None = None
    pairs: int = 0
    only_baseline_failed: int = 0
    only_challenger_failed: int = 0
    pairs_needed: int | None = None

    @property
    def verdict(self) -> Verdict:
        if self.reason in (Reason.BETTER, Reason.DEFAULTS_FAIL):
            return Verdict.IMPROVED
        return Verdict.UNCHECKED if self.reason is Reason.STOPPED else Verdict.KEEP_DEFAULTS

    @property
    def more_runs(self) -> int | None:
        """Half of them would go to that validation, and half to more search."""
        return self.pairs_needed and 4 * self.pairs_needed

    @property
    def clearly_worse(self) -> bool:
        ruled_out = self.reason in (Reason.CANDIDATE_FAILS, Reason.TAKES_LONGER)
        return ruled_out or bool(self.gain and self.gain.high < 0)


def judge(paired: PairedRuns, baseline: str, challenger: str) -> Judgement:
    """Judge one arm of a finished validation against another."""
    gain = paired.gain(baseline, challenger)
    if gain and not gain.has_interval:
        gain = None
    runs = paired.pairs(baseline, challenger)
    rescued = sum(new.outcome.ok and not old.outcome.ok for old, new in runs)
    broken = sum(old.outcome.ok and not new.outcome.ok for old, new in runs)
    reason = _reason(paired, baseline, challenger, gain, broken > rescued)
    needed = None
    if gain and reason in (Reason.BUDGET_TOO_SMALL, Reason.TOO_FEW_INSTANCES):
        z = ndtri(1 - error_rate(paired.looks[-1].number + 1) / 2) + _Z_FOR_POWER
        size = max(gain.mean / gain.spread, _NEGLIGIBLE) if gain.spread else math.inf
        needed = max(math.ceil((z / size) ** 2) + 2, 2 * gain.observations)
    return Judgement(reason, gain, len(runs), rescued, broken, needed)


def _reason(
    paired: PairedRuns, baseline: str, challenger: str, gain: Gain | None, fails_more: bool
) -> Reason:
    if gain is None:
        return Reason.STOPPED
    if gain.mean > 0 and paired.takes_longer(challenger, baseline):
        return Reason.TAKES_LONGER
    more_reliable = gain.mean > 0 and paired.clearly_fails_more(baseline, challenger)
    if more_reliable or gain.low > 0:
        if paired.total_falls(baseline, challenger):
            return Reason.TOTAL_FALLS
        return Reason.DEFAULTS_FAIL if more_reliable else Reason.BETTER
    if fails_more and gain.mean < 0:
        return Reason.CANDIDATE_FAILS
    if challenger in paired.collapses:
        measured = paired.measured_gain(baseline, challenger)
        if measured and measured.low > 0:
            return Reason.COLLAPSES
    if gain.high < 0 or gain.high <= _NEGLIGIBLE * gain.spread:
        return Reason.AS_GOOD
    all_used = gain.observations == paired.held_out
    return Reason.TOO_FEW_INSTANCES if all_used else Reason.BUDGET_TOO_SMALL
