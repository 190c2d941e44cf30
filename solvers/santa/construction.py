"""A first feasible assignment: fill the days by preference, then repair the limits."""

from typing import Any

import numpy as np

from solvers.common.errors import InputError
from solvers.santa.rules import Integers, occupancies

WAITING = -1
_STEEPEST = 30  # people from one day to the next; the accounting cost grows very fast above this
_RAISE = 4  # people added to every day's target while families are still waiting
_PATIENCE = 3000  # exchanges in a row that repair nothing, before giving up


def construct(size: Integers, choices: Integers, days: int, low: int, high: int) -> Integers:
    day = np.full(len(size), WAITING)
    # Unpopular days come first, while there are still families that accept them.
    _fill(day, size, choices, np.full(days, low), high)
    target = _target(size, choices, days, low, high)
    for extra in range(0, _STEEPEST, _RAISE):
        _fill(day, size, choices, target + extra, high)
    place_waiting(day, size, target)
    repair(day, size, days, low, high)
    return day


def place_waiting(day: Integers, size: Integers, target: Integers) -> None:
    """Put waiting families on the days furthest under their target."""
    placed = day != WAITING
    people = occupancies(day[placed], size[placed], len(target))
    for family in np.flatnonzero(~placed):
        day[family] = np.argmin(people - target)
        people[day[family]] += size[family]


def _target(size: Integers, choices: Integers, days: int, low: int, high: int) -> Integers:
    """Return occupancies that follow demand without steep steps, and have room for everybody."""
    demand = occupancies(choices[:, 0], size, days).clip(low, high)
    distance = np.abs(np.arange(days) - np.arange(days)[:, None])
    target = (demand + _STEEPEST * distance).min(axis=1)
    while target.sum() < size.sum():
        target = np.minimum(target + 1, high)
    return target


def _fill(day: Integers, size: Integers, choices: Integers, target: Integers, high: int) -> None:
    """Give waiting families the best of their choices that is still under its target."""
    placed = day != WAITING
    people = occupancies(day[placed], size[placed], len(target))
    for wish in choices.T:
        queue = np.flatnonzero((day == WAITING) & (people < target)[wish])
        if not len(queue):
            continue
        queue = queue[np.argsort(wish[queue], kind="stable")]
        wished = wish[queue]
        ahead = np.cumsum(size[queue]) - size[queue]
        found = people[wished] + ahead - ahead[np.searchsorted(wished, wished)]
        admitted = queue[(found < target[wished]) & (found + size[queue] <= high)]
        day[admitted] = wish[admitted]
        people += occupancies(wish[admitted], size[admitted], len(target))


def repair(
    day: Integers, size: Integers, days: int, low: int, high: int, patience: int = _PATIENCE
) -> None:
    """Move or exchange families between a day outside the limits and another, until none is left.

    This is bin packing, so failure does not prove that there is no way.
    """

    def excess(count: Any) -> Any:
        return np.maximum(np.maximum(low - count, count - high), 0)

    people, rng = occupancies(day, size, days), np.random.default_rng(0)
    least, stalled = excess(people).sum(), 0
    while least:
        if stalled == patience:
            raise InputError(
                f"found no way to put {low} to {high} people on every day with families of these "
                "sizes; widen min_occupancy and max_occupancy"
            )
        here = rng.choice(np.flatnonzero(excess(people)))
        there = (here + rng.integers(1, len(people))) % len(people)
        leaving, coming = np.flatnonzero(day == here), np.flatnonzero(day == there)
        # The last row and column stand for nobody, which makes the exchange a plain move.
        gain = np.append(size[coming], 0) - np.append(size[leaving], 0)[:, None]
        after = excess(people[here] + gain) + excess(people[there] - gain)
        # Noise breaks ties, and once stuck it also lets an exchange make matters worse.
        noise = size.max() * 2 if stalled % 50 == 49 else 1
        row, column = divmod(np.argmin(after + noise * rng.random(after.shape)), len(coming) + 1)
        day[leaving[row : row + 1]], day[coming[column : column + 1]] = there, here
        people[here] += gain[row, column]
        people[there] -= gain[row, column]
        left = excess(people).sum()
        least, stalled = (left, 0) if left < least else (least, stalled + 1)
