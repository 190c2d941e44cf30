"""The runs of several arms on the same cases, and what can be measured from them."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scipy.special import bdtr

from tuner.core.cases import Seeding
from tuner.core.runs import Direction, Run
from tuner.stats.collapses import CollapseRisk, with_collapses
from tuner.stats.contest import unit_for
from tuner.stats.expectation import usual_min_gain
from tuner.stats.gain import Gain, Pair, paired_gain
from tuner.stats.looks import Look
from tuner.stats.overruns import clearly_overruns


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
    looks
        The looks at this validation. The last one is the present.
    collapses
        For some arms, the collapses that the search saw near their parameters.
    free_seconds
        A run may take this long, or as long as the baseline's. None if its time is not judged.
    guards_total
        Whether an arm must not lower the total of the raw scores, whatever the objective.
    min_gain
        The user's option, if it was given.
    """

    runs: Mapping[str, Mapping[int, Run]]
    direction: Direction
    objective: str
    held_out: int
    seeding: Seeding
    looks: Sequence[Look] = (Look(),)
    collapses: Mapping[str, CollapseRisk] = field(default_factory=dict)
    free_seconds: float | None = None
    guards_total: bool = False
    min_gain: float | None = None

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
        return unit_for(scores, self.direction) if scores else None

    def pairs(
        self, baseline: str, challenger: str, size: float = math.inf
    ) -> list[tuple[Run, Run]]:
        """Return the two arms' runs on each of the first `size` cases that has both."""
        old, new = self.runs[baseline], self.runs[challenger]
        return [(old[slot], new[slot]) for slot in sorted(old.keys() & new.keys()) if slot < size]

    def gain(
        self, baseline: str, challenger: str, comparisons: int = 1, unit: str | None = None
    ) -> Gain | None:
        """Return the challenger's gain, or None if no run has a score.

        Parameters
        ----------
        comparisons
            The number of intervals that must hold together.
        unit
            By default, the one that fits the two arms' scores.
        """
        gain = self.measured_gain(baseline, challenger, comparisons, unit)
        if gain is None or baseline == challenger:
            return gain
        risks = self.collapses.get(baseline), self.collapses.get(challenger)
        return with_collapses(gain, self._scores(baseline, challenger), self.direction, *risks)

    def measured_gain(
        self, baseline: str, challenger: str, comparisons: int = 1, unit: str | None = None
    ) -> Gain | None:
        """As `gain`, but from the validation's runs alone."""

        def at(look: Look) -> Gain | None:
            pairs = self._scores(baseline, challenger, look.size)
            if all(pair.baseline is None and pair.challenger is None for pair in pairs):
                return None
            level = 1 - look.error_rate / comparisons
            return paired_gain(pairs, self.direction, self.objective, level, unit)

        *earlier, now = self.looks
        gain = at(now)
        if not (gain and earlier):
            return gain
        # The earlier intervals hold too. They narrow this one as far as the newer runs agree.
        usual, low, high = at(Look(now.size)) or gain, gain.low, gain.high
        for before in filter(None, map(at, earlier)):
            if before.unit == gain.unit:
                low = max(low, min(before.low, usual.low))
                high = min(high, max(before.high, usual.high))
        return replace(gain, low=low, high=high)

    def gain_that_matters(self, gain: Gain) -> float:
        """Return `min_gain`, or its default, in the unit of this gain."""
        return usual_min_gain(gain.unit, gain.spread) if self.min_gain is None else self.min_gain

    def total_falls(self, baseline: str, challenger: str, standard_errors: float = 0) -> bool:
        """Return whether the total is guarded, and is worse with the challenger by this margin."""
        if not self.guards_total:
            return False
        total = replace(self, objective="raw", looks=self.looks[-1:]).measured_gain(
            baseline, challenger
        )
        if total is None or total.mean >= 0:
            return False
        return not standard_errors or total.mean < -standard_errors * total.error

    def takes_longer(self, arm: str, other: str) -> bool:
        """Return whether an arm's runs clearly overrun both `free_seconds` and the other's time."""
        if self.free_seconds is None:
            return False
        both = [(a.outcome, b.outcome) for a, b in self.pairs(arm, other)]
        times = [(own.seconds, theirs.seconds) for own, theirs in both if own.ok and theirs.ok]
        return clearly_overruns(times, self.free_seconds)

    def clearly_fails_more(self, arm: str, other: str) -> bool:
        """Return the result of a one-sided sign test. A held-out instance counts once.

        At a study's first look, five failures to none are enough, and four are not.
        """
        for look in self.looks:
            lead: Counter[object] = Counter()
            for (case, own), (_, theirs) in self.pairs(arm, other, look.size):
                lead[case.instance if self.held_out else case] += theirs.ok - own.ok
            more, fewer = sum(n > 0 for n in lead.values()), sum(n < 0 for n in lead.values())
            if more and bdtr(fewer, more + fewer, 0.5) <= look.error_rate:
                return True
        return False

    def _scores(self, baseline: str, challenger: str, size: float = math.inf) -> list[Pair]:
        """Return the pairs of scores, clustered by what makes them independent.

        A held-out instance stands for those never seen, so it counts once, on any number of seeds.
        Otherwise the claim is about these same instances, and each seed counts, unless it only
        repeated an earlier run of a solver that may ignore it.
        """
        pairs = []
        for (case, old), (_, new) in self.pairs(baseline, challenger, size):
            cluster: Hashable = (case.instance, old.score, new.score)
            if self.held_out:
                cluster = case.instance
            elif self.seeding is Seeding.OBEYED:
                cluster = case
            pairs.append(Pair(cluster, old.score, new.score, case.instance))
        return pairs
