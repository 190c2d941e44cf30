"""Solving and scoring files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solvers.annealing.anneal import OnProgress, Result, anneal
from solvers.annealing.seeds import best_of_seeds
from solvers.annealing.stopwatch import stopwatch
from solvers.common.errors import InfeasibleError, InputError, file_error
from solvers.common.files import write_text
from solvers.parameters.best_file import read_best
from solvers.parameters.settings import Budget, checked_count
from solvers.problems.loading import load_problem
from solvers.problems.problem import Problem

DEFAULT_SECONDS = 10.0
MAX_JOBS = 1024


def solve(
    problem: str | Path,
    instance: str | Path,
    *,
    time: float | None = None,
    iterations: int | None = None,
    seed: int = 0,
    params: Mapping[str, Any] | str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    start: str | Path | None = None,
    jobs: int = 1,
    output: str | Path | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Anneal one instance file, for `time` CPU seconds (10 by default) or `iterations` moves.

    `params` is a mapping or the path of a `best.json`, whose formulas are applied to the instance.
    `set` overrides it, with parameters or problem options. `start` is a feasible solution file to
    begin at, and `output` receives the solution, both in the field's own format. `jobs` runs that
    many seeds at once, from `seed` up, and returns the best. Ctrl-C ends the run early, with the
    best solution so far.
    """
    budget = Budget(iterations, DEFAULT_SECONDS if time is None and iterations is None else time)
    checked_count("seed", seed, low=0)
    checked_count("jobs", jobs, high=MAX_JOBS)
    if output is not None:
        _check_output(Path(output), Path(instance))
    definition = load_problem(problem)
    constants, formulas, _ = read_best({} if params is None else params)
    values = {**constants, **(set or {})}
    definition.settings(values)
    with stopwatch() as reading:
        data = definition.read(instance, values)
    if formulas.by_parameter.keys() - (set or {}).keys():
        features, as_read = definition.features(data), values
        if lacking := formulas.ranges.keys() - features.keys():
            cause = f"the formulas need the feature {min(lacking)}, which this problem lacks"
            raise file_error(problem, None, cause)
        values = {**formulas.apply(constants, features), **(set or {})}
        if any(values.get(option) != as_read.get(option) for option in definition.options):
            data = definition.read(instance, values)
    first = None if start is None else _checked_start(definition, data, Path(start))

    def run(seed: int, on_progress: OnProgress | None) -> Result:
        return anneal(
            definition,
            data,
            values,
            iterations=budget.iterations,
            seconds=budget.seconds,
            seed=seed,
            start=first,
            spent=reading.seconds,
            on_progress=on_progress,
        )

    result = best_of_seeds(run, range(seed, seed + jobs), on_progress)
    if result.solution is None:
        raise InfeasibleError(f"{instance}: no feasible solution was found; try a longer run")
    if output is not None:
        _write_output(Path(output), definition.format_solution(data, result.solution))
    return result


def score(
    problem: str | Path,
    instance: str | Path,
    solution: str | Path,
    *,
    set: Mapping[str, Any] | None = None,
) -> float:
    """Return the cost of a solution file. Raises `InfeasibleError` if it breaks a constraint."""
    definition = load_problem(problem)
    definition.settings(set or {})
    data = definition.read(instance, set)
    return _read_feasible(definition, data, Path(solution))[1]


def _read_feasible(problem: Problem, instance: Any, path: Path) -> tuple[Any, float]:
    solution = problem.read_solution(path, instance)
    try:
        return solution, problem.evaluate(instance, solution)
    except InfeasibleError as error:
        raise InfeasibleError(f"{path}: infeasible: {error}") from None


def _checked_start(problem: Problem, instance: Any, path: Path) -> Any:
    """Jitted code checks no index, so a solution is scored before it becomes a state."""
    try:
        return _read_feasible(problem, instance, path)[0]
    except InfeasibleError as error:
        raise InputError(str(error)) from None


def _check_output(output: Path, instance: Path) -> None:
    """Fail before the run, rather than lose its result after it."""
    if output.is_dir() or not output.parent.is_dir():
        raise file_error(output, None, "the output must be a file in a folder that exists")
    if output.resolve() == instance.resolve():
        raise file_error(output, None, "the output would overwrite the instance")
    if not os.access(output if _is_stream(output) else output.resolve().parent, os.W_OK):
        raise file_error(output, None, "no permission to write here")


def _is_stream(output: Path) -> bool:
    return output.exists() and not output.is_file()


def _write_output(output: Path, text: str) -> None:
    """A pipe, a device or a link is written through: replacing it would destroy it."""
    if _is_stream(output):
        output.write_text(text, encoding="utf-8", newline="")
    else:
        write_text(output.resolve(), text)
