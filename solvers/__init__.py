"""Simulated annealing: one jitted loop, and the problems that run on it.

Names load on first use, so that `solvers.errors` and `solvers.schedule` cost no numba import.
"""

from typing import TYPE_CHECKING

from solvers.lazy import lazy_names

if TYPE_CHECKING:
    from solvers.annealer import Result as Result
    from solvers.annealer import anneal as anneal
    from solvers.api import score as score
    from solvers.api import solve as solve
    from solvers.compiler import jit as jit
    from solvers.drawing import Drawing as Drawing
    from solvers.drawing import Layer as Layer
    from solvers.errors import InfeasibleError as InfeasibleError
    from solvers.errors import InputError as InputError
    from solvers.loading import load_problem as load_problem
    from solvers.rng import below as below
    from solvers.rng import uniform as uniform
    from solvers.step import REJECTED as REJECTED
    from solvers.step import Step as Step
    from solvers.step import accepts as accepts

_HOMES = {
    "Drawing": "drawing",
    "InfeasibleError": "errors",
    "InputError": "errors",
    "Layer": "drawing",
    "REJECTED": "step",
    "Result": "annealer",
    "Step": "step",
    "accepts": "step",
    "anneal": "annealer",
    "below": "rng",
    "jit": "compiler",
    "load_problem": "loading",
    "score": "api",
    "solve": "api",
    "uniform": "rng",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
