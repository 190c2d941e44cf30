"""The built-in tour with its neighbour-list 2-opt, with and without the Hastings factor."""

import math

import numpy as np

from solvers import REJECTED, accepts, below, jit
from solvers.tsp import (
    NEIGHBOURS,
    SIZE,
    cost,
    evaluate,
    generate,
    read,
    scale,
    solution,
    start,
    two_opt,
)
from solvers.tsp.metric import distance
from solvers.tsp.ring import city_at, reverse

__all__ = ["cost", "evaluate", "generate", "read", "scale", "solution", "start"]
OPTIONS = {"size": SIZE, "neighbours": NEIGHBOURS, "candidates": 0}
DEFAULTS = {"T0": 1.5}


@jit
def listings(near, a, b):
    """Count the lists, of a's and b's, that hold the other city."""
    count = 0
    for rank in range(near.shape[1]):
        count += (near[a, rank] == b) + (near[b, rank] == a)
    return count


@jit
def corrected(state, rng, step):
    """``a [b .. c] d`` becomes ``a [c .. b] d``. Either end of either new edge can propose it."""
    order, place, _spare, metric, near, _lengths = state[:6]
    a, direction = np.uint32(below(rng, len(order))), 2 * below(rng, 2) - 1
    c = near[a, below(rng, near.shape[1])]
    b, d = city_at(order, place[a] + direction), city_at(order, place[c] + direction)
    if b == c or d == a:
        return REJECTED
    delta = distance(metric, a, c) + distance(metric, b, d)
    delta -= distance(metric, a, b) + distance(metric, c, d)
    if not accepts(step, delta, math.log(4)):  # The factor is at most 4.
        return REJECTED
    there = listings(near, a, c) + listings(near, b, d)
    back = listings(near, a, b) + listings(near, c, d)
    if not back or not accepts(step, delta, math.log(back / there)):
        return REJECTED
    first, last = (b, c) if direction > 0 else (c, b)
    reverse(order, place, np.int64(place[first]), np.int64(place[last]))
    return delta


MOVES = {"plain": two_opt, "corrected": corrected}
