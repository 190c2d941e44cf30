"""The check of a candidate against the defaults, on cases that the search never saw.

A study that is given more budget after its check starts a new round: more search, a new candidate,
and a check on new seeds. No check's runs ever reach the search.
"""

from collections.abc import Iterator
from itertools import count

from solvers.parameters.formulas import Formulas
from tuner.core.cases import ENOUGH_TO_HOLD_OUT, IGNORED
from tuner.core.runs import Params, Run, Trial
from tuner.space.features.model import DEPENDENCE
from tuner.stats.verdict import IMPROVED, KEEP_DEFAULTS, UNCHECKED, Verdict, judge
from tuner.storage.store import Store

DEFAULTS, CANDIDATE, FORMULAS = "defaults", "candidate", "formulas"
# The search has already found a formula's slopes to be clear, on other instances. Unseen ones need
# only confirm its lead over the constants, at this one-sided level.
_CONFIRMED = 0.9
# Where scans saw the too-hot temperature itself move, a second proof would only lose real gains.
_AHEAD = 0.5


class Round:
    def __init__(self, store: Store, number: int) -> None:
        self._store = store
        self.number = number
        self._prefix = f"check/{number}/"

    @classmethod
    def all(cls, store: Store) -> Iterator["Round"]:
        """Yield the rounds that have got as far as a candidate."""
        for number in count():
            if f"check/{number}/{CANDIDATE}/0" not in store.by_key:
                return
            yield cls(store, number)

    def _trials(self, side: str) -> list[Trial]:
        return self._store.under(f"{self._prefix}{side}/")

    def open_trial(self, side: str, params: Params) -> Trial:
        """Return a trial that takes more runs. Optuna never lets a finished one change."""
        done = sum(trial.finished for trial in self._trials(side))
        return self._store.trial(f"{self._prefix}{side}/{done}", "check", params)

    @property
    def candidate(self) -> Params:
        return self._trials(CANDIDATE)[0].params

    def propose(self, formulas: Formulas) -> None:
        if formulas or self.formulas:
            self._store.note(self._prefix + FORMULAS, formulas.to_json())

    @property
    def formulas(self) -> Formulas:
        """Those put to the test beside the candidate's constants."""
        return Formulas.from_json(self._store.notes.get(self._prefix + FORMULAS, {}))

    def formula_trial(self, slot: int, params: Params) -> Trial:
        return self._store.trial(f"{self._prefix}{FORMULAS}/{slot}", "check", params)

    @property
    def begun(self) -> bool:
        """A round's first step, before its search, is to open a trial for the defaults."""
        return bool(self._trials(DEFAULTS))

    @property
    def finished(self) -> bool:
        return all(trial.finished for trial in self._trials(CANDIDATE))

    def finish(self) -> None:
        for trial in (*self._trials(FORMULAS), *self._trials(DEFAULTS), *self._trials(CANDIDATE)):
            self._store.finish(trial)

    def runs(self, side: str) -> dict[int, Run]:
        return {slot: run for trial in self._trials(side) for slot, run in trial.runs.items()}

    def pairs(self, old: str = DEFAULTS, new: str = CANDIDATE) -> list[tuple[Run, Run]]:
        """Return the two sides' runs on each case that has both."""
        first, second = self.runs(old), self.runs(new)
        return [(first[slot], second[slot]) for slot in sorted(first.keys() & second.keys())]

    def compare(self, old: str, new: str) -> Verdict:
        notes = self._store.notes
        return judge(
            self.pairs(old, new),
            direction=notes["direction"],
            objective=notes["objective"],
            held_out=notes["held_out"],
            seeding=notes["seeding"],
        )

    @property
    def contender(self) -> str:
        """The side that the verdict is about: the formulas only if they beat both the others."""
        if not (self.finished and self.formulas):
            return CANDIDATE
        duel = self.compare(CANDIDATE, FORMULAS)
        level = _AHEAD if self._follows_the_cliff else _CONFIRMED
        ahead = duel.reason != "candidate_fails" and duel.gain and duel.gain.is_likely(level)
        wins = (ahead or duel.name == IMPROVED) and self.compare(
            DEFAULTS, FORMULAS
        ).name == IMPROVED
        return FORMULAS if wins else CANDIDATE

    @property
    def _follows_the_cliff(self) -> bool:
        scanned = self._store.notes.get(DEPENDENCE, {}).get("prior_slopes", {})
        return any(
            formula.slopes.keys() & scanned.get(name, {}).keys()
            for name, formula in self.formulas.by_parameter.items()
        )

    def verdict(self) -> Verdict:
        notes = self._store.notes
        if not self.finished:
            return stopped_early()
        if notes["seeding"] == IGNORED and not notes["held_out"]:
            text = (
                "The solver ignores SEED, so only unseen instances can check the candidate. "
                f"Give at least {ENOUGH_TO_HOLD_OUT[IGNORED]} (20 or more is better), or use SEED."
            )
            return Verdict(KEEP_DEFAULTS, "too_few_instances", text)
        return self.compare(DEFAULTS, self.contender)


def stopped_early() -> Verdict:
    text = "The study stopped before its check. The same command goes on; raise --runs if spent."
    return Verdict(UNCHECKED, "stopped", text)
