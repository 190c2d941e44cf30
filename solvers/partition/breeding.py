"""Many multilevel passes: a population of partitions, recombined while it dwindles to the best."""

import math
from operator import attrgetter

from solvers.partition.effort import pass_seconds, try_seconds
from solvers.partition.multilevel import Candidate, Multilevel

_LEAST_SWEEPS = 30  # of the boundary, in a pass that is worth repeating
_PASS_GROWTH = 0.75  # More time buys passes by this power, and the rest goes to longer passes.
_FOUNDING = 0.25  # the share of the passes that start from scratch
_MOST_FOUNDERS = 64
_score = attrgetter("score")


def breed(passes: Multilevel, seconds: float, *founders: Candidate) -> Candidate:
    """Return the best partition found in about `seconds`. It is no worse than the `founders`."""
    graph, population = passes.graph, list(founders)
    overhead = pass_seconds(graph)
    boundary = min(graph.size, 4 * math.sqrt(graph.size * passes.k))  # as on a flat mesh
    cheapest = overhead + _LEAST_SWEEPS * boundary * try_seconds(graph)
    count = max(int((seconds / cheapest) ** _PASS_GROWTH), 1)
    each = max(seconds / count - overhead, overhead / 2)

    for _ in range(min(math.ceil(count * _FOUNDING), _MOST_FOUNDERS)):
        population.append(passes.run(each))
    size, founded = len(population), passes.spent
    cost = founded / (size - len(founders))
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
