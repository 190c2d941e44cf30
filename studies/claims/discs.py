"""Soft discs in a box that is too small for them, moved by Gaussian steps of four sizes.

The cost is the sum of the squared overlaps, with each other and with the walls.
"""

import math
from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, jit

State = namedtuple("State", "centre radius side")
DEFAULTS = {"T0": 0.1, "paramA": 1.0, "paramB": 4.0}
DISCS = 24


def generate(seed):
    return np.random.default_rng(seed).uniform(0.6, 1.4, DISCS)


def start(radius, seed):
    side = math.sqrt(math.pi * (radius**2).sum() / 0.95)
    return State(np.random.default_rng(seed).uniform(0, side, (DISCS, 2)), radius, side)


@jit
def overlap(state, disc, x, y, others):
    """The cost of a disc at (x, y), against the walls and the first `others` discs."""
    radius, middle = state.radius[disc], state.side / 2
    total = max(abs(x - middle) + radius - middle, 0.0) ** 2
    total += max(abs(y - middle) + radius - middle, 0.0) ** 2
    for other in range(others):
        apart = math.sqrt((x - state.centre[other, 0]) ** 2 + (y - state.centre[other, 1]) ** 2)
        total += (other != disc) * max(radius + state.radius[other] - apart, 0.0) ** 2
    return total


@jit
def cost(state):
    total = 0.0
    for disc in range(DISCS):
        total += overlap(state, disc, state.centre[disc, 0], state.centre[disc, 1], disc)
    return total


def stepping(deviation):
    @jit
    def move(state, rng, step):
        disc = below(rng, DISCS)
        x, y = state.centre[disc, 0], state.centre[disc, 1]
        to_x, to_y = np.random.normal(x, deviation), np.random.normal(y, deviation)
        delta = overlap(state, disc, to_x, to_y, DISCS) - overlap(state, disc, x, y, DISCS)
        if not accepts(step, delta):
            return REJECTED
        state.centre[disc, 0], state.centre[disc, 1] = to_x, to_y
        return delta

    return move


MOVES = {
    "leap": stepping(3.0),
    "stride": stepping(0.5),
    "step": stepping(0.08),
    "nudge": stepping(0.012),
}
