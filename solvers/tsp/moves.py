"""The simple moves. Each joins a random city `a` to a city `c` from its neighbour list.

Diagrams read in the direction drawn for the move. Each move measures all its edges before one test
of the threshold: an earlier exit is hard to predict, and costs more than the square root it saves.
"""

from typing import Any

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below, bits
from solvers.kernel.step import REJECTED, Step, accepts
from solvers.tsp.links import relink
from solvers.tsp.metric import distance
from solvers.tsp.ring import carry, city_at, put, reverse, wrap
from solvers.tsp.tour import FEWEST_CITIES, State

_LONGEST_SEGMENT = 3


@jit
def _propose(near: Any, rng: Rng) -> tuple[Any, Any, int, int]:
    """Split one random word into a city, a rank in its list, a direction and 15 spare bits."""
    word = bits(rng)
    city = ((word >> np.uint64(32)) * np.uint64(near.shape[0])) >> np.uint64(32)
    low = np.int64(word & np.uint64(0xFFFFFFFF))
    rank = ((low >> 16) * near.shape[1]) >> 16
    return np.uint32(city), np.uint64(rank), int((low & 1) * 2 - 1), int((low & 0xFFFF) >> 1)


@jit
def two_opt(state: State, rng: Rng, step: Step) -> float:
    """``a [b .. c] d`` becomes ``a [c .. b] d``."""
    order, place, _spare, metric, near, near_length = state[:6]
    if len(order) < FEWEST_CITIES:
        return REJECTED
    a, rank, direction, _ = _propose(near, rng)
    c = near[a, rank]
    b, d = city_at(order, place[a] + direction), city_at(order, place[c] + direction)
    delta = near_length[a, rank] - distance(metric, a, b) - distance(metric, c, d)
    delta += distance(metric, b, d)
    if (not accepts(step, delta)) | (b == c) | (d == a):
        return REJECTED
    first, last = (b, c) if direction > 0 else (c, b)
    reverse(order, place, np.int64(place[first]), np.int64(place[last]))
    relink(state, (a, b, c, d))
    return delta


@jit
def or_opt(state: State, rng: Rng, step: Step) -> float:
    """``p [a .. e] q`` becomes ``p q``, and ``c d`` becomes ``c [a .. e] d``, either way round."""
    order, place, spare, metric, near, near_length = state[:6]
    size = len(order)
    if size < FEWEST_CITIES:
        return REJECTED
    a, rank, direction, choice = _propose(near, rng)
    length = 1 + ((choice * min(_LONGEST_SEGMENT, size - 3)) >> 15)
    flip = choice & 1
    c, first = near[a, rank], np.int64(place[a])
    gap = wrap(size, (place[c] - first) * direction) - length + 1 - flip
    if (gap <= 0) | (gap >= size - length):
        return REJECTED
    p, q = city_at(order, first - direction), city_at(order, first + direction * length)
    e = city_at(order, first + direction * (length - 1))
    d = city_at(order, place[c] + direction * (1 - 2 * flip))
    delta = near_length[a, rank] + distance(metric, p, q) + distance(metric, e, d)
    delta -= distance(metric, p, a) + distance(metric, e, q) + distance(metric, c, d)
    if not accepts(step, delta):
        return REJECTED
    carry(order, place, spare, (first, direction, length), gap, flip == 1)
    relink(state, (p, a, e, q, c, d))
    return delta


@jit
def three_opt(state: State, rng: Rng, step: Step) -> float:
    """``a [b .. d] [c .. f] e`` becomes ``a [c .. f] [b .. d] e``; `e` is a neighbour of `d`."""
    order, place, spare, metric, near, near_length = state[:6]
    size = len(order)
    if size < FEWEST_CITIES:
        return REJECTED
    a, rank, direction, _ = _propose(near, rng)
    c = near[a, rank]
    b, d = city_at(order, place[a] + direction), city_at(order, place[c] - direction)
    second_rank = np.uint64(below(rng, near.shape[1]))
    e = near[d, second_rank]
    at_b, at_c, at_e = np.int64(place[b]), np.int64(place[c]), np.int64(place[e])
    to_c, to_e = wrap(size, (at_c - at_b) * direction), wrap(size, (at_e - at_b) * direction)
    if (to_c == 0) | (to_e <= to_c):
        return REJECTED
    f = city_at(order, at_e - direction)
    delta = near_length[a, rank] + near_length[d, second_rank] + distance(metric, f, b)
    delta -= distance(metric, a, b) + distance(metric, d, c) + distance(metric, f, e)
    if not accepts(step, delta):
        return REJECTED
    # Exchanging any two of the ring's three segments gives the same tour: carry the shortest.
    first, length, gap = at_b, to_c, to_e - to_c
    if gap < length:
        first, length, gap = at_c, gap, size - to_e
    if size - to_e < length:
        first, length, gap = at_e, size - to_e, to_c
    carry(order, place, spare, (first, direction, length), gap, False)
    relink(state, (a, b, c, d, e, f))
    return delta


@jit
def swap(state: State, rng: Rng, step: Step) -> float:
    """``a b q .. p c d`` becomes ``a c q .. p b d``."""
    order, place, _spare, metric, near, near_length = state[:6]
    if len(order) < FEWEST_CITIES:
        return REJECTED
    a, rank, direction, _ = _propose(near, rng)
    c = near[a, rank]
    at_b, at_c = wrap(len(order), place[a] + direction), np.int64(place[c])
    b, q = city_at(order, at_b), city_at(order, at_b + direction)
    p, d = city_at(order, at_c - direction), city_at(order, at_c + direction)
    if b == c:
        return REJECTED
    delta = near_length[a, rank] + distance(metric, b, d)
    delta -= distance(metric, a, b) + distance(metric, c, d)
    if q != c:  # Otherwise the edge between b and c stays.
        delta += distance(metric, c, q) + distance(metric, p, b)
        delta -= distance(metric, b, q) + distance(metric, p, c)
    if not accepts(step, delta):
        return REJECTED
    put(order, place, at_b, c)
    put(order, place, at_c, b)
    relink(state, (a, b, q, p, c, d))
    return delta
