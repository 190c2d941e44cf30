"""Tiny problems whose exact answers are known, for testing the loop."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from solvers import REJECTED, accepts, below, jit, uniform
from solvers.problems.problem import Problem


class State(NamedTuple):
    place: np.ndarray  # one number
    lowest: np.ndarray  # the lowest cost of the allowed places visited, kept by the moves
    heights: np.ndarray
    allowed: np.ndarray
    idle: float  # the share of jumps that change nothing
    work: int  # random numbers wasted by each jump


def landscape(heights, allowed=None, idle=0.0, work=0):
    """An instance: a walker starts at place 0, and its cost is the height of its place."""
    allowed = np.ones(len(heights), bool) if allowed is None else np.array(allowed)
    return np.array(heights, float), allowed, float(idle), work


def rugged(size=100_000, **options):
    return landscape(np.random.default_rng(0).integers(0, 10**6, size), **options)


def start(instance, seed):
    heights, allowed = instance[:2]
    heights.flags.writeable = allowed.flags.writeable = False
    return State(np.zeros(1, int), np.array([heights[0] if allowed[0] else np.inf]), *instance)


@jit
def cost(state):
    return state.heights[state.place[0]]


@jit
def feasible(state):
    return state.allowed[state.place[0]]


@jit
def go(state, step, place, log_ratio):
    delta = state.heights[place] - cost(state)
    if not accepts(step, delta, log_ratio):
        return REJECTED
    state.place[0] = place
    if feasible(state):
        state.lowest[0] = min(state.lowest[0], cost(state))
    return delta


@jit
def jump(state, rng, step):
    for _ in range(state.work):
        rng[0] += below(rng, 7)
    if uniform(rng) < state.idle:
        return 0.0
    return go(state, step, below(rng, len(state.heights)), 0.0)


@jit
def lopsided(state, rng, step, corrected):
    """Propose the first place as often as all places together."""
    size = len(state.heights)
    place = max(below(rng, 2 * size) - size, 0)
    ratio = (size + 1.0 if state.place[0] == 0 else 1.0) / (size + 1.0 if place == 0 else 1.0)
    return go(state, step, place, np.log(ratio) if corrected else 0.0)


@jit
def biased(state, rng, step):
    return lopsided(state, rng, step, False)


@jit
def hastings(state, rng, step):
    return lopsided(state, rng, step, True)


@jit
def stay(state, rng, step):
    return 0.0


@jit
def fail(state, rng, step):
    return REJECTED


def toy(*moves, **overrides):
    """Return the landscape problem with these moves. Its solution is (place, lowest)."""
    names = {
        "generate": lambda seed: rugged(),
        "start": start,
        "cost": cost,
        "feasible": feasible,
        "solution": lambda state: (state.place[0], state.lowest[0]),
        "MOVES": moves,
    }
    return Problem("toy", SimpleNamespace(**{**names, **overrides}))


TOY = toy(jump, biased, hastings, stay, fail)


def only(**weights):
    """Return parameters that give every other move of TOY no weight."""
    return {f"mix_{move}": weights.get(move, 0) for move in TOY.moves}


JUMP = only(jump=1)
