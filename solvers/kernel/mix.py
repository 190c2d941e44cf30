"""The order in which moves are tried: a shuffled pattern that repeats, to save random draws."""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below, uniform

MAX_MOVES = 64
_SHORTEST, _LONGEST = 1 << 10, 1 << 16
_SLOTS_FOR_RAREST = 16
_REPEATS_OF_LONGEST = 8
_FADED_FLOOR = 0.02  # A faded move keeps a little weight, so that it can come back.


def pattern_for(weights: NDArray[np.float64], rng: Rng) -> NDArray[np.uint8]:
    """Return move numbers in proportion to `weights`, (moves,). The length is a power of two."""
    shares = weights / weights.sum()
    rarest = max(shares[shares > 0].min(), _SLOTS_FOR_RAREST / _LONGEST)
    needed = max(_SLOTS_FOR_RAREST / rarest, _SHORTEST)
    pattern = np.empty(1 << math.ceil(math.log2(needed)), np.uint8)
    edges = np.cumsum(shares)
    _fill(pattern, edges / edges[-1], rng)
    return pattern


def needs_redraw(pattern: NDArray[np.uint8], tries: int) -> bool:
    """The longest pattern may round a tiny weight, so it is drawn again after a few repeats."""
    return len(pattern) == _LONGEST and tries >= _REPEATS_OF_LONGEST * _LONGEST


@jit
def _fill(pattern: NDArray[np.uint8], edges: NDArray[np.float64], rng: Rng) -> None:
    # Systematic sampling is exact to one slot, and unbiased for weights smaller than a slot.
    offset = uniform(rng)
    move = 0
    for slot in range(len(pattern)):
        while move < len(edges) - 1 and (slot + offset) / len(pattern) >= edges[move]:
            move += 1
        other = below(rng, slot + 1)
        pattern[slot] = pattern[other]
        pattern[other] = move


def fade_factors(
    tries: NDArray[np.float64], accepted: NDArray[np.float64], level: float
) -> NDArray[np.float64]:
    """Return ``clip((accepted + 1) / (tries + 1) / level, 0.02, 1)``. All have shape (moves,)."""
    return np.clip((accepted + 1) / (tries + 1) / level, _FADED_FLOOR, 1.0)
