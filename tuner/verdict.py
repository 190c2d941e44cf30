"""What the check says about the candidate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tuner.cases import OBEYED
from tuner.runs import Run
from tuner.statistics import Gain, Pair, paired_gain

IMPROVED, KEEP_DEFAULTS, UNCHECKED = "improved", "keep_defaults", "unchecked"
# A gain is too small to matter below this many standard deviations of a paired difference: half of
# what one run differs from the next by chance.
_NEGLIGIBLE = 0.35
_Z_FOR_POWER = 1.96 + 0.84  # to find a gain four times in five


@dataclass(frozen=True)
class Verdict:
    name: str
    # "better", "as_good", "budget_too_small", "too_few_instances", "candidate_fails" or "stopped"
    reason: str
    explanation: str
    gain: Gain | None = None
    pairs_needed: int | None = None  # in a check that would probably settle it

    @property
    def more_runs(self) -> int | None:
        """Half of them would go to that check, and half to more search."""
        return self.pairs_needed and 4 * self.pairs_needed


def scored_pairs(runs: Sequence[tuple[Run, Run]], held_out: bool, seeding: str) -> list[Pair]:
    """Keep the pairs in which both runs succeeded, clustered by what makes them independent.

    Held-out instances stand for unseen ones, so each counts once, however many seeds it ran on.
    Otherwise the claim is about these very instances and each seed counts, unless it only repeated
    an earlier run of a solver that may ignore it.
    """
    pairs = []
    for (case, baseline), (_, contender) in runs:
        if baseline.score is not None and contender.score is not None:
            repeat = (case.instance, baseline.score, contender.score)
            cluster = case.instance if held_out else case if seeding == OBEYED else repeat
            pairs.append(Pair(cluster, baseline.score, contender.score))
    return pairs


def judge(
    runs: Sequence[tuple[Run, Run]],
    *,
    direction: str,
    objective: str,
    held_out: int,
    seeding: str,
) -> Verdict:
    """Judge a finished check. `runs` pairs the defaults' run with the candidate's on each case."""
    pairs = scored_pairs(runs, bool(held_out), seeding)
    gain = paired_gain(pairs, direction, objective) if pairs else None
    broken = sum(old.outcome.ok and not new.outcome.ok for old, new in runs)
    if gain is None or gain.observations < 2:
        if not broken:
            return Verdict(UNCHECKED, "stopped", "Too few runs succeeded to check the candidate.")
        gain = None
    if broken or gain is None:
        text = f"The candidate failed in {broken} of {len(runs)} runs where the defaults did not."
        return Verdict(KEEP_DEFAULTS, "candidate_fails", text, gain)

    where = f"{gain.observations} unseen instances" if held_out else f"{len(pairs)} fresh seeds"
    if gain.low > 0:
        return Verdict(IMPROVED, "better", f"It beat the defaults on {where}.", gain)
    if gain.high <= _NEGLIGIBLE * gain.spread:
        text = f"The defaults are as good: on {where}, any gain is well under a run's own noise."
        return Verdict(KEEP_DEFAULTS, "as_good", text, gain)
    size = max(gain.mean / gain.spread, _NEGLIGIBLE)
    needed = max(math.ceil((_Z_FOR_POWER / size) ** 2) + 2, 2 * gain.observations)
    if held_out and gain.observations == held_out and needed > held_out:
        text = (
            f"{where.capitalize()} are too few to tell the gain from noise. "
            f"About {2 * needed} instances in all, and {4 * needed} more runs, would tell."
        )
        return Verdict(KEEP_DEFAULTS, "too_few_instances", text, gain, needed)
    text = (
        f"The budget was too small to tell the gain from noise on {where}. "
        f"About {4 * needed} more runs would tell."
    )
    return Verdict(KEEP_DEFAULTS, "budget_too_small", text, gain, needed)
