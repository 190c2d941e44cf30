"""What the check says about the candidate."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import bdtr

from tuner.core.cases import OBEYED
from tuner.core.runs import Run
from tuner.stats.gain import Gain, Pair, paired_gain

IMPROVED, KEEP_DEFAULTS, UNCHECKED = "improved", "keep_defaults", "unchecked"
# A gain is too small to matter below this many standard deviations of a paired difference: half of
# what one run differs from the next by chance.
_NEGLIGIBLE = 0.35
_Z_FOR_POWER = 1.96 + 0.84  # to find a gain four times in five
_CLEARLY = 0.04  # for the sign test on failures: five to none is enough, and four is not


@dataclass(frozen=True)
class Verdict:
    name: str
    reason: str  # docs/verdict.md lists them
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


def clearly_fails_more(runs: Sequence[tuple[Run, Run]], by_instance: bool) -> bool:
    """A sign test against the first of each pair. A held-out instance counts once."""
    lead: Counter[object] = Counter()
    for old, new in runs:
        lead[old.case.instance if by_instance else old.case] += new.outcome.ok - old.outcome.ok
    wins, losses = sum(n > 0 for n in lead.values()), sum(n < 0 for n in lead.values())
    return bool(wins and bdtr(losses, wins + losses, 0.5) <= _CLEARLY)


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
    if gain and not (math.isfinite(gain.low) and math.isfinite(gain.high)):
        gain = None
    broken = sum(old.outcome.ok and not new.outcome.ok for old, new in runs)
    rescued = sum(new.outcome.ok and not old.outcome.ok for old, new in runs)
    failures = f"The defaults failed in {rescued} of {len(runs)} runs where the candidate did not"
    if clearly_fails_more(runs, by_instance=bool(held_out)):
        text = f"{failures}, against {broken} the other way."
        text += " The gain counts only the pairs in which both succeeded." * bool(gain)
        return Verdict(IMPROVED, "defaults_fail", text, gain)
    if broken > rescued:
        text = f"The candidate failed in {broken} of {len(runs)} runs where the defaults did not."
        return Verdict(
            KEEP_DEFAULTS, "candidate_fails", f"{text} {failures}." if rescued else text, gain
        )
    if gain is None:
        text = "Too few runs succeeded to check the candidate. Run it again with a larger budget."
        return Verdict(UNCHECKED, "stopped", f"{failures}. {text}" if rescued else text)
    verdict = _by_score(gain, len(pairs), held_out)
    if broken == rescued or verdict.name == IMPROVED:
        both = f" {failures}, against {broken} the other way." * bool(broken)
        return replace(verdict, explanation=verdict.explanation + both)
    needed = max(math.ceil(8 * len(runs) / rescued), 2 * len(runs))  # to see about eight failures
    text = f"{failures}: too few to rule out chance. About {4 * needed} more runs would tell."
    return Verdict(KEEP_DEFAULTS, "budget_too_small", text, gain, needed)


def _by_score(gain: Gain, pairs: int, held_out: int) -> Verdict:
    where = f"{gain.observations} unseen instances" if held_out else f"{pairs} fresh seeds"
    if gain.low > 0:
        return Verdict(IMPROVED, "better", f"It beat the defaults on {where}.", gain)
    if gain.high < 0:
        return Verdict(KEEP_DEFAULTS, "as_good", f"The defaults did better on {where}.", gain)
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
