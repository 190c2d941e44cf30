"""The moves. All keep every day within its limits.

They judge ``preference + weight * accounting``, with a weight that rises to 1 over the run, because
the full accounting cost freezes the occupancies long before the families have settled. They return
the true delta.
"""

from typing import Any

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below, bits
from solvers.kernel.step import REJECTED, Step, accepts
from solvers.santa.instance import SWAP_RANKS
from solvers.santa.rules import UNLISTED
from solvers.santa.state import (
    State,
    accounting_near,
    accounting_weight,
    admit,
    place,
    rank_of,
    settle,
)

# A new rank is the old one XOR a mask. That is its own inverse, so the proposal is symmetric, and
# small masks keep a family among its best choices, where nearly all good moves are.
_MASKS = np.array([1] * 26 + [2] * 14 + [3] * 12 + [4, 5, 6, 7] + [*range(8, 16)], np.uint8)
_ANY_DAY_ODDS = 32
_LONGEST = 6  # links of a chain
_CANDIDATES = 4  # families looked at for each link of a chain
_IMBALANCE_PRICE = 12  # the cost that a chain expects of each person by which it changes a day
_CHAIN_SLACK = 60  # how far past the threshold a chain may be, and still hope to recover


@jit
def _other_rank(rng: Rng, rank: Any) -> Any:
    return np.uint8(rank ^ _MASKS[bits(rng) >> np.uint64(58)])


@jit
def _preference_change(state: State, family: Any, rank: Any) -> int:
    size = state.size[family]
    return state.preference[size, rank] - state.preference[size, state.rank[family]]


@jit
def _transfer(state: State, step: Step, source: Any, target: Any, count: Any, change: int) -> bool:
    """Shift `count` people between days, if that and a preference `change` are accepted."""
    table, people, weight = state.accounting, state.people, accounting_weight(state, step)
    left, joined = people[source] - count, people[target] + count
    if min(left, joined) < state.low or max(left, joined) > state.high:
        return False
    at_stake = accounting_near(table, people, source) + accounting_near(table, people, target)
    if not accepts(step, change - weight * at_stake):
        return False
    accounting = admit(table, people, source, -count) + admit(table, people, target, count)
    if accepts(step, change + weight * accounting):
        return True
    people[source] += count
    people[target] -= count
    return False


@jit
def reassign(state: State, rng: Rng, step: Step) -> float:
    """Move one family to another of its choices or, now and then, to any day."""
    family = np.uint32(below(rng, len(state.day)))
    if below(rng, _ANY_DAY_ODDS):
        rank = _other_rank(rng, state.rank[family])
        if max(rank, state.rank[family]) >= state.choices.shape[1]:
            return REJECTED
        day = state.choices[family, rank]
    else:
        day = np.uint16(below(rng, len(state.people)))
        rank = np.uint8(rank_of(state.choices, family, day))
    change = _preference_change(state, family, rank)
    home = state.day[family]
    if day == home or not _transfer(state, step, home, day, np.int64(state.size[family]), change):
        return REJECTED
    place(state, family, day)
    return settle(state)


@jit
def swap(state: State, rng: Rng, step: Step) -> float:
    """Exchange the days of two families that both rank both days highly.

    The partner comes from a fixed list for the pair of days, which keeps the proposal symmetric.
    """
    family = np.uint32(below(rng, len(state.day)))
    rank = _other_rank(rng, state.rank[family])
    if max(rank, state.rank[family]) >= min(SWAP_RANKS, state.choices.shape[1]):
        return REJECTED
    home, day = state.day[family], state.choices[family, rank]
    pair = np.int64(min(home, day)) * len(state.people) + np.int64(max(home, day))
    first, stop = state.partners_from[pair], state.partners_from[pair + 1]
    partner = state.partners[np.int64(first) + below(rng, stop - first)]
    if state.day[partner] != day or day == home:
        return REJECTED
    partner_rank = rank_of(state.choices, partner, home)
    change = _preference_change(state, family, rank)
    change += _preference_change(state, partner, partner_rank)
    count = np.int64(state.size[family]) - np.int64(state.size[partner])
    if not _transfer(state, step, home, day, count, change):
        return REJECTED
    place(state, family, day)
    place(state, partner, home)
    return settle(state)


@jit
def ejection_chain(state: State, rng: Rng, step: Step) -> float:
    """Move a family, which pushes one of about its size out of its new day, and so on.

    Only the first and last days change much, and not even those if the chain closes. The first
    prefix that is feasible and passes the threshold is kept. The proposal is not symmetric.
    """
    table, people, chain = state.accounting, state.people, state.scratch_chain
    family = np.uint32(below(rng, len(state.day)))
    for _ in range(_CANDIDATES):  # A family on its first choice has nothing to gain.
        if state.rank[family]:
            break
        family = np.uint32(below(rng, len(state.day)))
    rank = _next_rank(state, rng, family)
    origin = state.day[family]
    weight, change, accounting, length = accounting_weight(state, step), 0, 0.0, 0
    slack = _CHAIN_SLACK + weight * accounting_near(table, people, origin)
    while rank != UNLISTED:
        home, day = state.day[family], state.choices[family, rank]
        size = np.int64(state.size[family])
        change += _preference_change(state, family, rank)
        if day == home or not accepts(step, change - slack):
            break
        chain[length, 0], chain[length, 1] = family, day
        length += 1
        accounting += admit(table, people, home, -size) + admit(table, people, day, size)
        if accepts(step, change + weight * accounting) and _within_limits(state, origin, length):
            for link in range(length):
                place(state, chain[link, 0], chain[link, 1])
            return settle(state)
        if length == _LONGEST:
            break
        family, rank = _eject(state, rng, day, size, origin, length)
    for link in range(length):
        family = chain[link, 0]
        people[state.day[family]] += np.int64(state.size[family])
        people[chain[link, 1]] -= np.int64(state.size[family])
    return REJECTED


@jit
def _next_rank(state: State, rng: Rng, family: Any) -> Any:
    """Return another rank for a family, or `UNLISTED` for none."""
    width = state.choices.shape[1]
    if state.rank[family] > 3:
        return np.uint8(below(rng, width))
    rank = _other_rank(rng, state.rank[family])
    return rank if rank < width else np.uint8(UNLISTED)


@jit
def _eject(
    state: State, rng: Rng, day: Any, arrived: Any, origin: Any, length: int
) -> tuple[Any, Any]:
    """Return the most promising of a few families to leave `day`, and the rank that it goes to."""
    chosen, chosen_rank, least = np.uint32(0), np.uint8(UNLISTED), np.inf
    for _ in range(_CANDIDATES if state.guest_count[day] else 0):
        family = state.guests[day, np.uint64(below(rng, state.guest_count[day]))]
        rank = _next_rank(state, rng, family)
        size = np.int64(state.size[family])
        price: Any = _preference_change(state, family, rank) + _IMBALANCE_PRICE * abs(
            size - arrived
        )
        if price < least:
            chosen, chosen_rank, least = family, rank, price
    for link in range(length):
        if state.scratch_chain[link, 0] == chosen:
            chosen_rank = np.uint8(UNLISTED)
    return chosen, chosen_rank


@jit
def _within_limits(state: State, origin: Any, length: int) -> bool:
    within = state.low <= state.people[origin] <= state.high
    for link in range(length):
        within &= state.low <= state.people[state.scratch_chain[link, 1]] <= state.high
    return within
