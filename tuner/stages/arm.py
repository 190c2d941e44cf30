"""Tuning one search space: probe, pilot, search, and the choice of a candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from tuner.config.options import Options
from tuner.core.cases import Cases
from tuner.core.parameters import Parameter
from tuner.core.runs import Case, Params, Trial
from tuner.execution.runner import Job, Limit, Runner
from tuner.search.axes import Axis, Point
from tuner.search.proposers import OneRunEach, OnPanel, Proposer, general_sampler
from tuner.search.surrogate import Surrogate
from tuner.space.features.model import DEPENDENCE, FeatureModel, Slopes
from tuner.space.observations import cost_of, fit, recommended
from tuner.space.space import ParameterSpace, from_json, to_json
from tuner.space.temperature_scan import PILOT_BLOCKS, place_temperatures
from tuner.space.warm_start import START, carried_slopes, warm_start_axes
from tuner.stages.features import stored_features
from tuner.stages.probe import probe
from tuner.stages.search import Exploration
from tuner.storage.store import Store

_PILOT_SHARE = 0.4
_BATCH_PER_BREADTH, _RUNS_PER_BREADTH = 24, 60
_RECIPE = {"paramA": 1.0, "paramB": 1.0}


def searched_space(parameters: Sequence[Parameter], sampler: str) -> ParameterSpace:
    """The article's recipe tunes the temperature alone, with paramA and paramB at 1."""
    if sampler != "colun":
        return ParameterSpace(parameters)
    return ParameterSpace(
        [
            p
            if p.fixed or p.role in ("T0", "T1")
            else replace(p, fixed=True, default=p.tidy(_RECIPE.get(p.role or "", p.default)))
            if p.role in _RECIPE
            else replace(p, fixed=True)
            for p in parameters
        ]
    )


def stored_model(store: Store, space: ParameterSpace, prefix: str = "") -> Surrogate:
    """Fit the model to all that the search has seen, in the search_space as it last stood."""
    axes = stored_axes(store, space, prefix)
    return fit(store.under(prefix), space, axes, store.notes["direction"], store.notes["objective"])


def stored_axes(store: Store, space: ParameterSpace, prefix: str = "") -> list[Axis]:
    stored = store.notes.get(f"{prefix}axes")
    return space.axes() if stored is None else from_json(Axis, stored)


def recall_dependence(space: ParameterSpace, store: Store) -> None:
    if DEPENDENCE in store.notes:
        space.feature_model = FeatureModel.from_json(store.notes[DEPENDENCE])
        space.features = stored_features(store)


class Tuning:
    """Every step finds its stored runs again, so a resumed study simply takes the same steps.

    `prefix` starts its keys in the store, which several tunings may share.
    """

    def __init__(
        self, runner: Runner, parameters: Sequence[Parameter], options: Options, prefix: str = ""
    ) -> None:
        self.defaults = ParameterSpace(parameters).defaults
        self.space = searched_space(parameters, options.sampler)
        self._runner, self._store = runner, runner.store
        self._options, self._prefix = options, prefix
        self.may_adapt = options.sampler == "block"  # The others compare points on a fixed panel.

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

    def axes(self) -> list[Axis]:
        return stored_axes(self._store, self.space, self._prefix)

    def note_axes(self, axes: Sequence[Axis]) -> None:
        self._store.note(f"{self._prefix}axes", to_json(axes))

    def place(self, cases: Cases, limit: Limit) -> list[Axis]:
        """Return the search's search_space, running the pilot if it has not yet been placed."""
        if f"{self._prefix}axes" not in self._store.notes:
            self.note_axes(self._pilot(cases, limit))
        return self.axes()

    def search(self, cases: Cases, limit: Limit, spare_jobs: Iterator[Job]) -> None:
        runs = self._runner.affordable(limit)
        Exploration(
            self._runner,
            self._proposer(self.place(cases, limit), runs),
            self.space,
            cases,
            self._prefix,
            reproducible=self._options.runs is not None,
        ).run(limit, spare_jobs)

    def evaluate(self, label: str, runs: Sequence[tuple[Point, Case]], limit: Limit) -> list[float]:
        """Make these pilot runs, as far as the limit allows, and return their costs."""
        trials: list[Trial] = []

        def jobs() -> Iterator[list[Job]]:
            for number, (point, case) in enumerate(runs):
                key = f"{self._prefix}pilot/{label}/{number}"
                if key not in self._store.by_key and not self._runner.affordable(limit):
                    return
                params = self.space.on_instance(self.space.decode(point), case.instance)
                trials.append(self._store.trial(key, "pilot", params))
                if not trials[-1].finished:
                    yield [Job(trials[-1], 0, case)]

        self._runner.run_groups(jobs(), limit)
        for trial in trials:
            self._store.finish(trial)
        direction = self._runner.objective.direction
        done = takewhile(lambda trial: trial.runs, trials)
        return [cost_of(trial.runs[0].outcome, direction) for trial in done]

    def _pilot(self, cases: Cases, limit: Limit) -> list[Axis]:
        def evaluate(label: str, points: Sequence[Point], block: int) -> list[float]:
            case = cases.search(first_working + block)
            return self.evaluate(label, [(point, case) for point in points], limit)

        tried = self._store.under(f"{self._prefix}defaults/")[-1].runs
        first_working = min(slot for slot, run in tried.items() if run.outcome.ok)
        runs = self.kept("pilot_runs", int(min(self._runner.affordable(limit) * _PILOT_SHARE, 999)))
        start = self._store.notes.get(START)
        earlier = warm_start_axes(self.space, start) if start else []
        return place_temperatures(self.space.axes(), evaluate, runs, earlier, self.breadth)

    @property
    def breadth(self) -> int:
        """How many times denser the pilot's scans are: many workers want few, wide rounds."""
        runs = self._store.notes.get(f"{self._prefix}pilot_runs", 0)
        wanted = min(self._store.notes["batch"] // _BATCH_PER_BREADTH, runs // _RUNS_PER_BREADTH)
        return self.kept("breadth", int(max(wanted, 1)))

    def inherited_slopes(self, feature_model: FeatureModel) -> Slopes:
        """Return the slopes of the study that this one started from, as far as they apply here."""
        return carried_slopes(self.space, self._store.notes.get(START, {}), feature_model.ranges)

    def kept(self, name: str, value: int) -> int:
        """Return a choice as it was first made: a resume with a new budget must not change it."""
        value = self._store.notes.get(self._prefix + name, value)
        self._store.note(self._prefix + name, value)
        return value

    def _proposer(self, axes: Sequence[Axis], runs: float) -> Proposer:
        # Seeded by the runs so far, so that a resumed search does not propose its old points again.
        seed = (self._options.seed * 1_000_003 + len(self._store.under(self._prefix))) % 2**32
        by_size = self._store.notes["objective"] == "raw"
        if self._options.sampler in ("block", "colun"):
            return OneRunEach(axes, seed, by_size, PILOT_BLOCKS)
        size = self.kept("panel", int(min(max(runs // 50, 2), 8)))
        sampler = general_sampler(self._options.sampler, axes, seed)
        return OnPanel(sampler, axes, range(PILOT_BLOCKS, PILOT_BLOCKS + size), by_size)

    def model(self) -> Surrogate:
        return stored_model(self._store, self.space, self._prefix)

    def candidate(self) -> Params:
        return recommended(self.model(), self.space)
