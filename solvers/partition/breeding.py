"""Many multilevel passes: a population of partitions, recombined while it dwindles to the best."""

import math
from operator import attrgetter

from solvers.partition.effort import short_pass_seconds
from solvers.partition.multilevel import Candidate, Multilevel

_PASS_GROWTH = 0.75  # More time buys passes by this power, and the rest goes to longer passes.
_FOUNDING = 0.25  # the share of the passes that start from scratch
_MOST_FOUNDERS = 64
_score = attrgetter("score")


def breed(passes: Multilevel, seconds: float, *founders: Candidate) -> Candidate:
    """Return the best partition found in about `seconds`. It is no worse than the `founders`."""
    count = max(int((seconds / short_pass_seconds(passes.graph, passes.k)) ** _PASS_GROWTH), 1)
    each = seconds / count
    population = [*founders, passes.run(each)]
    cost = passes.spent  # more than `each` if coarsening is slow, as on an expander
    newcomers = min(math.ceil(_FOUNDING * seconds / cost), _MOST_FOUNDERS)
    population += [passes.run(each) for _ in range(newcomers - 1)]
    size, founded = len(population), passes.spent
    while passes.spent + cost / 2 < seconds:
        left = (seconds - passes.spent) / (seconds - founded)
        population = sorted(population, key=_score)[: max(2, round(size * left))]
        chosen = sorted(passes.random.permutation(len(population))[:2])
        child = passes.run(each, [population[index] for index in chosen])
        for index in chosen:  # A child resembles its parents, so it replaces none but them.
            if child.score <= population[index].score:
                population[index] = child
                break
    return min(population, key=_score)
