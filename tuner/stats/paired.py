"""The runs of several arms on the same cases, and what can be measured from them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from scipy.special import bdtr

from tuner.core.cases import Seeding
from tuner.core.runs import Direction, Run
from tuner.stats.gain import Gain, Pair, paired_gain, unit_for

_FAILURE_TEST_LEVEL = 0.04  # Five failures to none are enough, and four are not.


@dataclass(frozen=True)
class PairedRuns:
    """The result of a validation.

    Attributes
    ----------
    runs
        Each arm's runs, by the number of their case.
    objective
        "relative" or "raw".
    held_out
        The number of instances, if the search never saw them; otherwise 0.
    seeding
        How the solver treats its seed.
    """

    runs: Mapping[str, Mapping[int, Run]]
    direction: Direction
    objective: str
    held_out: int
    seeding: Seeding

    def shared(self) -> "PairedRuns":
        """Return only the cases that every arm has run."""
        slots = sorted(set.intersection(*map(set, self.runs.values()))) if self.runs else []
        kept = {arm: {slot: runs[slot] for slot in slots} for arm, runs in self.runs.items()}
        return replace(self, runs=kept)

    @property
    def unit(self) -> str | None:
        """The one unit of all gains, or None if no run has a score."""
        outcomes = (run.outcome for runs in self.runs.values() for run in runs.values())
        scores = [outcome.score for outcome in outcomes if outcome.score is not None]
        return unit_for(scores) if scores else None

    def pairs(self, baseline: str, challenger: str) -> list[tuple[Run, Run]]:
        """Return the two arms' runs on each case that has both."""
        old, new = self.runs[baseline], self.runs[challenger]
        return [(old[slot], new[slot]) for slot in sorted(old.keys() & new.keys())]

    def scored_pairs(self, baseline: str, challenger: str) -> list[Pair]:
        """Return the pairs in which both runs succeeded, clustered by what makes them independent.

        A held-out instance stands for those never seen, so it counts once, on any number of seeds.
        Otherwise the claim is about these same instances, and each seed counts, unless it only
        repeated an earlier run of a solver that may ignore it.
        """
        pairs = []
        for (case, old), (_, new) in self.pairs(baseline, challenger):
            if old.score is None or new.score is None:
                continue
            cluster: object = (case.instance, old.score, new.score)
            if self.held_out:
                cluster = case.instance
            elif self.seeding is Seeding.OBEYED:
                cluster = case
            pairs.append(Pair(cluster, old.score, new.score))
        return pairs

    def gain(
        self, baseline: str, challenger: str, level: float = 0.95, unit: str | None = None
    ) -> Gain | None:
        """Return the challenger's gain with its interval at `level`, or None without a pair."""
        pairs = self.scored_pairs(baseline, challenger)
        return paired_gain(pairs, self.direction, self.objective, level, unit) if pairs else None

    def clearly_fails_more(self, arm: str, other: str) -> bool:
        """Return the result of a one-sided sign test. A held-out instance counts once."""
        lead: Counter[object] = Counter()
        for (case, own), (_, theirs) in self.pairs(arm, other):
            lead[case.instance if self.held_out else case] += theirs.ok - own.ok
        more, fewer = sum(n > 0 for n in lead.values()), sum(n < 0 for n in lead.values())
        return bool(more and bdtr(fewer, more + fewer, 0.5) <= _FAILURE_TEST_LEVEL)
