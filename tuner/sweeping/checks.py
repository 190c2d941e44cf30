"""A sweep's paired runs, on cases that no search saw.

At every length, each case is run three ways. A sweep that is given more budget searches again, and
then starts a new check on new seeds.
"""

from collections.abc import Iterator, Mapping
from itertools import count

from tuner.core.runs import Params, Run, Trial
from tuner.storage.store import Store

DEFAULTS, TUNED, DOUBLED = SIDES = ("defaults", "tuned", "doubled")
Side = tuple[int, str]  # the number of a length, and one of SIDES


class Check:
    def __init__(self, store: Store, number: int, lengths: int) -> None:
        self._store, self.number = store, number
        self.sides = [(rung, side) for rung in range(lengths) for side in SIDES]

    @classmethod
    def all(cls, store: Store, lengths: int) -> Iterator["Check"]:
        """Yield the checks whose every side has its parameters."""
        for number in count():
            check = cls(store, number, lengths)
            if not check._trials(check.sides[-1]):
                return
            yield check

    def _prefix(self, side: Side) -> str:
        return f"paired/{self.number}/{side[0]}/{side[1]}/"

    def _trials(self, side: Side) -> list[Trial]:
        return self._store.under(self._prefix(side))

    def params(self, side: Side) -> Params:
        return self._trials(side)[0].params

    def open_trials(self, params: Mapping[Side, Params]) -> dict[Side, Trial]:
        """Return trials that take more runs. A side that has begun keeps its parameters."""
        trials = {}
        for side in self.sides:
            before = self._trials(side)
            key = f"{self._prefix(side)}{sum(trial.finished for trial in before)}"
            kept = before[0].params if before else params[side]
            trials[side] = self._store.trial(key, "check", kept)
        return trials

    def runs(self, side: Side) -> dict[int, Run]:
        return {slot: run for trial in self._trials(side) for slot, run in trial.runs.items()}

    def pairs(self, baseline: Side, contender: Side) -> list[tuple[Run, Run]]:
        old, new = self.runs(baseline), self.runs(contender)
        return [(old[slot], new[slot]) for slot in sorted(old.keys() & new.keys())]

    @property
    def cases(self) -> int:
        """How many cases every side has run."""
        return min(len(self.runs(side)) for side in self.sides)
