"""bisection.py as numba is usually written: `np.random`, and `exp` and `pow` on every move.

It is one function over plain arrays, with no calls to pay for, and keeps only the best cost.
"""

from typing import Any

import numba
import numpy as np


@numba.njit
def anneal(
    state: Any,
    cost: int,
    iterations: int,
    cooling: tuple[float, float, float],
    flip_share: float,
    seed: int,
) -> int:
    side, rise, excess, limit, offsets, neighbours = state
    T0, paramA, paramB = cooling
    np.random.seed(seed)
    best = cost
    for index in range(iterations):
        progress = (index + 0.5) / iterations
        temperature = T0 * (1.0 - progress) ** paramA * 2.0 ** (-progress * paramB)
        first = second = np.random.randint(len(side))
        delta = rise[first]
        if np.random.random() < flip_share:
            if abs(excess[0] - 2 * side[first]) > limit:
                continue
        else:
            second = np.random.randint(len(side))
            if side[first] == side[second]:
                continue
            delta += rise[second]
            for edge in range(offsets[first], offsets[first + 1]):
                delta += 2 * (neighbours[edge] == second)
        if delta > 0 and np.random.random() >= np.exp(-delta / temperature):
            continue
        for vertex in (first, second):
            was = side[vertex]
            side[vertex] = -was
            rise[vertex] = -rise[vertex]
            excess[0] -= 2 * was
            for edge in range(offsets[vertex], offsets[vertex + 1]):
                rise[neighbours[edge]] -= 2 * was * side[neighbours[edge]]
            if first == second:
                break
        cost += delta
        best = min(best, cost)
    return best
