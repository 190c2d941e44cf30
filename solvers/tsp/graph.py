"""A sparse, connected graph that holds nearly every edge of a good tour."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.problems.projection import pivot_mds, principal_plane
from solvers.tsp.instance import Instance
from solvers.tsp.metric import MATRIX, Metric
from solvers.tsp.neighbours import embedded

_PIVOTS = 30
_JITTER = 1e-6  # of the map's width. Grids, lines and equal points have no unique triangulation.


class Graph(NamedTuple):
    """The neighbours of city c are ``neighbour[first[c]:first[c + 1]]``."""

    first: NDArray[np.int64]
    neighbour: NDArray[np.uint32]


def sparse_edges(instance: Instance, triangulate: bool) -> NDArray[np.uint32]:
    """Return the edges to near cities, of the greedy tour and, if asked, of a triangulation.

    The triangulation joins clusters, whose cities have all their near cities in the same cluster.
    """
    size, width = instance.near.shape
    starts: list[NDArray[Any]] = [np.repeat(np.arange(size), width), instance.first_tour]
    ends = [instance.near.ravel(), np.roll(instance.first_tour, 1)]
    if triangulate and size > width + 1:
        from scipy.spatial import Delaunay  # Slow to import.

        triangles = Delaunay(_plane_points(instance.stops.metric)).simplices
        starts.append(triangles.ravel())
        ends.append(np.roll(triangles, 1, axis=1).ravel())
    a, b = np.concatenate(starts), np.concatenate(ends)
    codes = np.sort(np.minimum(a, b) * size + np.maximum(a, b))
    codes = codes[np.diff(codes, prepend=-1) > 0]  # np.unique takes many times as long.
    return np.column_stack(np.divmod(codes, size)).astype(np.uint32)


def graph_of(edges: NDArray[np.uint32], size: int, keys: NDArray[np.float64]) -> Graph:
    """List each city's neighbours in order of their edges' keys."""
    ends = edges[np.argsort(keys)]
    by_city = np.argsort(ends.ravel().astype(np.int64) * ends.size + np.arange(ends.size))
    first = np.searchsorted(ends.ravel()[by_city], np.arange(size + 1))
    return Graph(first.astype(np.int64), ends.ravel()[by_city ^ 1])


def _plane_points(metric: Metric) -> NDArray[np.float64]:
    """Return (cities, 2) points for the triangulation."""
    if metric.kind == MATRIX:
        points = pivot_mds(metric.table[:, :: max(len(metric.table) // _PIVOTS, 1)])
    else:
        points = principal_plane(embedded(metric.kind, metric.table))
    jitter = _JITTER * np.random.default_rng(0).random(points.shape)
    return points / (np.ptp(points) or 1.0) + jitter
