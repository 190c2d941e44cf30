"""A price for each day, and the few changes of day that are cheap at those prices."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.kernel.state import freeze
from solvers.parameters.settings import checked_count
from solvers.santa.instance import REPEATED, Instance, choice_costs
from solvers.santa.rules import Integers

# The softmax temperature of the families' choices, at each step of the search for prices.
_SMOOTHINGS = np.append(np.geomspace(60, 4, 20), [4.0] * 10)
_NEGLIGIBLE = 8  # such temperatures above a family's best choice
_LONGEST = 100
FAMILY, HERE, THERE, EXTRA = range(4)


class Shortlist(NamedTuple):
    price: NDArray[np.float64]  # [day] -> the preference cost that one more place would save
    # A family and two of its days, with the extra preference cost of THERE over HERE. Each link
    # is listed from both ends, in order of HERE.
    links: Integers  # (links, 4)
    links_from: Integers  # [day] -> where its links begin


def build_shortlist(instance: Instance, people: Integers, per_day: int) -> Shortlist:
    """List about `per_day` alternatives for each day, for occupancies near `people`."""
    price = np.zeros(instance.days)
    links: Integers = np.zeros((0, 4), np.int32)
    if checked_count("shortlist", per_day, low=0, high=_LONGEST):
        costs = choice_costs(instance)
        _find_prices(price, costs, instance.size, instance.choices, people)
        price += _level(instance, people, price)
        links = _links(instance, costs, price, per_day * instance.days)
    begins = np.searchsorted(links[:, HERE], np.arange(instance.days + 1))
    return freeze(Shortlist(price, links, begins))


@jit(inline=False)
def _find_prices(
    price: NDArray[np.float64], costs: Integers, size: Integers, choices: Integers, people: Integers
) -> None:
    """Take Newton steps towards the prices at which families that choose softly make `people`."""
    demand, slope, odds = np.empty(len(price)), np.empty(len(price)), np.empty(choices.shape[1])
    for smoothing in _SMOOTHINGS:
        demand[:] = slope[:] = 0.0
        for family in range(len(size)):
            count, least, total = float(size[family]), math.inf, 0.0
            for rank in range(len(odds)):
                odds[rank] = (
                    costs[family, rank] + count * price[choices[family, rank]]
                ) / smoothing
                least = min(least, odds[rank])
            for rank in range(len(odds)):
                odds[rank] = math.exp(least - odds[rank]) if odds[rank] < least + _NEGLIGIBLE else 0
                total += odds[rank]
            for rank in range(len(odds)):
                if odds[rank]:
                    chance = odds[rank] / total
                    demand[choices[family, rank]] += count * chance
                    slope[choices[family, rank]] += count * count * chance * (1 - chance)
        for day in range(len(price)):
            change = 0.8 * (demand[day] - people[day]) / (slope[day] + 1)
            price[day] += smoothing * max(min(change, 0.5), -0.5)


def _level(instance: Instance, people: Integers, price: NDArray[np.float64]) -> float:
    """Return what to add to all prices, so that off the limits they match the accounting slope."""
    table = instance.accounting
    free = np.flatnonzero((people > instance.low) & (people < instance.high))
    if not len(free):
        return 0.0
    before, after = np.append(0, people)[free], np.append(people, people[-1])[free + 1]
    more, fewer = (table[before, n] + table[n, after] for n in (people[free] + 1, people[free] - 1))
    return float(np.median((more - fewer) / 2 - price[free]))


def _links(instance: Instance, costs: Integers, price: NDArray[np.float64], count: int) -> Integers:
    choices = instance.choices
    reduced = costs + instance.size[:, None] * price[choices]
    reduced -= reduced.min(axis=1, keepdims=True)
    kept = min(len(choices) + count, reduced.size)
    cheap = np.zeros(reduced.shape, bool)
    cheap.flat[np.argpartition(reduced.ravel(), kept - 1)[:kept]] = True
    cheap &= costs != REPEATED
    undecided = np.flatnonzero(cheap.sum(axis=1) > 1)
    row, here, there = np.nonzero(cheap[undecided, :, None] & cheap[undecided, None, :])
    family = undecided[row]
    extra = costs[family, there] - costs[family, here]
    links = np.column_stack([family, choices[family, here], choices[family, there], extra])
    links = links[here != there]
    return links[np.argsort(links[:, HERE], kind="stable")].astype(np.int32)
