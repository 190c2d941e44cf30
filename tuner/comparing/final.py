"""The final: every strategy, as tuned, on the same cases, which no tuning saw.

A comparison that is given much more budget tunes further, and holds a new final on new seeds.
"""

from collections.abc import Iterator
from itertools import count

from tuner.core.runs import Params, Run, Trial
from tuner.storage.store import Store


class Final:
    def __init__(self, store: Store, number: int) -> None:
        self._store, self.number = store, number
        self._key = f"final/{number}"

    @classmethod
    def all(cls, store: Store) -> Iterator["Final"]:
        for number in count():
            if f"final/{number}" not in store.notes:
                return
            yield cls(store, number)

    def begin(self, entrants: dict[str, Params]) -> None:
        self._store.note(self._key, entrants)

    @property
    def entrants(self) -> dict[str, Params]:
        """Each strategy's tuned parameters, by its name."""
        return dict(self._store.notes[self._key])

    def _prefix(self, name: str) -> str:
        return f"{self._key}/{list(self.entrants).index(name)}/"

    def open_trial(self, name: str) -> Trial:
        """Return a trial that takes more runs. Optuna never lets a finished one change."""
        prefix = self._prefix(name)
        done = sum(trial.finished for trial in self._store.under(prefix))
        return self._store.trial(f"{prefix}{done}", "check", self.entrants[name])

    @property
    def finished(self) -> bool:
        return bool(self._store.notes.get(f"{self._key}/finished"))

    def finish(self) -> None:
        self._store.note(f"{self._key}/finished", True)

    def slots(self, name: str) -> dict[int, Run]:
        trials = self._store.under(self._prefix(name))
        return {slot: run for trial in trials for slot, run in trial.runs.items()}

    def runs(self) -> dict[str, list[Run]]:
        """Return each strategy's runs, in one order, on the cases that all have run."""
        slots = {name: self.slots(name) for name in self.entrants}
        shared = sorted(set.intersection(*(set(runs) for runs in slots.values())))
        return {name: [runs[slot] for slot in shared] for name, runs in slots.items()}
