"""What the final says: the leader, each strategy's standing, and what each move is worth."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tuner.core.runs import Run
from tuner.jobs.compare.strategies import Strategy
from tuner.stats.gain import Gain, paired_gain, unit_for
from tuner.stats.verdict import UNCHECKED, clearly_fails_more, scored_pairs

BEST, TIED, WORSE = "best", "tied", "worse"
KEEP, DROP, UNCLEAR = "keep", "drop", "unclear"
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Standing:
    name: str
    verdict: str
    gain: Gain | None  # over the leader


@dataclass(frozen=True)
class Advice:
    move: str
    action: str
    reason: str
    gain: Gain | None  # of leaving it out


class Ranking:
    """`runs` holds each finalist's runs, on the same cases in the same order."""

    def __init__(
        self, runs: Mapping[str, Sequence[Run]], notes: Mapping[str, Any], finished: bool
    ) -> None:
        self._runs, self._notes = runs, notes
        scores = [o.score for some in runs.values() for _, o in some if o.score is not None]
        self.unit = unit_for(scores) if scores else None
        self.judged = finished and bool(scores)
        # Any strategy might have led, so every pair counts, not only those with the leader.
        self.comparisons = max(math.comb(len(runs), 2), 1)
        self.failed = {name: sum(not o.ok for _, o in some) for name, some in runs.items()}
        self.leader = self._leader() if scores else None

    def _leader(self) -> str:
        """Return the best scorer of those that failed least."""
        fewest = min(self.failed.values())
        leader, *others = (name for name, count in self.failed.items() if count == fewest)
        for other in others:
            if (gain := self.gain(other, leader)) and gain.mean > 0:
                leader = other
        return leader

    def _paired(self, name: str, other: str) -> list[tuple[Run, Run]]:
        return list(zip(self._runs[name], self._runs[other], strict=True))

    def gain(self, name: str, over: str) -> Gain | None:
        if name not in self._runs or over not in self._runs:
            return None
        notes = self._notes
        by_instance = bool(notes["final_instances"])
        pairs = scored_pairs(self._paired(over, name), by_instance, notes["seeding"])
        if not pairs:
            return None
        level = 1 - _FALSE_ALARMS / self.comparisons
        gain = paired_gain(pairs, notes["direction"], notes["objective"], level, self.unit)
        if name == over:
            return replace(gain, low=0.0, high=0.0)
        return gain if notes["final_is_fresh"] else replace(gain, low=-math.inf, high=math.inf)

    def fails_more(self, name: str, other: str) -> bool:
        """Any failure counts against a strategy that has none; otherwise chance is ruled out."""
        if name not in self._runs or other not in self._runs:
            return other in self._runs
        if not self.failed[other]:
            return bool(self.failed[name])
        return clearly_fails_more(self._paired(name, other), bool(self._notes["final_instances"]))

    def standings(self, names: Sequence[str]) -> list[Standing]:
        def standing(name: str) -> Standing:
            gain = self.gain(name, self.leader) if self.leader else None
            if not (self.judged and self.leader):
                return Standing(name, UNCHECKED, gain)
            if name == self.leader:
                return Standing(name, BEST, gain)
            # One that outscores the leader can only have lost its place by failing.
            tied = gain and gain.low <= 0 <= gain.high and not self.fails_more(name, self.leader)
            return Standing(name, TIED if tied else WORSE, gain)

        def place(one: Standing) -> tuple[bool, bool, float]:
            shortfall = -one.gain.mean if one.gain else math.inf
            return one.name != self.leader, one.verdict == WORSE, shortfall

        return sorted(map(standing, names), key=place)

    def advice(self, strategies: Sequence[Strategy]) -> Iterator[Advice]:
        """Judge each move by the fullest strategy that also ran without it."""
        plain = {frozenset(s.moves): s for s in strategies if s.plain and self.judged}
        fullest = sorted(plain.values(), key=lambda strategy: -len(strategy.moves))
        for move in dict.fromkeys(move for strategy in fullest for move in strategy.moves):
            for whole in fullest:
                rest = plain.get(frozenset(whole.moves) - {move}, whole)
                if rest is not whole and self._runs.keys() & {whole.name, rest.name}:
                    yield self._advise(move, whole.name, rest.name)
                    break

    def _advise(self, move: str, whole: str, rest: str) -> Advice:
        gain = self.gain(rest, whole)
        if self.fails_more(rest, whole):
            return Advice(move, KEEP, "without it, runs fail", gain)
        if self.fails_more(whole, rest):
            if gain and gain.high < 0:
                return Advice(move, UNCLEAR, "it scores better, but runs fail with it", gain)
            return Advice(move, DROP, "with it, runs fail", gain)
        if gain is None or not math.isfinite(gain.low):
            return Advice(move, UNCLEAR, "too few runs to tell", gain)
        size, span = gain.text(abs(gain.mean)).removeprefix("+"), interval_text(gain)
        if gain.high < 0:
            return Advice(move, KEEP, f"the score is {size} worse without it ({span})", gain)
        if gain.low > 0:
            return Advice(move, DROP, f"the score is {size} better without it ({span})", gain)
        return Advice(move, UNCLEAR, f"leaving it out gains {span}", gain)


def interval_text(gain: Gain) -> str:
    return f"{gain.text(gain.low)} to {gain.text(gain.high)}" if math.isfinite(gain.low) else ""
