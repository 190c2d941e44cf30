"""Looking for mistakes in a solver before any time is spent on tuning it."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from tuner.inspection import Inspection
from tuner.runs import Value
from tuner.study import load_study


def check(
    target: str | Path,
    instances: Sequence[str | Path] | str | Path = (),
    *,
    run_time: float | None = None,
    iterations: int | None = None,
    seed: int | None = None,
    set: Mapping[str, Value] | None = None,
) -> Inspection:
    """Check a problem's moves, or one run of a command. The result is `ok` if it has no faults.

    Input that cannot be loaded at all raises `solvers.InputError`.
    """
    options = {
        "run_time": run_time,
        "iterations": iterations,
        "seed": seed,
        "set": None if set is None else dict(set),
    }
    files = [instances] if isinstance(instances, str | Path) else instances
    study = load_study(target, files, options)
    with closing(study.objective) as objective:
        return objective.inspect(study.parameters)
