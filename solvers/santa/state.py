"""The annealing state, and the steps that moves are made of."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.kernel.step import Step
from solvers.santa.instance import Instance
from solvers.santa.rules import UNLISTED, Integers, occupancies, ranks
from solvers.santa.shortlist import Shortlist, build_shortlist

LONGEST_CHAIN = 12
_FULL_WEIGHT_AT = 0.8  # progress
_PREFERENCE, _REPORTED = range(2)


class State(NamedTuple):
    day: Integers  # (families,), from 0
    rank: Integers  # (families,), of each family's day among its choices
    people: Integers  # (days,)
    guests: Integers  # (days, seats), the families of each day
    guest_count: Integers  # (days,)
    seat: Integers  # (families,), each family's column in `guests`
    ledger: NDArray[np.float64]  # (2,), the preference cost, and the start plus all deltas
    scratch_chain: Integers  # (LONGEST_CHAIN, 3): family, new day, old day
    scratch_shift: Integers  # (days,), the people that a chain adds; 0 between tries
    scratch_strain: NDArray[np.float64]  # (days,), the expected cost of that; 0 between tries
    shortlist: Shortlist
    size: Integers  # (families,). From here on, as in `Instance`.
    choices: Integers  # (families, choices)
    preference: Integers  # (family sizes, ranks)
    accounting: NDArray[np.float64]  # (high + 1, high + 1), by people on a day and on the next
    partners: Integers  # families, in order of their pair of days
    partners_from: Integers  # (days * days + 1,), where each pair's partners begin
    low: int
    high: int
    first_weight: float  # of the accounting cost, as moves judge it at the start of a run


def build_state(instance: Instance, day: Integers, first_weight: float, shortlist: int) -> State:
    day, size = day.astype(np.uint16), instance.size
    people = occupancies(day, size, instance.days)
    rank = ranks(instance.choices, day).astype(np.uint8)
    guest_count = np.bincount(day, minlength=instance.days)
    by_day = np.argsort(day, kind="stable")
    seat = np.empty(len(day), np.uint16)
    seat[by_day] = np.arange(len(day)) - (np.cumsum(guest_count) - guest_count)[day[by_day]]
    # While a chain is applied, a day may receive families before it loses any.
    guests = np.zeros((instance.days, instance.high // int(size.min()) + LONGEST_CHAIN), np.uint32)
    guests[day, seat] = np.arange(len(day))
    state = State(
        day,
        rank,
        people,
        guests,
        guest_count.astype(np.uint16),
        seat,
        np.array([instance.preference[size, rank].sum(), 0], float),
        np.zeros((LONGEST_CHAIN, 3), np.uint32),
        np.zeros(instance.days, np.int64),
        np.zeros(instance.days),
        build_shortlist(instance, people, shortlist),
        size,
        instance.choices,
        instance.preference,
        instance.accounting,
        instance.partners,
        instance.partners_from,
        instance.low,
        instance.high,
        first_weight,
    )
    state.ledger[_REPORTED] = cost(state)
    return state


def solution(state: State) -> Integers:
    return state.day.astype(np.int64) + 1


@jit(inline=False)
def cost(state: State) -> float:
    people = np.zeros(len(state.people), np.int64)
    preference = 0
    for family in range(len(state.day)):
        day, size = state.day[family], state.size[family]
        people[day] += size
        preference += state.preference[size, rank_of(state.choices, family, day)]
    return preference + _total_accounting(state.accounting, people)


@jit
def _total_accounting(table: NDArray[np.float64], people: Integers) -> float:
    total = 0.0
    following = np.uint64(people[-1])
    for day in range(len(people) - 1, -1, -1):
        count = np.uint64(people[np.uint64(day)])
        total += table[count, following]
        following = count
    return total


@jit
def accounting_weight(state: State, step: Step) -> float:
    remaining = max(1.0 - step.progress * (1.0 / _FULL_WEIGHT_AT), 0.0)
    return 1.0 - (1.0 - state.first_weight) * remaining


@jit
def rank_of(choices: Integers, family: Any, day: Any) -> int:
    for rank in range(choices.shape[1]):
        if choices[family, rank] == day:
            return rank
    return UNLISTED


@jit
def accounting_near(table: NDArray[np.float64], people: Integers, day: Any) -> float:
    """Return the two accounting terms that depend on `day`. An overfull day counts as full."""
    here, high = np.int64(day), len(table) - 1
    count = np.uint64(min(people[np.uint64(here)], high))
    following = np.uint64(min(people[np.uint64(here + (here < len(people) - 1))], high))
    # Before the first day stands an empty one, whose term is 0.
    previous: Any = min(people[np.uint64(here - 1)], high) if here else 0
    return table[np.uint64(previous), count] + table[count, following]


@jit
def admit(table: NDArray[np.float64], people: Integers, day: Any, count: Any) -> float:
    """Add `count` people to a day, and return the change in accounting cost."""
    before = accounting_near(table, people, day)
    people[day] += count
    return accounting_near(table, people, day) - before


@jit
def place(state: State, family: Any, day: Any) -> None:
    """Move a family whose people have already been counted on its new day."""
    old_day, size = state.day[family], state.size[family]
    state.guest_count[old_day] -= 1
    last = state.guests[old_day, state.guest_count[old_day]]
    state.guests[old_day, state.seat[family]] = last
    state.seat[last] = state.seat[family]
    state.guests[day, state.guest_count[day]] = family
    state.seat[family] = state.guest_count[day]
    state.guest_count[day] += 1
    rank = rank_of(state.choices, family, day)
    change = state.preference[size, rank] - state.preference[size, state.rank[family]]
    state.ledger[_PREFERENCE] += change
    state.day[family], state.rank[family] = day, rank


@jit
def settle(state: State) -> float:
    """Return the true delta of an accepted move.

    One accounting term can pass 10^9, so in a hot run a plain sum of deltas would drift. The ledger
    repeats the loop's sum, and each delta is what takes that sum to a fresh total, so a rounding
    error lasts only until the next accepted move.
    """
    total = state.ledger[_PREFERENCE] + _total_accounting(state.accounting, state.people)
    delta = total - state.ledger[_REPORTED]
    state.ledger[_REPORTED] += delta
    return delta
