"""A sum of independent parts: small spin glasses, each a torus that shares no bond with another.

The cost is the total strength of the bonds that are not satisfied.
"""

from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, jit

State = namedtuple("State", "spin near bond")  # near and bond are (spins, 4)
DEFAULTS = {"T0": 1.5, "paramA": 1.0, "paramB": 1.0}
PARTS, SIDE = 16, 6
SPINS = SIDE * SIDE  # in a part


def generate(seed):
    sites = np.arange(PARTS * SPINS).reshape(PARTS, SIDE, SIDE)
    right, down = np.random.default_rng(seed).normal(size=(2, *sites.shape))
    near = [np.roll(sites, shift, axis) for axis in (2, 1) for shift in (-1, 1)]
    bond = [right, np.roll(right, 1, 2), down, np.roll(down, 1, 1)]
    return np.stack(near, -1).reshape(-1, 4), np.stack(bond, -1).reshape(-1, 4)


def start(instance, seed):
    return State(np.random.default_rng(seed).choice([-1.0, 1.0], PARTS * SPINS), *instance)


@jit
def cost(state):
    total = 0.0
    for i in range(len(state.spin)):
        for side in range(4):
            total += max(-state.bond[i, side] * state.spin[i] * state.spin[state.near[i, side]], 0)
    return total / 2


@jit
def flip(state, step, spins):
    """Flip spins that are not neighbours, if the step accepts them all together."""
    delta = 0.0
    for i in spins:
        for side in range(4):
            delta += state.bond[i, side] * state.spin[i] * state.spin[state.near[i, side]]
    if not accepts(step, delta):
        return REJECTED
    for i in spins:
        state.spin[i] = -state.spin[i]
    return delta


@jit
def spin_in(rng, share, shares):
    """Draw a spin from one of some equal groups of whole parts."""
    size = PARTS // shares * SPINS
    return share * size + below(rng, size)


@jit
def one_part(state, rng, step):
    return flip(state, step, (spin_in(rng, 0, 1),))


@jit
def two_parts(state, rng, step):
    return flip(state, step, (spin_in(rng, 0, 2), spin_in(rng, 1, 2)))


@jit
def four_parts(state, rng, step):
    spins = spin_in(rng, 0, 4), spin_in(rng, 1, 4), spin_in(rng, 2, 4), spin_in(rng, 3, 4)
    return flip(state, step, spins)


MOVES = [one_part, two_parts, four_parts]
