"""The strategies of a comparison, and the one objective that runs them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from solvers.common.errors import InputError
from tuner.core.findings import Finding
from tuner.core.inspection import Inspection
from tuner.core.parameters import Parameter, defaults_of
from tuner.core.runs import Outcome, Params, Task
from tuner.objectives import Objective
from tuner.objectives.command.objective import CommandObjective
from tuner.space.space import from_json, to_json

# A fixed parameter that says whose run it is. No solver sees it, and no user's name can equal it.
TAG = "(strategy)"
STRATEGIES = "strategies"  # their label in a study's identity


@dataclass(frozen=True)
class Strategy:
    name: str
    parameters: list[Parameter]
    moves: tuple[str, ...] = ()
    plain: bool = True  # it differs from the study only in its moves
    solver: int = 0  # its place among the comparison's distinct solvers

    @property
    def tagged(self) -> list[Parameter]:
        tag = Parameter(TAG, self.name, "choice", choices=(self.name,), fixed=True)
        return [*self.parameters, tag]

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "parameters": to_json(self.parameters)}

    @classmethod
    def from_json(cls, item: dict[str, Any]) -> "Strategy":
        parameters = from_json(Parameter, item["parameters"])
        return cls(**{**item, "parameters": parameters, "moves": tuple(item["moves"])})


def prefix_of(number: int) -> str:
    """Return the start of the keys of a strategy's tuning."""
    return f"strategy/{number}/"


def untagged(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != TAG}


def all_parameters(strategies: Sequence[Strategy]) -> list[Parameter]:
    """Return one parameter for each name. If it is a choice anywhere, it lists every choice."""
    merged: dict[str, Parameter] = {}
    for parameter in (p for strategy in strategies for p in strategy.tagged):
        known = merged.setdefault(parameter.name, parameter)
        if parameter.kind == "choice":
            choices = tuple(dict.fromkeys((*known.choices, *parameter.choices)))
            merged[parameter.name] = replace(parameter, choices=choices)
    return list(merged.values())


class Lineup:
    """An objective that hands each run to the solver of its strategy."""

    def __init__(self, strategies: Sequence[Strategy], solvers: Sequence[Objective]) -> None:
        self.strategies, self._solvers = list(strategies), list(solvers)
        self._solver_of = {strategy.name: solvers[strategy.solver] for strategy in strategies}
        self.direction, self.instances = solvers[0].direction, solvers[0].instances
        self.scaled = all(getattr(solver, "scaled", False) for solver in solvers)
        self.obeys_seed: bool | None = all(solver.obeys_seed for solver in solvers) or None
        self.time_limit = min(filter(None, (s.time_limit for s in solvers)), default=None)

    def _leads(self) -> list[tuple[Strategy, Objective]]:
        """Return each solver with its fullest strategy, which stands for it before any run."""
        fullest = {s.solver: s for s in sorted(self.strategies, key=lambda s: len(s.moves))}
        return [(fullest[number], solver) for number, solver in enumerate(self._solvers)]

    def prepare(self, defaults: Params) -> list[Finding]:
        """A command keeps a copy of what it built, so the next may build to the same file."""
        warnings, built = [], []
        for strategy, solver in self._leads():
            whose = f"{strategy.name}: " * (len(self._solvers) > 1)
            try:
                found = solver.prepare(defaults_of(strategy.parameters))
                warnings += [replace(f, message=whose + f.message) for f in found]
            except InputError as error:
                raise InputError(f"{whose}{error}") from None
            if isinstance(solver, CommandObjective):
                built.append((strategy.name, solver))
        for name, command in built[:-1]:
            if path := command.changed_program():
                raise InputError(
                    f"{path}: strategy {name} needs this file, and another's build overwrote it. "
                    "Build each to its own file, or name a file of the study's folder in `run`."
                )
        for (name, one), (other_name, other) in combinations(built, 2):
            ours, theirs = one.spec, other.spec
            same = one.identity()["solver"] == other.identity()["solver"]
            if same and ours.build != theirs.build and ours.steps == theirs.steps:
                message = (
                    f"The builds of {name} and {other_name} gave the very same program. "
                    "If the second found its file up to date, force it, as with `make -B`."
                )
                warnings.append(Finding(message))
        return warnings

    def inspect(self, parameters: Sequence[Parameter]) -> Inspection:
        found = Inspection()
        for strategy, solver in self._leads():
            part = solver.inspect(strategy.parameters)
            found.lines += [f"Strategy {strategy.name}", *(f"  {line}" for line in part.lines)]
            found.faults += [f"{strategy.name}: {text}" for text in part.faults]
            found.warnings += [f"{strategy.name}: {text}" for text in part.warnings]
        return found

    def identity(self) -> dict[str, Any]:
        parts = [solver.identity() for solver in self._solvers]
        labels = dict.fromkeys(label for part in parts for label in part)
        merged = {label: [part.get(label) for part in parts] for label in labels}
        shared = parts[0] if len(parts) == 1 else merged
        return {**shared, STRATEGIES: [strategy.to_json() for strategy in self.strategies]}

    def features(self, instance: str) -> dict[str, float] | None:
        """Strategies are tuned to constants, so no feature is asked for."""
        return {}

    def resized(self, length: float) -> "Lineup":
        return Lineup(self.strategies, [solver.resized(length) for solver in self._solvers])

    def portable(self) -> tuple["Lineup", list[Path]]:
        solvers, needs = zip(*(solver.portable() for solver in self._solvers), strict=True)
        return Lineup(self.strategies, solvers), [path for paths in needs for path in paths]

    def warm_up(self) -> None:
        for solver in self._solvers:
            solver.warm_up()

    def _routed(self, task: Task) -> tuple[Objective, Task]:
        return self._solver_of[str(task.params[TAG])], replace(task, params=untagged(task.params))

    def run(self, task: Task) -> Outcome:
        solver, task = self._routed(task)
        return replace(solver.run(task), solution=None)

    def replay(self, task: Task) -> str:
        solver, task = self._routed(task)
        return solver.replay(task)

    def draw(self, instance: str, solution: Any) -> None:
        return None

    def close(self) -> None:
        for solver in self._solvers:
            solver.close()
