"""Finding a problem by name, or in a user's file."""

from functools import cache
from importlib import import_module
from pathlib import Path

from solvers.errors import InputError, unknown
from solvers.problem import Problem

BUILT_IN = ("tsp", "partition", "santa")


def load_problem(name: str | Path) -> Problem:
    """Return the built-in problem called `name`."""
    if name not in BUILT_IN:
        raise InputError(unknown("problem", str(name), BUILT_IN))
    return _built_in(str(name))


@cache
def _built_in(name: str) -> Problem:
    sources = sorted((Path(__file__).parent / name).glob("*.py"))
    return Problem(name, import_module(f"solvers.{name}"), sources)
