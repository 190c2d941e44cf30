"""A prepared study folder as a bed. It starts from the study's defaults, at its own run length.

Our tuner gets the study file, as a user's would. Runs may be timed, noisy and failing, so a
recommendation is judged as a contest would: the program as it would be submitted, with nothing for
a failed run. Each of its runs is made beside a new run of the start, because a timed solver's
scores change with the machine's load.

The judging instances are new ones from the study's generator. Without one, they are every second
file, which no tuner then sees. With fewer than two files, only the seeds are new.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import tuner
from benchmarks.common import IN_MEMORY
from benchmarks.race.bed import TUNING, Bed, Kind
from benchmarks.race.solver import Solver
from solvers.common.errors import InputError
from tuner.core.generated import FIRST_GENERATED_SEED, Endless, generated_name, generated_seed
from tuner.core.runs import Case, Params, Value
from tuner.stats.contest import contest_values, unit_for

PAIRS = 128
_STUDY_FILES = ("anneal-tuner.toml", "study.toml", "pahcer_config.toml")
_FIRST_JUDGING_SEED = FIRST_GENERATED_SEED // 2  # above a user's seeds, and below the tuner's
_LOSS_OF_A_FAILURE = math.log(2)  # that of a run which loses its whole score


def study_file(path: Path) -> Path:
    """Return the study file in a folder, or the file itself."""
    for file in (path, *(path / name for name in _STUDY_FILES)):
        if file.is_file():
            return file.resolve()
    raise InputError(f"{path}: no {' or '.join(_STUDY_FILES)} here; run `anneal-tuner init` in it")


class StudyBed(Bed):
    """`pairs` is how many cases judge a recommendation. Half as many judge the best again."""

    def __init__(self, path: Path, pairs: int = PAIRS) -> None:
        self._file = study_file(path)
        solver = Solver(self._file)
        if solver.direction is None:
            raise InputError(f'{self._file}: the race needs a `direction`, such as "maximize"')
        names, files, count = solver.instances, solver.files, pairs + pairs // 2
        self._by_seed = isinstance(names, Endless) and names.by_seed
        self._tuning_files: list[Path] = []
        if isinstance(names, Endless):
            tuning = names[:TUNING]
            fresh = [generated_name(_FIRST_JUDGING_SEED + n) for n in range(count)]
        elif len(files) == len(names) > 1:
            tuning, fresh, self._tuning_files = names[::2], names[1::2], files[::2]
        else:
            tuning, fresh = names[:TUNING], names
        name = f"study-{self._file.parent.name}"
        fresh = list(islice(cycle(fresh), count))
        super().__init__(name, Kind.STUDY, solver, solver.parameters, tuning, fresh, pairs)
        if not self.ranges:
            raise InputError(f"{self._file}: there is no parameter to tune")

    def tune(self, **options: Any) -> tuner.TuneResult:
        result = tuner.tune(self._file, self._tuning_files, jobs=1, **IN_MEMORY, **options)
        if result.interrupted:
            raise KeyboardInterrupt
        return result

    def score(self, params: Params, case: Case, as_submitted: bool = False) -> float:
        """Return NaN for a run that fails, or that takes longer than the study's `time_limit`."""
        if self._by_seed:
            case = Case(case.instance, generated_seed(case.instance))
        outcome, settings = self.solver.run(params, case, as_submitted), self.solver.settings
        late = outcome.seconds / (settings.judge_speed or 1) > (settings.time_limit or math.inf)
        return float(outcome.score) if outcome.ok and not late else math.nan

    def _costs(self, params: Params, cases: Sequence[Case]) -> list[float]:
        arms, scores = (self.start, params), np.empty((len(cases), 2))
        for row, case in enumerate(cases):
            for arm in (row % 2, 1 - row % 2):
                scores[row, arm] = self.score(arms[arm], case, as_submitted=True)
        if np.isnan(scores[:, 0]).all():
            raise RuntimeError(f"{self.name}: every run of the start failed")
        unit = unit_for(scores[~np.isnan(scores)], self.direction)
        objective = self.solver.settings.objective or "relative"
        instances = [case.instance for case in cases]
        values, whole, _ = contest_values(scores, instances, self.direction, objective, unit)
        return ((values[:, 0] - values[:, 1]) / whole).tolist()

    def loss(self, point: Mapping[str, Value], case: Case) -> float:
        """No run is worse than a failure. The reference is one run of the start."""
        self.runs += 1
        score = self.score(self.params(point), case)
        if math.isnan(score):
            return _LOSS_OF_A_FAILURE
        if case.instance not in self._references:
            reference = self.score(self.start, Case(case.instance, 1))
            self._references[case.instance] = score if math.isnan(reference) else reference
        reference = self._references[case.instance]
        cost = self.direction.sign * (reference - score) / (abs(reference) or 1.0)
        return min(math.copysign(math.log1p(abs(cost)), cost), _LOSS_OF_A_FAILURE)

    def _behaviour(self) -> Any:
        """Timed runs never repeat, so this is what would let the study itself resume."""
        keys = self.solver.settings.model_dump(include={"time_limit", "judge_speed", "objective"})
        return [self._prepared.identity, keys, self.direction, self.start, self.judging]
