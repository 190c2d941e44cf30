"""Min-sum belief propagation between families and days, and along the calendar.

A family bids for each of its choices what that would cost it over its best other choice. A day
solves a knapsack over the bids for every occupancy, adds what that occupancy costs the days before
and after it, and answers each family with a toll: the rise in that total if the family comes.
Unlike a price for each person, a toll knows that families come whole and that a day may do better
to drop to its minimum. See Mezard and Montanari, "Information, Physics, and Computation", ch. 14.
"""

from typing import Any, NamedTuple

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.intrinsics import borrowed
from solvers.santa.min_plus import NEVER, Costs, copy, least_sum, relax
from solvers.santa.rules import Integers

UNIT = 32  # Costs are whole numbers of 1 / UNIT.
MOST_BIDS = 2048  # in one day's knapsack
_LARGEST = 20_000 * UNIT  # toll or handicap
_HOPELESS = 150 * UNIT  # A choice this much worse than a family's best stays out of the knapsack.
_DAMPING = 0.75  # the share of a toll that is new at each sweep


class Network(NamedTuple):
    size: Integers
    wishes: Integers  # family and rank, for each day in turn
    wishes_from: Integers  # [day] -> where they begin in `wishes`
    low: int
    accounting: Costs  # [direction, people - low, people on the next day in that direction - low]
    preference: Costs  # [family, rank]; the last column is for a day that it did not choose
    handicapped: Costs  # the same, after `reinforce`
    toll: Costs  # [family, rank]
    calendar: Costs  # [direction, day, people - low] -> the least cost of the days passed
    knapsack: Costs  # [bids, people] -> the least cost; row 0 is that of people who made no bid
    people: Integers  # each day's best occupancy
    rank: Integers  # each family's best choice


@jit(inline=False)
def sweep(owned: Network, direction: int) -> int:
    """Let every day answer its bids: from the first day if `direction` is 0, else from the last.

    Return how many people the days count on who did not choose them.
    """
    width = owned.knapsack.shape[1]
    arrays = np.empty((3, width), np.int32), np.empty((MOST_BIDS, 2), np.int64)
    net, (rows, bids) = borrowed((owned, arrays))
    days, low = len(net.people), net.low
    strangers = 0
    for count in range(days):
        day = days - 1 - count if direction else count
        taken = _take_bids(net, day, bids)
        own, rest = net.knapsack[taken], rows[0]
        least = 2 * NEVER
        for people in range(width):
            rest[people] = NEVER
            if people >= low:
                rest[people] = (
                    net.calendar[0, day, people - low] + net.calendar[1, day, people - low]
                )
                if rest[people] + own[people] < least:
                    least, net.people[day] = rest[people] + own[people], people
        _answer(net, day, bids[:taken], rows, least)
        strangers += _strangers(net, bids[:taken], net.people[day])
        if count < days - 1:
            passed = net.calendar[direction]
            following = passed[day - 1 if direction else day + 1]
            _pass_on(following, passed[day], own[low:], net.accounting[direction])
    arrays[0][0, 0] = arrays[1][0, 0] = 0  # A borrowed array lives only as long as its owner.
    return strangers


@jit
def _strangers(net: Network, bids: Integers, people: Any) -> int:
    """Return how many of a day's `people` are left when its winning bids are taken away."""
    for index in range(len(bids) - 1, -1, -1):
        if net.knapsack[index + 1, people] < net.knapsack[index, people]:
            people -= np.int64(net.size[net.wishes[bids[index, 0], 0]])
    return people


@jit
def _take_bids(net: Network, day: int, bids: Integers) -> int:
    """Fill the knapsack table and `bids` with (wish, bid). Return their number."""
    taken = 0
    for wish in range(net.wishes_from[day], net.wishes_from[day + 1]):
        family, rank = net.wishes[wish, 0], net.wishes[wish, 1]
        costs, tolls = net.handicapped[family], net.toll[family]
        favourite = net.rank[family]
        if rank != favourite and (
            costs[rank] + tolls[rank] > costs[favourite] + tolls[favourite] + _HOPELESS
        ):
            continue
        elsewhere: Any = NEVER
        for other in range(len(costs)):
            elsewhere = min(elsewhere, NEVER if other == rank else costs[other] + tolls[other])
        bid = costs[rank] - elsewhere
        before, after = net.knapsack[taken], net.knapsack[taken + 1]
        copy(after, before)
        relax(after[net.size[family] :], before, bid)
        bids[taken, 0], bids[taken, 1] = wish, bid
        taken += 1
        if taken == MOST_BIDS:
            break
    return taken


@jit
def _answer(net: Network, day: int, bids: Integers, rows: Costs, least: int) -> None:
    """Set a day's tolls. ``rows[0]`` is what each occupancy costs the other days."""
    rest, spare, toll_by_size = rows[0], rows[1], rows[2]
    taken = len(bids)
    toll_by_size[:] = NEVER
    pending = 0
    for wish in range(net.wishes_from[day], net.wishes_from[day + 1]):
        if pending < taken and bids[pending, 0] == wish:
            pending += 1
            continue
        size = np.int64(net.size[net.wishes[wish, 0]])
        if toll_by_size[size] == NEVER:
            toll_by_size[size] = least_sum(net.knapsack[taken], rest, size) - least
        _charge(net, wish, toll_by_size[size])
    # Going back, `rest` absorbs the later bids, so each toll leaves out the family's own bid.
    for index in range(taken - 1, -1, -1):
        wish, earlier = bids[index, 0], net.knapsack[index]
        size = np.int64(net.size[net.wishes[wish, 0]])
        _charge(net, wish, least_sum(earlier, rest, size) - least_sum(earlier, rest, 0))
        copy(spare, rest)
        relax(spare, rest[size:], bids[index, 1])
        rest, spare = spare, rest


@jit
def _charge(net: Network, wish: int, toll: int) -> None:
    family, rank = net.wishes[wish, 0], net.wishes[wish, 1]
    change = max(min(toll, _LARGEST), -_LARGEST) - net.toll[family, rank]
    net.toll[family, rank] += int(_DAMPING * change)


@jit
def _pass_on(following: Costs, passed: Costs, own: Costs, accounting: Costs) -> None:
    least = least_sum(passed, own, 0)
    following[:] = NEVER // 4
    for people in range(len(own)):
        cost = passed[people] + own[people] - least
        if cost < _LARGEST:
            relax(following, accounting[people], cost)


@jit(inline=False)
def reinforce(net: Network, strength: float) -> int:
    """Handicap each choice by how far it trails the family's best. Return how many changed theirs.

    From a `strength` of 1 the handicaps grow without end, which forces a decision (Braunstein and
    Zecchina, 2006).
    """
    preference, costs, toll, ranks = net.preference, net.handicapped, net.toll, net.rank
    changed = 0
    for family in range(len(costs)):
        best, least = 0, NEVER
        for rank in range(costs.shape[1]):
            if costs[family, rank] + toll[family, rank] < least:
                best, least = rank, costs[family, rank] + toll[family, rank]
        for rank in range(costs.shape[1]):
            behind = costs[family, rank] + toll[family, rank] - least
            costs[family, rank] = preference[family, rank] + int(min(strength * behind, _LARGEST))
        changed += ranks[family] != best
        ranks[family] = best
    return changed
