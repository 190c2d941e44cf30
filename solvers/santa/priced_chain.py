"""A chain over the shortlist: one change of day, and then the changes that best repair it.

Every family's move shifts the occupancy of two days. At the days' prices, the cost of the chain so
far is its change in preference cost, plus the price of the places that it takes and frees, plus
a strain on each shifted day. That estimate hardly depends on how the chain will end, so most
chains can be given up after a link or two.
"""

import math
from typing import Any

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below, uniform
from solvers.kernel.step import REJECTED, Step, accepts
from solvers.santa.shortlist import EXTRA, FAMILY, HERE, THERE
from solvers.santa.state import LONGEST_CHAIN, State, accounting_weight, admit, place, settle

# All in units of cost.
_REPAIR = 5.0  # what further links are expected to ask for undoing a day's shift
_SLACK = 14.0  # how far past the threshold a chain may be, and still hope to recover
_NOISE = 10.0  # added at random to each candidate, so that chains from one link differ
_WHO, _TO, _FROM = range(3)  # columns of the chain


@jit
def priced_chain(state: State, rng: Rng, step: Step) -> float:
    """Keep the first prefix that is feasible and passes the threshold. It is not symmetric."""
    links, chain = state.shortlist.links, state.scratch_chain
    if not len(links):
        return REJECTED
    link = np.int64(below(rng, len(links)))
    if state.day[np.uint32(links[link, FAMILY])] != links[link, HERE]:
        return REJECTED
    weight = accounting_weight(state, step)
    forward, change, estimate, length, kept = True, 0, 0.0, 0, False
    while link >= 0:
        family, source, target, extra = _follow(links, link, forward)
        chain[length, _WHO], chain[length, _TO], chain[length, _FROM] = family, target, source
        length += 1
        size = np.int64(state.size[family])
        change += extra
        estimate += extra + _shift(state, source, -size, weight)
        estimate += _shift(state, target, size, weight)
        kept = accepts(step, estimate - 1.0) and _keep(state, step, length, change, weight)
        if kept or length == LONGEST_CHAIN or not accepts(step, estimate - _SLACK):
            break
        day = _most_strained(state, length)
        forward = state.scratch_shift[day] > 0
        link = _best_repair(state, rng, day, forward, length, weight)
    for index in range(length):
        for day in (chain[index, _TO], chain[index, _FROM]):
            state.scratch_shift[day] = state.scratch_strain[day] = 0
    return settle(state) if kept else REJECTED


@jit
def _follow(links: Any, link: Any, forward: bool) -> tuple[Any, Any, Any, Any]:
    """Return a link's family, the days that it leaves and joins, and what that costs it."""
    at = np.uint64(link)
    family, extra = np.uint32(links[at, FAMILY]), np.int64(links[at, EXTRA])
    here, there = np.uint32(links[at, HERE]), np.uint32(links[at, THERE])
    return (family, here, there, extra) if forward else (family, there, here, -extra)


@jit
def _strain(state: State, day: Any, shift: Any, weight: float) -> float:
    """Return what a shift costs beyond the day's price: left as it is, or repaired if cheaper."""
    table, people = state.accounting, state.people
    if not state.low <= people[day] + shift <= state.high:
        return _REPAIR
    now, then = np.uint64(people[day]), np.uint64(people[day] + shift)
    previous = np.uint64(people[np.uint64(day - 1)] if day else 0)
    following = np.uint64(people[np.uint64(day + (day < len(people) - 1))])
    rise = table[previous, then] + table[then, following]
    rise -= table[previous, now] + table[now, following]
    return min(weight * rise - shift * state.shortlist.price[day], _REPAIR)


@jit
def _shift(state: State, day: Any, count: Any, weight: float) -> float:
    """Note `count` more people on a day, and return the change in the estimate."""
    before = state.scratch_strain[day]
    state.scratch_shift[day] += count
    state.scratch_strain[day] = _strain(state, day, state.scratch_shift[day], weight)
    return count * state.shortlist.price[day] + state.scratch_strain[day] - before


@jit
def _most_strained(state: State, length: int) -> Any:
    chain = state.scratch_chain
    worst, most = chain[length - 1, _FROM], -math.inf
    for index in range(length):
        for day in (chain[index, _TO], chain[index, _FROM]):
            if state.scratch_shift[day] and state.scratch_strain[day] > most:
                worst, most = day, state.scratch_strain[day]
    return worst


@jit
def _best_repair(
    state: State, rng: Rng, day: Any, forward: bool, length: int, weight: float
) -> Any:
    """Return the best link by which a family leaves `day`, or else joins it; or -1."""
    price, links, begins = state.shortlist
    shift, strain = state.scratch_shift, state.scratch_strain
    best, least = -1, math.inf
    for link in range(begins[day], begins[day + 1]):
        family, source, target, extra = _follow(links, link, forward)
        if state.day[family] != source:
            continue
        size = np.int64(state.size[family])
        score = extra + size * (price[target] - price[source]) - strain[source] - strain[target]
        if score + strain[day] > least:
            continue
        score += _strain(state, source, shift[source] - size, weight) + strain[day]
        score += _strain(state, target, shift[target] + size, weight) + _NOISE * uniform(rng)
        if score < least and not _has_moved(state, family, length):
            best, least = link, score
    return best


@jit
def _has_moved(state: State, family: Any, length: int) -> bool:
    moved = False
    for index in range(length):
        moved |= state.scratch_chain[index, _WHO] == family
    return moved


@jit
def _keep(state: State, step: Step, length: int, change: int, weight: float) -> bool:
    """Make the chain's moves if they keep the limits, and their exact cost is accepted."""
    chain, people = state.scratch_chain, state.people
    for index in range(length):
        for day in (chain[index, _TO], chain[index, _FROM]):
            if not state.low <= people[day] + state.scratch_shift[day] <= state.high:
                return False
    accounting = 0.0
    for index in range(length):
        size = np.int64(state.size[chain[index, _WHO]])
        accounting += admit(state.accounting, people, chain[index, _TO], size)
        accounting += admit(state.accounting, people, chain[index, _FROM], -size)
    kept = accepts(step, change + weight * accounting)
    for index in range(length):
        if kept:
            place(state, chain[index, _WHO], chain[index, _TO])
        else:
            size = np.int64(state.size[chain[index, _WHO]])
            people[chain[index, _TO]] -= size
            people[chain[index, _FROM]] += size
    return kept
