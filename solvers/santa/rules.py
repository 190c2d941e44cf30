"""The competition's limits and cost formulas. Inside the package, days count from 0."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.common.errors import InputError
from solvers.parameters.settings import checked_count

Integers = NDArray[np.integer[Any]]

MIN_OCCUPANCY, MAX_OCCUPANCY = 125, 300
MAX_CHOICES = 10
UNLISTED = MAX_CHOICES  # the rank of a day that a family did not choose
MAX_DAYS = 1000
MAX_FAMILIES = 200_000
# Past these, accounting terms grow so large that a float sum of them loses whole units of cost.
_HIGHEST_OCCUPANCY, _WIDEST_RANGE = 500, 200

_PER_FAMILY = np.array([0, 50, 50, 100, 200, 200, 300, 300, 400, 500, 500])
_PER_PERSON = np.array([0, 0, 9, 9, 9, 18, 18, 36, 36, 235, 434])


def check_limits(low: int, high: int) -> None:
    checked_count("max_occupancy", high, high=_HIGHEST_OCCUPANCY)
    checked_count("min_occupancy", low, low=0, high=high)
    if high - low > _WIDEST_RANGE:
        raise InputError(f"max_occupancy may be at most {_WIDEST_RANGE} above min_occupancy")


def ranks(choices: Integers, day: Integers) -> Integers:
    """Return where each family's day first stands among its choices, or `UNLISTED`."""
    matches = choices == day[:, None]
    return np.where(matches.any(axis=1), matches.argmax(axis=1), UNLISTED)


def occupancies(day: Integers, size: Integers, days: int) -> Integers:
    return np.bincount(day, size, days).astype(np.int64)


def preference_cost(rank: Integers, size: Integers) -> Integers:
    return _PER_FAMILY[rank] + _PER_PERSON[rank] * size


def accounting_cost(people: Integers, next_people: Integers, low: int) -> NDArray[np.float64]:
    """Return ``(N - low) / 400 * N ^ (1/2 + |N - N'| / 50)``; the competition's `low` is 125."""
    return (people - low) / 400 * people ** (0.5 + np.abs(people - next_people) / 50)
