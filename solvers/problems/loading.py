"""Finding a problem by name, or in a user's file."""

from functools import cache
from importlib import import_module
from pathlib import Path

from solvers.common.errors import InputError, unknown
from solvers.compile.jit import caching_on_content
from solvers.problems.problem import Problem
from solvers.problems.project import Project
from solvers.problems.user_errors import blaming

BUILT_IN = ("tsp", "partition", "santa")


def load_problem(name: str | Path | Project) -> Problem:
    """Return a built-in problem, or the one that a .py file defines as it now stands.

    Given a problem's `origin`, it returns that problem as it was loaded, whatever was edited since.
    """
    if not isinstance(name, Project):
        if isinstance(name, str) and name.lower() in BUILT_IN:
            return _built_in(name.lower())
        if Path(name).suffix.lower() != ".py":
            raise InputError(unknown("problem", str(name), BUILT_IN))
        name = Project(Path(name))
    with caching_on_content(), blaming(name, "loading the problem"):
        return Problem(name.name, name.run(), project=name)


@cache
def _built_in(name: str) -> Problem:
    sources = sorted((Path(__file__).parents[1] / name).glob("*.py"))
    return Problem(name, import_module(f"solvers.{name}"), sources)
