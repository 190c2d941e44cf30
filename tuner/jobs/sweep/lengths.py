"""The run lengths of a sweep, and one objective that serves them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from solvers.common.errors import InputError
from tuner.config.options import Options
from tuner.config.study_file import validated
from tuner.core.findings import Finding
from tuner.core.parameters import Parameter
from tuner.core.runs import Outcome, Params, Task
from tuner.objectives import Objective

RUN_TIME, ITERATIONS = "run_time", "iterations"
LENGTH = "run_length"  # the fixed parameter by which a trial carries its length
SWEEP = "run lengths"  # the ladder's label in a study's identity, which marks it as a sweep
MAX_LENGTHS = 12
_USUAL_STEPS = (1 / 16, 1 / 4, 1, 4)


@dataclass(frozen=True)
class Ladder:
    unit: str  # RUN_TIME or ITERATIONS
    lengths: list[float]  # ascending

    @classmethod
    def around(cls, unit: str, length: float) -> "Ladder":
        """Return the usual ladder: wide, for the trend, and mostly below `length`, for its cost."""
        lengths = [length * step for step in _USUAL_STEPS]
        if unit == ITERATIONS:
            return cls.of(unit, [max(round(count), 1) for count in lengths])
        return cls.of(unit, [float(f"{seconds:.12g}") for seconds in lengths])

    @classmethod
    def of(cls, unit: str, lengths: Sequence[float]) -> "Ladder":
        option = f"--{unit.replace('_', '-')}"
        for length in lengths:
            validated(Options, {unit: length}, lambda key: option)
        distinct = sorted(set(lengths))
        if not 2 <= len(distinct) <= MAX_LENGTHS:
            cause = f"a sweep takes 2 to {MAX_LENGTHS} different lengths, not {len(distinct)}"
            raise InputError(f"{option}: {cause}")
        validated(Options, {unit: 2 * distinct[-1]}, lambda key: f"{option}, doubled")
        return cls(unit, distinct)

    def text(self, length: float) -> str:
        return f"{length:,.0f} moves" if self.unit == ITERATIONS else f"{length:.6g} s"


def at_length(parameters: Sequence[Parameter], length: float) -> list[Parameter]:
    return [Parameter(LENGTH, length, fixed=True), *parameters]


def without_length(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != LENGTH}


def search_prefix(rung: int) -> str:
    return f"length/{rung}/"


class AnyLength:
    """An objective that takes each run's length from its parameters, so that one build and one set
    of workers serve the whole ladder."""

    def __init__(self, objective: Objective, ladder: Ladder) -> None:
        self._objective, self._ladder = objective, ladder
        self.direction, self.obeys_seed = objective.direction, objective.obeys_seed
        self.time_limit: float | None = None  # It differs from length to length.
        self.instances = objective.instances

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling looks for its hooks before there is an objective.
            raise AttributeError(name)
        return getattr(self._objective, name)

    def prepare(self, defaults: Params) -> list[Finding]:
        return self._objective.prepare(without_length(defaults))

    def identity(self) -> dict[str, Any]:
        return {**self._objective.identity(), SWEEP: vars(self._ladder)}

    def portable(self) -> tuple["AnyLength", list[Path]]:
        objective, paths = self._objective.portable()
        return AnyLength(objective, self._ladder), paths

    def run(self, task: Task) -> Outcome:
        outcome = self._sized(task).run(replace(task, params=without_length(task.params)))
        return replace(outcome, solution=None)

    def replay(self, task: Task) -> str:
        return self._sized(task).replay(replace(task, params=without_length(task.params)))

    def _sized(self, task: Task) -> Objective:
        return self._objective.resized(float(task.params[LENGTH]))
