"""Each city's two neighbours on the tour, in no order, with the lengths of the edges to them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.tsp.metric import Metric, distance, distances
from solvers.tsp.ring import city_at


class Links(NamedTuple):
    city: NDArray[np.uint32]  # (cities, 2)
    length: NDArray[np.float64]  # (cities, 2)
    scratch_fixed: NDArray[np.bool_]  # (cities, 2), added by this chain, so it may not remove it


def links_of(metric: Metric, order: NDArray[np.uint32]) -> Links:
    linked = np.empty((len(order), 2), np.uint32)
    linked[order] = np.column_stack([np.roll(order, 1), np.roll(order, -1)])
    lengths = distances(metric, np.arange(len(order))[:, None], linked)
    return Links(linked, lengths, np.zeros(linked.shape, np.bool_))


@jit
def relink(state: Any, cities: tuple[Any, ...]) -> None:
    """Bring the links of some cities into line with the array, if the state keeps links."""
    links = state.links
    if len(links.city):
        for city in cities:
            for side in range(2):
                other = city_at(state.order, np.int64(state.place[city]) + 2 * side - 1)
                links.city[city, side] = other
                links.length[city, side] = distance(state.metric, city, other)
