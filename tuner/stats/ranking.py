"""What a validation says about several strategies: who leads, and what each move is worth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

from tuner.core.study import Strategy
from tuner.stats.gain import Gain
from tuner.stats.paired import PairedRuns

_FALSE_ALARMS = 0.05


class Place(StrEnum):
    """The column `verdict` of comparison.csv."""

    BEST = "best"
    TIED = "tied"
    WORSE = "worse"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Standing:
    """A strategy's place, and its gain over the leader."""

    name: str
    verdict: Place
    gain: Gain | None


class Action(StrEnum):
    KEEP = "keep"
    DROP = "drop"
    UNCLEAR = "unclear"


class Failing(Enum):
    """Whether clearly more runs fail with a move or without it."""

    WITH_IT = auto()
    WITHOUT_IT = auto()
    NEITHER = auto()


@dataclass(frozen=True)
class Advice:
    """What to do with a move. `gain` is that of leaving it out."""

    move: str
    failing: Failing
    gain: Gain | None

    @property
    def action(self) -> Action:
        helps = bool(self.gain and self.gain.high < 0)
        if self.failing is Failing.WITH_IT:
            return Action.UNCLEAR if helps else Action.DROP
        if self.failing is Failing.WITHOUT_IT or helps:
            return Action.KEEP
        return Action.DROP if self.gain and self.gain.low > 0 else Action.UNCLEAR


class Ranking:
    """The strategies of a comparison in order.

    Parameters
    ----------
    paired
        The runs of the strategies that could run, all on the same cases.
    finished
        Whether the validation is over. Until then, every place is UNCHECKED.
    fresh
        Whether its cases were new. Otherwise no interval is given.

    Attributes
    ----------
    comparisons
        The number of pairs of strategies. Each interval has the level ``1 - 0.05 / comparisons``
        (Bonferroni's rule). Any strategy might have led, so every pair counts.
    failed
        The number of failed runs of each strategy.
    leader
        The best scorer among those that failed least.
    """

    def __init__(self, paired: PairedRuns, finished: bool, fresh: bool) -> None:
        self._paired, self._fresh = paired, fresh
        self.unit = paired.unit
        self.judged = finished and self.unit is not None
        self.comparisons = max(math.comb(len(paired.runs), 2), 1)
        self.failed = {
            name: sum(not run.outcome.ok for run in runs.values())
            for name, runs in paired.runs.items()
        }
        self.leader = self._leader() if self.unit else None

    def _leader(self) -> str:
        fewest = min(self.failed.values())
        leader, *others = (name for name, count in self.failed.items() if count == fewest)
        for other in others:
            if (gain := self.gain(other, leader)) and gain.mean > 0:
                leader = other
        return leader

    def gain(self, name: str, over: str) -> Gain | None:
        """Return one strategy's gain over another, if both succeeded on some case."""
        if name not in self.failed or over not in self.failed:
            return None
        gain = self._paired.gain(over, name, 1 - _FALSE_ALARMS / self.comparisons, self.unit)
        if gain and name == over:
            return replace(gain, low=0.0, high=0.0)
        if gain and not self._fresh:
            return replace(gain, low=-math.inf, high=math.inf)
        return gain

    def fails_more(self, name: str, other: str) -> bool:
        """Any failure counts against a strategy that has none; otherwise chance is ruled out."""
        if name not in self.failed or other not in self.failed:
            return other in self.failed
        if not self.failed[other]:
            return bool(self.failed[name])
        return self._paired.clearly_fails_more(name, other)

    def standings(self, names: Sequence[str]) -> list[Standing]:
        """Return the leader, then the tied, then the worse, each by their gain."""

        def order(one: Standing) -> tuple[bool, bool, float]:
            shortfall = -one.gain.mean if one.gain else math.inf
            return one.name != self.leader, one.verdict is Place.WORSE, shortfall

        return sorted(map(self._standing, names), key=order)

    def _standing(self, name: str) -> Standing:
        gain = self.gain(name, self.leader) if self.leader else None
        if not (self.judged and self.leader):
            return Standing(name, Place.UNCHECKED, gain)
        if name == self.leader:
            return Standing(name, Place.BEST, gain)
        # One that scores above the leader can only have lost its place by failing.
        tied = gain and gain.low <= 0 <= gain.high and not self.fails_more(name, self.leader)
        return Standing(name, Place.TIED if tied else Place.WORSE, gain)

    def advice(self, strategies: Sequence[Strategy]) -> Iterator[Advice]:
        """Judge each move by the strategy with most moves that also ran without it."""
        by_moves = {
            frozenset(s.moves): s for s in strategies if s.only_moves_differ and self.judged
        }
        fullest = sorted(by_moves.values(), key=lambda strategy: -len(strategy.moves))
        for move in dict.fromkeys(move for strategy in fullest for move in strategy.moves):
            for whole in fullest:
                rest = by_moves.get(frozenset(whole.moves) - {move}, whole)
                if rest is not whole and self.failed.keys() & {whole.name, rest.name}:
                    failing = self._failing(whole.name, rest.name)
                    yield Advice(move, failing, self.gain(rest.name, whole.name))
                    break

    def _failing(self, whole: str, rest: str) -> Failing:
        if self.fails_more(rest, whole):
            return Failing.WITHOUT_IT
        return Failing.WITH_IT if self.fails_more(whole, rest) else Failing.NEITHER
