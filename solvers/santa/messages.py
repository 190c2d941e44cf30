"""Min-sum belief propagation between families and days, and along the calendar.

A family bids for each of its choices what that would cost it over its best other choice. A day
solves a knapsack over the bids for every occupancy, adds what that occupancy costs the days before
and after it, and answers each family with a message: the rise in that total if the family comes.
Unlike a price for each person, a message allows for whole families, and for days that are cheapest
at their minimum. See Mezard and Montanari, "Information, Physics, and Computation", ch. 14.
"""

from typing import Any, NamedTuple

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.intrinsics import borrowed
from solvers.santa.min_plus import NEVER, Costs, copy, least_sum, relax
from solvers.santa.rules import Integers

UNIT = 32  # Costs are whole numbers of 1 / UNIT.
MOST_BIDS = 2048  # in one day's knapsack
_LARGEST = 20_000 * UNIT  # message or reinforcement
_CUTOFF = 150 * UNIT  # A choice this much worse than a family's best stays out of the knapsack.
_DAMPING = 0.75  # the share of a message that is new at each sweep


class Network(NamedTuple):
    size: Integers  # [family]
    wishes: Integers  # [wish] -> family, rank; in order of day
    wishes_from: Integers  # [day] -> where they begin in `wishes`
    low: int
    accounting: Costs  # [direction, people - low, people on the next day in that direction - low]
    preference: Costs  # [family, rank]; the last column is for a day that it did not choose
    reinforced: Costs  # the same, after `reinforce`
    message: Costs  # [family, rank]
    calendar: Costs  # [direction, day, people - low] -> the least cost of the days passed
    knapsack: Costs  # [bids, people] -> the least cost; row 0 is that of people who made no bid
    people: Integers  # [day] -> its best occupancy
    rank: Integers  # [family] -> its best choice


@jit(inline=False)
def sweep(owned: Network, direction: int) -> int:
    """Let every day answer its bids: from the first day if `direction` is 0, else from the last.

    Return how many people the days expect who did not choose them.
    """
    width = owned.knapsack.shape[1]
    arrays = np.empty((3, width), np.int32), np.empty((MOST_BIDS, 2), np.int64)
    net, (rows, bids) = borrowed((owned, arrays))
    days, low = len(net.people), net.low
    unlisted = 0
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
        _send_messages(net, day, bids[:taken], rows, least)
        unlisted += _unlisted_people(net, bids[:taken], net.people[day])
        if count < days - 1:
            passed = net.calendar[direction]
            following = passed[day - 1 if direction else day + 1]
            _pass_to_next_day(following, passed[day], own[low:], net.accounting[direction])
    arrays[0][0, 0] = arrays[1][0, 0] = 0  # A borrowed array lives only as long as its owner.
    return unlisted


@jit
def _unlisted_people(net: Network, bids: Integers, people: Any) -> int:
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
        costs, messages = net.reinforced[family], net.message[family]
        best_rank = net.rank[family]
        if rank != best_rank and (
            costs[rank] + messages[rank] > costs[best_rank] + messages[best_rank] + _CUTOFF
        ):
            continue
        elsewhere: Any = NEVER
        for other in range(len(costs)):
            elsewhere = min(elsewhere, NEVER if other == rank else costs[other] + messages[other])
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
def _send_messages(net: Network, day: int, bids: Integers, rows: Costs, least: int) -> None:
    """Set a day's messages. ``rows[0]`` is what each occupancy costs the other days."""
    rest, spare, message_by_size = rows[0], rows[1], rows[2]
    taken = len(bids)
    message_by_size[:] = NEVER
    pending = 0
    for wish in range(net.wishes_from[day], net.wishes_from[day + 1]):
        if pending < taken and bids[pending, 0] == wish:
            pending += 1
            continue
        size = np.int64(net.size[net.wishes[wish, 0]])
        if message_by_size[size] == NEVER:
            message_by_size[size] = least_sum(net.knapsack[taken], rest, size) - least
        _update_message(net, wish, message_by_size[size])
    # Going back, `rest` absorbs the later bids, so each message leaves out the family's own bid.
    for index in range(taken - 1, -1, -1):
        wish, earlier = bids[index, 0], net.knapsack[index]
        size = np.int64(net.size[net.wishes[wish, 0]])
        _update_message(net, wish, least_sum(earlier, rest, size) - least_sum(earlier, rest, 0))
        copy(spare, rest)
        relax(spare, rest[size:], bids[index, 1])
        rest, spare = spare, rest


@jit
def _update_message(net: Network, wish: int, message: int) -> None:
    family, rank = net.wishes[wish, 0], net.wishes[wish, 1]
    change = max(min(message, _LARGEST), -_LARGEST) - net.message[family, rank]
    net.message[family, rank] += int(_DAMPING * change)


@jit
def _pass_to_next_day(following: Costs, passed: Costs, own: Costs, accounting: Costs) -> None:
    least = least_sum(passed, own, 0)
    following[:] = NEVER // 4
    for people in range(len(own)):
        cost = passed[people] + own[people] - least
        if cost < _LARGEST:
            relax(following, accounting[people], cost)


@jit(inline=False)
def reinforce(net: Network, strength: float) -> int:
    """Add `strength` times its gap to the best to each choice. Count the new best choices.

    From a `strength` of 1 these additions grow without limit, which forces a decision (Braunstein
    and Zecchina, 2006).
    """
    preference, costs, message, ranks = net.preference, net.reinforced, net.message, net.rank
    changed = 0
    for family in range(len(costs)):
        best, least = 0, NEVER
        for rank in range(costs.shape[1]):
            if costs[family, rank] + message[family, rank] < least:
                best, least = rank, costs[family, rank] + message[family, rank]
        for rank in range(costs.shape[1]):
            behind = costs[family, rank] + message[family, rank] - least
            costs[family, rank] = preference[family, rank] + int(min(strength * behind, _LARGEST))
        changed += ranks[family] != best
        ranks[family] = best
    return changed
