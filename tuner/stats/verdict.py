"""What a validation says about a candidate. docs/reference/verdict.md explains each verdict."""

import math
from dataclasses import dataclass
from enum import StrEnum

from tuner.stats.gain import Gain
from tuner.stats.paired import PairedRuns

# A gain is too small to matter below this many standard deviations of a paired difference: half of
# what one run differs from the next by chance.
_NEGLIGIBLE = 0.35
_Z_FOR_POWER = 1.96 + 0.84  # to find a gain four times in five
_FAILURES_TO_SEE = 8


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
        return self.reason is Reason.CANDIDATE_FAILS or bool(self.gain and self.gain.high < 0)


def judge(paired: PairedRuns, baseline: str, challenger: str) -> Judgement:
    """Judge one arm of a finished validation against another."""
    gain = paired.gain(baseline, challenger)
    if gain and not gain.has_interval:
        gain = None
    runs = paired.pairs(baseline, challenger)
    rescued = sum(new.outcome.ok and not old.outcome.ok for old, new in runs)
    broken = sum(old.outcome.ok and not new.outcome.ok for old, new in runs)
    needed = None
    if paired.clearly_fails_more(baseline, challenger):
        reason = Reason.DEFAULTS_FAIL
    elif broken > rescued:
        reason = Reason.CANDIDATE_FAILS
    elif gain is None:
        reason = Reason.STOPPED
    elif gain.low > 0:
        reason = Reason.BETTER
    elif rescued > broken:
        reason = Reason.BUDGET_TOO_SMALL
        needed = max(math.ceil(_FAILURES_TO_SEE * len(runs) / rescued), 2 * len(runs))
    elif gain.high < 0 or gain.high <= _NEGLIGIBLE * gain.spread:
        reason = Reason.AS_GOOD
    else:
        size = max(gain.mean / gain.spread, _NEGLIGIBLE)
        needed = max(math.ceil((_Z_FOR_POWER / size) ** 2) + 2, 2 * gain.observations)
        all_used = gain.observations == paired.held_out
        reason = Reason.TOO_FEW_INSTANCES if all_used else Reason.BUDGET_TOO_SMALL
    return Judgement(reason, gain, len(runs), rescued, broken, needed)
