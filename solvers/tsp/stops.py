"""The stops that are annealed: the cities, but at most two from any one spot.

Many cities on one spot would fill every neighbour list. So the third and later ones follow the
second. Two are kept because, with rounded lengths, passing a spot twice can be shorter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.kernel.state import freeze
from solvers.tsp.metric import GEO, MATRIX, Metric


class Stops(NamedTuple):
    metric: Metric
    of_city: NDArray[np.int64]  # (cities,), the stop of each city
    inner_length: float  # of the edges within stops


def stops_of(metric: Metric) -> Stops:
    cities = np.arange(len(metric.table))
    if metric.kind == MATRIX:
        return Stops(metric, cities, 0.0)
    by_spot = np.lexsort(metric.table.T)
    spots = metric.table[by_spot]
    follows = np.zeros(len(cities), bool)
    follows[2:] = (spots[2:] == spots[:-2]).all(axis=1)
    leader = np.empty_like(cities)
    leader[by_spot] = by_spot[np.maximum.accumulate(np.where(follows, 0, cities))]
    leads = leader == cities
    inner_length = float(follows.sum()) if metric.kind == GEO else 0.0  # No GEO edge is under 1.
    kept = freeze(Metric(metric.kind, metric.table[leads]))
    return Stops(kept, (np.cumsum(leads) - 1)[leader], inner_length)


def stops_along(stops: Stops, cities: NDArray[np.int64]) -> NDArray[np.uint32]:
    """Turn a tour of the cities into one of the stops."""
    visits = stops.of_city[cities]
    return visits[np.sort(np.unique(visits, return_index=True)[1])].astype(np.uint32)
