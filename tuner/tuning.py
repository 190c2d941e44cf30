"""Tuning one search space: probe, pilot, search, and the choice of a candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tuner.cases import Cases
from tuner.evidence import cost_of, fit
from tuner.exploration import Exploration
from tuner.options import Options
from tuner.parameters import Parameter
from tuner.pilot import PILOT_BLOCKS, place_temperatures
from tuner.probe import probe
from tuner.proposers import OneRunEach, OnPanel, Proposer, general_sampler
from tuner.runner import Job, Limit, Runner
from tuner.runs import Params
from tuner.search.axes import Axis, Point
from tuner.search.model import Model
from tuner.space import Space, from_json, to_json
from tuner.store import Store

_PILOT_SHARE = 0.4
_RECIPE = {"paramA": 1.0, "paramB": 1.0}


def searched_space(parameters: Sequence[Parameter], sampler: str) -> Space:
    """The article's recipe tunes the temperature alone, with paramA and paramB at 1."""
    if sampler != "colun":
        return Space(parameters)
    return Space(
        [
            p
            if p.fixed or p.role in ("T0", "T1")
            else replace(p, fixed=True, default=p.tidy(_RECIPE.get(p.role or "", p.default)))
            if p.role in _RECIPE
            else replace(p, fixed=True)
            for p in parameters
        ]
    )


def stored_model(store: Store, space: Space, prefix: str = "") -> Model:
    """Fit the model to all that the search has seen, in the box as it last stood."""
    notes = store.notes
    axes = from_json(Axis, notes[f"{prefix}axes"]) if f"{prefix}axes" in notes else space.axes()
    return fit(store.under(prefix), space, axes, notes["direction"], notes["objective"])


class Tuning:
    """Every step finds its stored runs again, so a resumed study simply takes the same steps.

    `prefix` starts its keys in the store, which several tunings may share.
    """

    def __init__(
        self, runner: Runner, parameters: Sequence[Parameter], options: Options, prefix: str = ""
    ) -> None:
        self.defaults = Space(parameters).defaults
        self.space = searched_space(parameters, options.sampler)
        self._runner, self._store = runner, runner.store
        self._options, self._prefix = options, prefix

    def probe(self) -> Cases | None:
        """Try the defaults, and split the instances. Returns None if the budget ran out."""
        seeding = probe(self._runner, self._prefix, self.defaults, self._options.seed)
        if seeding is None:
            return None
        seeding = self._store.notes.get("seeding", seeding)
        cases = Cases(self._runner.objective.instances, self._options.seed, seeding)
        self._store.note("held_out", len(cases.held_out))
        self._store.note("seeding", seeding)
        return cases

    def search(self, cases: Cases, limit: Limit, spare_jobs: Iterator[Job]) -> None:
        runs = self._runner.affordable(limit)
        note = f"{self._prefix}axes"
        if note not in self._store.notes:
            self._store.note(note, to_json(self._pilot(cases, limit, runs)))
        proposer = self._proposer(from_json(Axis, self._store.notes[note]), runs)
        Exploration(
            self._runner,
            proposer,
            self.space,
            cases,
            self._prefix,
            self._store.notes["batch"],
            reproducible=self._options.runs is not None,
        ).run(limit, spare_jobs)

    def _pilot(self, cases: Cases, limit: Limit, runs: float) -> list[Axis]:
        def evaluate(label: str, points: Sequence[Point], block: int) -> list[float]:
            trials = [
                self._store.trial(
                    f"{self._prefix}pilot/{label}/{number}", "pilot", self.space.decode(point)
                )
                for number, point in enumerate(points)
            ]
            case = cases.search(first_working + block)
            self._runner.run_groups([[Job(trial, 0, case)] for trial in trials], limit)
            for trial in trials:
                self._store.finish(trial)
            direction = self._runner.objective.direction
            return [cost_of(trial.runs[0].outcome, direction) for trial in trials if trial.runs]

        tried = self._store.under(f"{self._prefix}defaults/")[-1].runs
        first_working = min(slot for slot, run in tried.items() if run.outcome.ok)
        allowance = self._kept("pilot_runs", int(min(runs * _PILOT_SHARE, 1000)))
        return place_temperatures(self.space.axes(), evaluate, allowance)

    def _kept(self, name: str, value: int) -> int:
        """Return a choice as it was first made: a resume with a new budget must not change it."""
        value = self._store.notes.get(self._prefix + name, value)
        self._store.note(self._prefix + name, value)
        return value

    def _proposer(self, axes: Sequence[Axis], runs: float) -> Proposer:
        # Seeded by the runs so far, so that a resumed search does not propose its old points again.
        seed = (self._options.seed * 1_000_003 + len(self._store.under(self._prefix))) % 2**32
        if self._options.sampler in ("block", "colun"):
            return OneRunEach(axes, seed, self._store.notes["objective"] == "raw", PILOT_BLOCKS)
        size = self._kept("panel", int(min(max(runs // 50, 2), 8)))
        sampler = general_sampler(self._options.sampler, axes, seed)
        return OnPanel(sampler, axes, range(PILOT_BLOCKS, PILOT_BLOCKS + size))

    def candidate(self) -> Params:
        return self.space.decode(stored_model(self._store, self.space, self._prefix).recommend())
