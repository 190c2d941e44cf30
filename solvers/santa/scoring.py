"""Scoring and drawing a solution: each family's day, counted from 1, in order of family id."""

import math

import numpy as np

from solvers.common.errors import InfeasibleError
from solvers.problems.drawing import Drawing, Layer
from solvers.santa.instance import Instance
from solvers.santa.rules import Integers, accounting_cost, occupancies, preference_cost, ranks


def evaluate(instance: Instance, solution: Integers) -> float:
    day = _checked_days(instance, solution)
    people = occupancies(day, instance.size, instance.days)
    if len(broken := np.flatnonzero((people < instance.low) | (people > instance.high))):
        others = f"; {len(broken)} days are outside it in all" if len(broken) > 1 else ""
        raise InfeasibleError(
            f"day {broken[0] + 1} has {people[broken[0]]} people, "
            f"outside the range of {instance.low} to {instance.high}{others}"
        )
    return sum(_cost_parts(instance, day, people))


def draw(instance: Instance, solution: Integers) -> Drawing:
    day = _checked_days(instance, solution)
    people = occupancies(day, instance.size, instance.days)
    preference, accounting = _cost_parts(instance, day, people)
    ends, low, high = [0.5, instance.days + 0.5], instance.low, instance.high
    return Drawing(
        f"People on each day. Preference cost {preference:,.0f}, accounting {accounting:,.2f}.",
        [
            Layer("bars", list(range(1, instance.days + 1)), people.tolist(), "people"),
            Layer("guides", [*ends, math.nan, *ends], [low, low, math.nan, high, high], "limits"),
        ],
        x_title="Days before Christmas",
        y_title="People",
    )


def _checked_days(instance: Instance, solution: Integers) -> Integers:
    day = np.asarray(solution)
    if day.shape != instance.ids.shape:
        raise InfeasibleError(f"expected a day for each of {len(instance.ids):,} families")
    if len(wrong := np.flatnonzero(~np.isin(day, np.arange(1, instance.days + 1)))):
        raise InfeasibleError(
            f"family {instance.ids[wrong[0]]} has day {day[wrong[0]]}, "
            f"but days run from 1 to {instance.days}"
        )
    return day.astype(np.int64) - 1


def _cost_parts(instance: Instance, day: Integers, people: Integers) -> tuple[float, float]:
    preference = preference_cost(ranks(instance.choices, day), instance.size)
    accounting = accounting_cost(people, np.append(people[1:], people[-1]), instance.low)
    return float(preference.sum()), math.fsum(accounting)
