"""A sweep's answers and tables, derived from its store alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from tuner.core.parameters import Parameter
from tuner.core.runs import Params, Run
from tuner.jobs.sweep.lengths import SWEEP, Ladder, search_prefix, without_length
from tuner.reporting.sweep import text as wording
from tuner.space.length_trend import Profile, Trend, fit_trend, profiles, starting_temperature
from tuner.space.space import from_json
from tuner.stages.arm import searched_space, stored_model
from tuner.stats.gain import Gain, paired_gain, unit_for
from tuner.stats.verdict import scored_pairs
from tuner.storage.folder import PAGE
from tuner.storage.store import Store
from tuner.storage.tables import runs_table
from tuner.sweeping.checks import DEFAULTS, DOUBLED, TUNED, Check

_FEWEST_SEARCHED = 10  # runs of a search, below which its model only repeats its prior
_ENDS = ("mean", "low", "high")


@dataclass(frozen=True)
class Rung:
    """What was found at one length. Whatever the runs so far cannot give is None."""

    length: float
    runs: int  # spent on tuning
    seconds: float | None  # the mean time of those runs
    params: Params | None
    profile: Profile | None
    tuning_gain: Gain | None  # of `params` over the defaults
    speed_gain: Gain | None  # of `params` at twice the length over `params` at this one
    over_shortest: Gain | None  # of `params` here over the shortest length's, there


class SweepResult:
    """`trend.factor` is how the best T0 moves when the length doubles. `table` is sweep.csv."""

    def __init__(self, store: Store, folder: Path, interrupted: bool = False) -> None:
        self.store, self.folder, self.interrupted = store, folder, interrupted
        self.name: str = store.notes["name"]
        self.ladder = Ladder(**store.notes["identity"][SWEEP])
        parameters = from_json(Parameter, store.notes["parameters"])
        self.space = searched_space(parameters, store.notes["sampler"])
        self.T0 = starting_temperature(self.space)
        # A later check takes over once it is as good as half of the one before.
        self.check: Check | None = None
        for check in Check.all(store, len(self.ladder.lengths)):
            if self.check is None or 2 * check.cases >= self.check.cases:
                self.check = check

    @cached_property
    def rungs(self) -> list[Rung]:
        store, check = self.store, self.check
        numbers = range(len(self.ladder.lengths))
        searched = [
            n for n in numbers if len(self._ok(f"{search_prefix(n)}search/")) >= _FEWEST_SEARCHED
        ]
        models = [stored_model(store, self.space, search_prefix(n)) for n in searched]
        if check:
            tuned = {n: check.params((n, TUNED)) for n in numbers}
        else:
            tuned = {
                n: self.space.decode(m.recommend()) for n, m in zip(searched, models, strict=True)
            }
        found = {}
        if self.T0 and searched:
            candidates = [tuned[n] for n in searched]
            found = dict(
                zip(searched, profiles(self.space, self.T0, models, candidates), strict=True)
            )
        return [
            Rung(
                length,
                sum(len(trial.runs) for trial in store.under(search_prefix(n))),
                fmean(seconds) if (seconds := self._ok(search_prefix(n))) else None,
                without_length(tuned[n]) if n in tuned else None,
                found.get(n),
                self._gain(check.pairs((n, DEFAULTS), (n, TUNED))) if check else None,
                self._gain(check.pairs((n, TUNED), (n, DOUBLED))) if check else None,
                self._gain(check.pairs((0, TUNED), (n, TUNED))) if check else None,
            )
            for n, length in enumerate(self.ladder.lengths)
        ]

    def _ok(self, prefix: str) -> list[float]:
        """Return the seconds of each run that succeeded."""
        outcomes = (run.outcome for t in self.store.under(prefix) for run in t.runs.values())
        return [outcome.seconds for outcome in outcomes if outcome.ok]

    @cached_property
    def trend(self) -> Trend | None:
        known = {rung.length: rung.profile for rung in self.rungs if rung.profile}
        return fit_trend(list(known), list(known.values())) if len(known) > 1 else None

    @cached_property
    def unit(self) -> str | None:
        """The one unit of all the gains."""
        scores = self.runs.loc[self.runs["phase"] == "check", "score"].dropna().tolist()
        return unit_for(scores) if scores else None

    def _gain(self, runs: Sequence[tuple[Run, Run]]) -> Gain | None:
        notes = self.store.notes
        pairs = scored_pairs(runs, bool(notes["held_out"]), notes["seeding"])
        if not pairs:
            return None
        gain = paired_gain(pairs, notes["direction"], notes["objective"], unit=self.unit)
        return gain if math.isfinite(gain.low) and math.isfinite(gain.high) else None

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The contents of runs.csv."""
        return runs_table(self.store)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The contents of sweep.csv."""
        return pd.DataFrame([dict(self._cells(rung)) for rung in self.rungs])

    def _cells(self, rung: Rung) -> Iterator[tuple[str, Any]]:
        cells = {self.ladder.unit: rung.length, "runs": rung.runs, "seconds": rung.seconds}
        estimates = {
            "best_T0": rung.profile.best if rung.profile else None,
            "T0_per_doubling": self.trend.factor if self.trend else None,
            "speed_gain": rung.speed_gain,
            "tuning_gain": rung.tuning_gain,
        }
        for name, estimate in estimates.items():
            for end in _ENDS:
                column = name if end == "mean" else f"{name}_{end}"
                cells[column] = float(f"{getattr(estimate, end, math.nan):.6g}")
        yield from (taken := {**cells, "unit": self.unit}).items()
        for name in without_length(self.space.defaults):
            yield f"param_{name}" if name in taken else name, (rung.params or {}).get(name)

    @cached_property
    def warnings(self) -> list[str]:
        return [*self.store.notes.get("warnings", []), *wording.warnings(self)]

    def summary(self) -> str:
        return "\n".join([*wording.summary(self), f"Report: {self.folder / PAGE}"])

    __str__ = summary
