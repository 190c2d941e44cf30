"""The variables that a program is given."""

import os
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from solvers.common.cleanup import MARK
from solvers.common.errors import InputError
from tuner.core.runs import Task, Value

SEED, TIME_LIMIT, ITERATIONS, TRACE = "SEED", "TIME_LIMIT", "ITERATIONS", "ANNEAL_TRACE"
_OURS = (SEED, TIME_LIMIT, ITERATIONS, TRACE, MARK, "input", "output", "seed")
_SYSTEM_NAMES = re.compile(
    r"PATH|HOME|USER|SHELL|PWD|IFS|LANG|TERM|TMPDIR|CLASSPATH|JAVA_HOME|LC_(ALL|NUMERIC|CTYPE)"
    r"|LD_(PRELOAD|LIBRARY_PATH|AUDIT)|DYLD_\w+|PYTHON[A-Z]+"
    + ("|TEMP|TMP|PATHEXT|SYSTEMROOT|COMSPEC" if os.name == "nt" else ""),
    re.IGNORECASE if os.name == "nt" else 0,
)


def check_names(names: Iterable[str], source: str) -> None:
    """Refuse a parameter of the file `source` whose name we or the system already use."""
    for name in names:
        if name in _OURS or _SYSTEM_NAMES.fullmatch(name):
            owner = "anneal-tuner sets it" if name in _OURS else "the system needs it"
            raise InputError(f"{source}: params.{name}: this name is taken ({owner}); rename it")


def as_text(value: Value) -> str:
    """Write no exponent, which `atoi` misreads, and no ".0", which `int` and `parse` refuse."""
    if isinstance(value, str):
        return value
    if value == int(value):
        return str(int(value))
    return format(Decimal(repr(float(value))), "f")


def variables(task: Task, run_length: Mapping[str, float]) -> dict[str, str]:
    """Return a run's environment variables: its parameters, its seed and its length."""
    values = {**task.params, SEED: task.case.seed, **run_length}
    return {name: as_text(value) for name, value in values.items()}
