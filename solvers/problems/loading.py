"""Finding a problem by name, or in a user's file."""

from functools import cache
from importlib import import_module
from pathlib import Path

from solvers.common.errors import InputError, unknown
from solvers.compile.jit import caching_on_content
from solvers.problems.problem import Problem
from solvers.problems.project import Project
from solvers.problems.user_errors import reporting_user_errors

BUILT_IN = ("tsp", "partition", "santa")


def load_problem(name: str | Path | Project) -> Problem:
    """Load a built-in problem, or run a user's problem file.

    Parameters
    ----------
    name : str, Path or Project
        "tsp", "partition", "santa", or a .py file, which is read again at each call.
        A problem's `origin` gives that problem as it was first loaded, without later edits.

    Returns
    -------
    Problem

    Raises
    ------
    InputError
        If the name is unknown, or the file fails or lacks a required name.
    """
    if not isinstance(name, Project):
        if isinstance(name, str) and name.lower() in BUILT_IN:
            return _built_in(name.lower())
        if Path(name).suffix.lower() != ".py":
            raise InputError(unknown("problem", str(name), BUILT_IN))
        name = Project(Path(name))
    with caching_on_content(), reporting_user_errors(name, "loading the problem"):
        return Problem(name.name, name.run(), project=name)


@cache
def _built_in(name: str) -> Problem:
    sources = sorted((Path(__file__).parents[1] / name).glob("*.py"))
    return Problem(name, import_module(f"solvers.{name}"), sources)
