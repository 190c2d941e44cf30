"""Looking for mistakes in a solver before any time is spent on tuning it."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tuner.config.target import Instances, read_target
from tuner.core.inspection import Inspection
from tuner.core.parameters import Parameter
from tuner.core.runs import Value
from tuner.objectives import Objective


def check(
    target: str | Path,
    instances: Instances = (),
    *,
    run_time: float | None = None,
    iterations: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Value] | None = None,
    params: Mapping[str, Any] | Sequence[str] | None = None,
) -> Inspection:
    """Check a problem's moves, or one run of a command. The result is `ok` if it has no faults.

    Where a study's strategies are different solvers, each is checked. Input that cannot be loaded
    at all raises `solvers.InputError`.
    """
    options = {"run_time": run_time, "iterations": iterations, "seed": seed}
    found = read_target(target, instances, {**options, "set": set, "params": params})
    entries = found.settings.strategies.values()
    objective: Objective
    if any(entry.command or entry.problem for entry in entries):
        from tuner.jobs.compare.loading import (
            load_lineup,  # It needs Optuna, which is slow to import.
        )

        objective, parameters = load_lineup(found), list[Parameter]()
    else:
        objective, parameters = found.load()
    with closing(objective):
        return objective.inspect(parameters)
