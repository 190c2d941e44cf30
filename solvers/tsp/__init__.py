"""The symmetric travelling salesman problem; see docs/tsp.md."""

from solvers.tsp.instance import NEIGHBOURS, SIZE, evaluate, features, generate, read, scale
from solvers.tsp.moves import or_opt, swap, three_opt, two_opt
from solvers.tsp.picture import draw
from solvers.tsp.tour import cost, solution, start
from solvers.tsp.tour_file import format_solution, read_solution

MOVES = [two_opt, or_opt, three_opt, swap]
# Symmetric as long as the neighbour lists hold every city; shorter lists favour short edges.
SYMMETRIC_MOVES = ("two_opt", "or_opt", "three_opt", "swap")
OPTIONS = {"size": SIZE, "neighbours": NEIGHBOURS}
DEFAULTS = {
    "T0": 1.5,
    "paramA": 1.0,
    "paramB": 4.0,
    "mix_two_opt": 0.55,
    "mix_or_opt": 0.3,
    "mix_three_opt": 0.13,
    "mix_swap": 0.02,
}

__all__ = [
    "DEFAULTS",
    "MOVES",
    "OPTIONS",
    "SYMMETRIC_MOVES",
    "cost",
    "draw",
    "evaluate",
    "features",
    "format_solution",
    "generate",
    "read",
    "read_solution",
    "scale",
    "solution",
    "start",
]
