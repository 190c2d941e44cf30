"""A tour on the map, or the length of each leg when the cities have no coordinates."""

import math
from typing import Any

import numpy as np

from solvers.problems.drawing import Drawing, Layer
from solvers.tsp.instance import Instance
from solvers.tsp.metric import legs

_MAX_POINTS = 100_000
_MAX_MARKED = 2_000  # More dots than this would hide the tour.


def draw(instance: Instance, solution: Any) -> Drawing:
    order = np.asarray(solution)
    lengths = legs(instance.metric, order)
    caption = f"A tour of {len(order):,} cities, of length {lengths.sum():,.15g}"
    if instance.display is None:
        stops = list(range(1, len(order) + 1))
        shortest = instance.near_length[order, :1].sum(axis=1)  # A lone city has no neighbour.
        layers = [
            Layer("bars", stops, lengths.tolist(), "to the next city"),
            Layer("points", stops, shortest.tolist(), "to the nearest city"),
        ]
        return Drawing(caption, layers, "stop on the tour", "distance")
    stride = math.ceil(len(order) / _MAX_POINTS)
    if stride > 1:
        caption += f", drawn through one city in {stride}"
    x, y = instance.display[np.append(order[::stride], order[0])].T.tolist()
    layers = [Layer("lines", x, y, "tour")]
    if len(order) <= _MAX_MARKED:
        layers.append(Layer("points", x[:-1], y[:-1], "cities"))
    return Drawing(caption, layers)
