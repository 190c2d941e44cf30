"""An instance: the families, and the tables that every run on them shares."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.common.errors import InputError
from solvers.kernel.state import freeze
from solvers.santa.construction import construct
from solvers.santa.rules import (
    UNLISTED,
    Integers,
    accounting_cost,
    check_limits,
    preference_cost,
)

SWAP_RANKS = 5  # Families swap only among this many of their best choices.
REPEATED = 1_000_000  # above any preference cost


class Instance(NamedTuple):
    days: int
    low: int  # the fewest people allowed on a day
    high: int  # the most
    ids: Integers
    size: Integers
    choices: Integers  # [family, rank] -> day
    preference: Integers  # [size, rank] -> cost
    accounting: NDArray[np.float64]  # [people, people on the next day] -> cost
    partners: Integers  # the families that like both of two days, for each pair of days in turn
    partners_from: Integers  # [earlier day * days + later day] -> where they begin in `partners`
    first_day: Integers  # a feasible day for each family


def build_instance(
    ids: Integers, size: Integers, choices: Integers, days: int, low: int, high: int
) -> Instance:
    """Raises `InputError` if the families cannot be fitted between the limits."""
    check_limits(low, high)
    people = int(size.sum())
    if size.max() > high:
        family = size.argmax()
        raise InputError(f"family {ids[family]} has {size[family]} people; a day holds {high}")
    if not days * low <= people <= days * high:
        raise InputError(
            f"{days} days of {low} to {high} people take {days * low:,} to {days * high:,} people, "
            f"but the families have {people:,}; see the options min_occupancy and max_occupancy"
        )
    preference = preference_cost(np.arange(UNLISTED + 1), np.arange(size.max() + 1)[:, None])
    instance = Instance(
        int(days),
        int(low),
        int(high),
        ids.astype(np.int64),
        size.astype(np.uint16),
        choices.astype(np.uint16, order="C"),
        preference.astype(np.int32),
        _accounting_table(low, high),
        *_partners(choices, days),
        construct(size, choices, days, low, high).astype(np.uint16),
    )
    freeze(instance)
    return instance


def features(instance: Instance) -> dict[str, float]:
    return {"size": len(instance.size), "occupancy": int(instance.size.sum()) / instance.days}


def choice_costs(instance: Instance) -> NDArray[np.int32]:
    """Return [family, rank] -> cost, which is `REPEATED` for a day that it ranks higher too."""
    by_rank = instance.choices.T.copy()
    costs = instance.preference[instance.size, : len(by_rank)].astype(np.int32, order="C")
    for rank in range(1, len(by_rank)):
        costs[(by_rank[:rank] == by_rank[rank]).any(axis=0), rank] = REPEATED
    return costs


@lru_cache(maxsize=4)
def _accounting_table(low: int, high: int) -> NDArray[np.float64]:
    """Too few people cost what the fewest allowed do: a chain passes through such days."""
    people = np.maximum(np.arange(high + 1), low)
    return accounting_cost(people[:, None], people, low)


def _partners(choices: Integers, days: int) -> tuple[Integers, Integers]:
    better, worse = np.triu_indices(min(SWAP_RANKS, choices.shape[1]), 1)
    one, other = choices[:, better], choices[:, worse]
    pairs = (np.minimum(one, other) * days + np.maximum(one, other)).ravel()
    # Narrow keys get numpy's radix sort.
    order = np.argsort(pairs.astype(np.min_scalar_type(days * days)), kind="stable")
    begins = np.cumsum(np.bincount(pairs + 1, minlength=days * days + 1))
    return (order // max(len(better), 1)).astype(np.uint32), begins.astype(np.uint32)
