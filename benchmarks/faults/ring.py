"""A problem that compiles quickly: spins on a ring, with a weight for each pair of neighbours."""

from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, jit

State = namedtuple("State", "spins weights")
DEFAULTS = {"T0": 30.0}


def read(path):
    return np.array(path.read_text().split(), float)


def start(weights, seed):
    return State(np.random.default_rng(seed).choice([-1.0, 1.0], len(weights)), weights)


@jit
def bond(state, left):
    """The energy between a spin and the next."""
    return state.weights[left] * state.spins[left] * state.spins[(left + 1) % len(state.spins)]


@jit
def cost(state):
    total = 10_000.0
    for left in range(len(state.spins)):
        total += bond(state, left)
    return total


@jit
def turn(state, rng, step, length):
    size = len(state.spins)
    before = below(rng, size)
    delta = -2 * (bond(state, before) + bond(state, (before + length) % size))
    if not accepts(step, delta):
        return REJECTED
    for offset in range(1, length + 1):
        state.spins[(before + offset) % size] *= -1
    return delta


@jit
def one(state, rng, step):
    return turn(state, rng, step, 1)


@jit
def two(state, rng, step):
    return turn(state, rng, step, 2)


MOVES = [one, two]
