"""Balanced k-way graph partitioning: the least cut under a limit on each block's weight."""

from solvers.partition.generator import generate
from solvers.partition.instance import evaluate, features, read, scale
from solvers.partition.moves import cluster, single, swap
from solvers.partition.picture import draw
from solvers.partition.solutions import format_solution, read_solution
from solvers.partition.state import cost, solution, start

MOVES = [single, swap, cluster]
# Boundary proposals are asymmetric. With proposals="uniform", single and swap are symmetric.
SYMMETRIC_MOVES: tuple[str, ...] = ()
OPTIONS = {"k": 2, "imbalance": 3, "size": 1500, "proposals": "boundary"}
DEFAULTS = {
    "T0": 0.6,
    "paramA": 1.0,
    "paramB": 4.0,
    "mix_single": 0.5,
    "mix_swap": 0.35,
    "mix_cluster": 0.15,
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
