"""An evolutionary search: multilevel passes recombine partitions, while the population shrinks."""

import math
from operator import attrgetter

from solvers.partition.multilevel import Candidate, Multilevel
from solvers.partition.time_estimates import short_pass_seconds

_PASS_GROWTH = 0.75  # The number of passes grows as the time to this power.
_INITIAL_SHARE = 0.25  # of the passes, which have no parents
_LARGEST_POPULATION = 64
_score = attrgetter("score")


def evolve(passes: Multilevel, seconds: float, *initial: Candidate) -> Candidate:
    """Return the best partition found in about `seconds`. It is no worse than any `initial`."""
    count = max(int((seconds / short_pass_seconds(passes.graph, passes.k)) ** _PASS_GROWTH), 1)
    each = seconds / count
    population = [*initial, passes.run(each)]
    cost = passes.spent  # more than `each` if coarsening is slow, as on an expander
    new_members = min(math.ceil(_INITIAL_SHARE * seconds / cost), _LARGEST_POPULATION)
    population += [passes.run(each) for _ in range(new_members - 1)]
    size, began = len(population), passes.spent
    while passes.spent + cost / 2 < seconds:
        left = (seconds - passes.spent) / (seconds - began)
        population = sorted(population, key=_score)[: max(2, round(size * left))]
        chosen = sorted(passes.random.permutation(len(population))[:2])
        child = passes.run(each, [population[index] for index in chosen])
        for index in chosen:  # A child resembles its parents, so it replaces only a parent.
            if child.score <= population[index].score:
                population[index] = child
                break
    return min(population, key=_score)
