"""A start close to the optimum: the best of as many rounds of propagation as the budget allows."""

from contextlib import suppress

import numpy as np

from solvers.common.errors import InputError
from solvers.parameters.settings import RunBudget
from solvers.santa.construction import repair
from solvers.santa.instance import Instance
from solvers.santa.propagation import FORCING_SWEEPS, Propagation
from solvers.santa.rules import Integers, occupancies, preference_cost, ranks
from solvers.santa.scoring import evaluate

_SHORTEST_ROUND, _USUAL_ROUND = 18, 90  # sweeps
_MOST_ROUNDS = 100
_FEW_ASSIGNMENTS = 4096
_NEARLY_FEASIBLE = 50  # families outside the limits
_LARGEST_SHARE = 0.65  # of a time limit that the shortest round may take
_LONGEST = 10.0  # seconds, as a start shows no progress
# Rough costs in seconds. The clock is never read, so that a seed and a budget fix the start.
_TRY, _SWEEP, _FAMILY, _DAY = 3e-7, 6e-5, 4e-7, 8e-6


def seconds_of(budget: RunBudget) -> float:
    return budget.in_seconds(_TRY)


def too_short(instance: Instance, budget: RunBudget) -> bool:
    """Say whether even the shortest round would put the time limit at risk."""
    shortest = _SHORTEST_ROUND * _sweep_seconds(instance)
    return budget.seconds is not None and shortest > _LARGEST_SHARE * budget.seconds


def _sweep_seconds(instance: Instance) -> float:
    width = max(instance.high / 300, 0.7)
    cache_misses = min(1 + len(instance.size) / 50_000, 2)
    return _SWEEP + width * cache_misses * (_FAMILY * len(instance.size) + _DAY * instance.days)


def plan(instance: Instance, seed: int, seconds: float) -> Integers | None:
    """Return each family's day, or None if no round beat the instance's plain assignment."""
    if instance.days ** min(len(instance.size), 64) <= _FEW_ASSIGNMENTS:
        return _best_of_all(instance)
    sweeps = max(int(min(seconds, _LONGEST) / _sweep_seconds(instance)), _SHORTEST_ROUND)
    rounds = min(max(sweeps // _USUAL_ROUND, 1), _MOST_ROUNDS)
    propagation, rng = Propagation(instance), np.random.default_rng(seed)
    best, least = None, evaluate(instance, instance.first_day + 1)
    for left in reversed(range(rounds)):
        day = propagation.round(rng, min(sweeps // rounds, 2 * _USUAL_ROUND) - FORCING_SWEEPS)
        with suppress(InputError):  # The round broke the limits.
            if best is None and not left:
                _repair_if_nearly_feasible(instance, day)
            if (cost := evaluate(instance, day + 1)) < least:
                best, least = day, cost
    return best


def _repair_if_nearly_feasible(instance: Instance, day: Integers) -> None:
    """The repair ignores the cost, and moves one family at a time."""
    size, low, high = instance.size.astype(np.int64), instance.low, instance.high
    people = occupancies(day, size, instance.days)
    if np.abs(people - people.clip(low, high)).sum() <= _NEARLY_FEASIBLE * size.mean():
        repair(day, size, instance.days, low, high, patience=_NEARLY_FEASIBLE)


def _best_of_all(instance: Instance) -> Integers:
    """Try every assignment: propagation relies on there being many families."""
    days, size, low, high = instance.days, instance.size, instance.low, instance.high
    day = np.arange(days ** len(size))[:, None] // days ** np.arange(len(size)) % days
    people = np.zeros((len(day), days), np.int64)
    np.add.at(people, (np.arange(len(day))[:, None], day), size)
    feasible = ((low <= people) & (people <= high)).all(axis=1)
    day, people = day[feasible], people[feasible]
    rank = ranks(np.tile(instance.choices, (len(day), 1)), day.ravel()).reshape(day.shape)
    accounting = instance.accounting[people, np.column_stack([people[:, 1:], people[:, -1]])]
    return day[np.argmin(preference_cost(rank, size).sum(axis=1) + accounting.sum(axis=1))]
