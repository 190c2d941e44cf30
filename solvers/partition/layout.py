"""Quick coordinates for a graph that has none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.partition.graph import Graph
from solvers.problems.projection import pivot_mds

_PIVOTS = 12
_COMPONENTS_LAID_OUT = 24
_GAP = 0.04


def layout(graph: Graph) -> NDArray[np.float64]:
    """Lay out the largest components, each in a square by its size. The rest share a grid."""
    from scipy.sparse import csgraph, csr_array  # Slow to import, and not always needed.

    arcs = (np.ones(len(graph.heads)), graph.heads.astype(np.int32), graph.offsets.astype(np.int32))
    matrix = csr_array(arcs, shape=(graph.size, graph.size))
    labels = csgraph.connected_components(matrix, directed=False)[1]
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes, kind="stable")[:_COMPONENTS_LAID_OUT]
    largest = largest[sizes[largest] > 2]
    groups = [np.flatnonzero(labels == label) for label in largest]
    shapes = [pivot_mds(_pivot_distances(matrix[members][:, members])) for members in groups]
    rest = np.flatnonzero(~np.isin(labels, largest))
    if len(rest):
        groups.append(rest[np.argsort(labels[rest], kind="stable")])
        cells = np.divmod(np.arange(len(rest)), np.ceil(np.sqrt(len(rest))))
        shapes.append(np.column_stack(cells))

    points = np.empty((graph.size, 2))
    left = top = row_height = 0.0
    for members, shape in zip(groups, shapes, strict=True):
        shape = shape - shape.min(axis=0)
        shape *= np.sqrt(len(members) / graph.size) / (shape.max() or 1.0)
        width, height = shape.max(axis=0) + _GAP
        if left + width > 1.5:
            left, top, row_height = 0.0, top - row_height, 0.0
        points[members] = shape * (1, -1) + (left, top)
        left, row_height = left + width, max(row_height, height)
    return points


def _pivot_distances(matrix: Any) -> NDArray[np.float64]:
    """Return the distances in a connected graph from a few vertices that are far apart."""
    from scipy.sparse.csgraph import dijkstra

    nearest = np.full(matrix.shape[0], np.inf)
    columns = []
    for _ in range(min(_PIVOTS, len(nearest))):
        columns.append(dijkstra(matrix, indices=int(nearest.argmax())))
        nearest = np.minimum(nearest, columns[-1])
    # Jitter separates the vertices that are equally far from every pivot.
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, (len(nearest), len(columns)))
    return np.column_stack(columns) + jitter
