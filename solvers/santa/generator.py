"""Random instances with the sizes and wishes of the competition's families."""

import numpy as np
from numpy.typing import NDArray

from solvers.parameters.settings import checked_count
from solvers.santa.instance import Instance, build_instance
from solvers.santa.rules import MAX_CHOICES, MAX_DAYS, MAX_OCCUPANCY, MIN_OCCUPANCY, check_limits

DAYS = 30
_SIZES = np.arange(2, 9)
_SIZE_SHARES = np.array([0.14, 0.20, 0.29, 0.18, 0.10, 0.06, 0.03])
_FULLNESS = 0.485  # where the mean occupancy lies between the limits: 50 families a day


def generate(
    seed: int,
    days: int = DAYS,
    min_occupancy: int = MIN_OCCUPANCY,
    max_occupancy: int = MAX_OCCUPANCY,
) -> Instance:
    checked_count("days", days, high=MAX_DAYS)
    check_limits(min_occupancy, max_occupancy)
    rng = np.random.default_rng(seed)
    people = days * (min_occupancy + _FULLNESS * (max_occupancy - min_occupancy))
    size = rng.choice(_SIZES, int(people) // 2 + 1, p=_SIZE_SHARES)
    size = size[: max(np.searchsorted(np.cumsum(size), people, side="right"), 1)]
    # Sorting exponential waiting times draws days without replacement, by popularity.
    waits = rng.standard_exponential((len(size), days), np.float32) / _popularity(days)
    choices = np.argsort(waits, axis=1)[:, :MAX_CHOICES]
    return build_instance(np.arange(len(size)), size, choices, days, min_occupancy, max_occupancy)


def _popularity(days: int) -> NDArray[np.float32]:
    """Days count back from Christmas Eve, a Tuesday. Weekdays fade faster than weekends."""
    day = np.arange(days)
    period = np.searchsorted([0.29, 0.6], day / days, side="right")
    friday_to_sunday = np.isin(day % 7, (2, 3, 4))
    popularity = np.where(
        friday_to_sunday, np.array([9.0, 8.0, 6.7])[period], np.array([4.1, 2.8, 1.4])[period]
    )
    popularity[0] = 30.0
    return popularity.astype(np.float32)
