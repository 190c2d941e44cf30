"""Choosing items at the least cost, with a move for each of the usual bugs and some sound ones."""

from collections import namedtuple

import numpy as np

from solvers import REJECTED, accepts, below, uniform

State = namedtuple("State", "chosen total visits scratch_last price")


def generate(seed):
    return np.random.default_rng(seed).normal(size=300)


def start(price, seed):
    return State(np.zeros(len(price), np.int8), np.zeros(1), np.zeros(1, int), np.zeros(1), price)


def cost(state):
    total = 0.0
    for item in range(len(state.price)):
        total += state.chosen[item] * state.price[item]
    return total


def rise(state, item):
    return state.price[item] * (1 - 2 * state.chosen[item])  # the indexing line


def flip(state, step, item, log_ratio):
    delta = rise(state, item)
    if not accepts(step, delta, log_ratio):
        return REJECTED
    state.chosen[item] ^= 1
    return delta


def sound(state, rng, step):
    """It leaves rounding errors and scratch behind, which is harmless."""
    item = below(rng, 300)
    state.total[0] += state.price[item]
    state.total[0] += 0.1
    state.total[0] -= state.price[item] + 0.1
    state.scratch_last[0] = item
    return flip(state, step, item, 0.0)


def counting(state, rng, step):
    """It also accepts on a cost of its own, which is neither a bias nor a fault."""
    state.visits[0] += 1
    item = below(rng, 300)
    delta = rise(state, item)
    if not accepts(step, delta + 0.3 * (2 * state.chosen[item] - 1)):
        return REJECTED
    state.chosen[item] ^= 1
    return delta


def biased(state, rng, step):
    item = below(rng, 300)
    if state.chosen[item] and uniform(rng) < 2 / 3:
        return REJECTED
    return flip(state, step, item, 0.0)


def hastings(state, rng, step):
    item = below(rng, 300)
    if state.chosen[item] and uniform(rng) < 2 / 3:
        return REJECTED
    return flip(state, step, item, np.log(3.0) * (2 * state.chosen[item] - 1))


def rarely_wrong(state, rng, step):
    return flip(state, step, below(rng, 300), 0.0) + (below(rng, 20_000) == 0)


def no_undo(state, rng, step):
    item = below(rng, 300)
    delta = rise(state, item)
    state.chosen[item] ^= 1
    return delta if accepts(step, delta) else REJECTED


def off_by_one(state, rng, step):
    return flip(state, step, below(rng, 301), 0.0)


def heedless(state, rng, step):
    item = below(rng, 300)
    state.chosen[item] ^= 1
    return -rise(state, item)


def idle(state, rng, step):
    return REJECTED


def not_a_number(state, rng, step):
    return 0.0 if accepts(step, np.sqrt(state.price[below(rng, 300)])) else REJECTED


def hanging(state, rng, step):
    while state.visits[0] >= 0:
        state.scratch_last[0] = uniform(rng)
    return REJECTED


def crashing(state, rng, step):
    """A view that claims more memory than there is gets past any bounds check."""
    np.lib.stride_tricks.as_strided(state.visits, (2,), (1 << 62,))[1] = 1
    return REJECTED


MOVES = [sound, counting, biased, hastings, rarely_wrong, no_undo, off_by_one, heedless, idle]
MOVES += [not_a_number, hanging, crashing]
