"""A spin glass on a torus, with one essential move, one that only helps, and one that is useless.

`pair` turns two neighbours, and never touches the first quarter of the sites, so only `flip` can
reach a good state. `scramble` uses up tries and changes nothing.
"""

from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, jit

State = namedtuple("State", "spin neighbour bond")
SIDE = 12
DEFAULTS = {"T0": 3.0}


def generate(seed):
    sites = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    neighbour = np.stack([np.roll(sites, by, axis).ravel() for by in (-1, 1) for axis in (0, 1)], 1)
    ahead = np.random.default_rng(seed).normal(size=(SIDE * SIDE, 2))
    return neighbour, np.hstack([ahead, ahead[neighbour[:, 2:], [0, 1]]])


def start(instance, seed):
    return State(np.random.default_rng(seed).choice([-1.0, 1.0], SIDE * SIDE), *instance)


@jit
def rise(state, site):
    field = 0.0
    for k in range(4):
        field += state.bond[site, k] * state.spin[state.neighbour[site, k]]
    return 2 * state.spin[site] * field


@jit
def cost(state):
    energy = np.abs(state.bond).sum() / 2
    for site in range(len(state.spin)):
        energy -= rise(state, site) / 4
    return energy


@jit
def flip(state, rng, step):
    site = below(rng, len(state.spin))
    delta = rise(state, site)
    if not accepts(step, delta):
        return REJECTED
    state.spin[site] *= -1
    return delta


@jit
def pair(state, rng, step):
    site = below(rng, len(state.spin))
    other = state.neighbour[site, below(rng, 2)]
    if min(site, other) < len(state.spin) // 4:
        return REJECTED
    delta = rise(state, site)
    state.spin[site] *= -1
    delta += rise(state, other)
    if not accepts(step, delta):
        state.spin[site] *= -1
        return REJECTED
    state.spin[other] *= -1
    return delta


@jit
def scramble(state, rng, step):
    below(rng, len(state.spin))
    return REJECTED


MOVES = [flip, pair, scramble]
