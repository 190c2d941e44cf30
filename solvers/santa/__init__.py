"""Santa's Workshop Tour 2019: give each family a day, at the least cost. See docs/santa.md."""

from solvers.santa.formats import format_solution, read, read_solution
from solvers.santa.generator import DAYS, generate
from solvers.santa.instance import features
from solvers.santa.moves import ejection_chain, reassign, swap
from solvers.santa.rules import MAX_OCCUPANCY, MIN_OCCUPANCY
from solvers.santa.scoring import draw, evaluate
from solvers.santa.state import ACCOUNTING_WEIGHT, cost, solution, start

MOVES = [reassign, swap, ejection_chain]
SYMMETRIC_MOVES = ("reassign", "swap")
DEFAULTS = {
    "T0": 120.0,
    "paramA": 1.0,
    "paramB": 4.0,
    "mix_reassign": 0.3,
    "mix_swap": 0.2,
    "mix_ejection_chain": 0.5,
}
OPTIONS = {
    "days": DAYS,
    "min_occupancy": MIN_OCCUPANCY,
    "max_occupancy": MAX_OCCUPANCY,
    "accounting_weight": ACCOUNTING_WEIGHT,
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
    "solution",
    "start",
]
