"""An undirected graph in compressed rows, with the same array types whatever its source."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.common.errors import file_error

MAX_VERTICES = 20_000_000
MAX_EDGES = 100_000_000
MAX_WEIGHT = 2**31 - 1

Integers = NDArray[np.integer[Any]]


class Graph(NamedTuple):
    """Each edge is two arcs. Indices are unsigned, so numba does not test for negative ones."""

    offsets: NDArray[np.uint32]  # (vertices + 1,), the arcs of v are offsets[v]:offsets[v + 1]
    heads: NDArray[np.uint32]  # (arcs,)
    arc_weights: NDArray[np.int32]  # (arcs,)
    vertex_weights: NDArray[np.int64]  # (vertices,)
    strength: NDArray[np.int64]  # (vertices,), the weight of all edges at each vertex

    @property
    def size(self) -> int:
        return len(self.vertex_weights)

    def tails(self) -> Integers:
        return np.repeat(np.arange(self.size), np.diff(self.offsets))

    def typical_strength(self) -> float:
        """Return the weight of an average vertex's edges, leaving out isolated vertices."""
        return int(self.strength.sum()) / max(int(np.count_nonzero(self.strength)), 1) or 1.0


def from_arcs(
    tails: Integers, heads: Integers, arc_weights: Integers, vertex_weights: Integers
) -> Graph:
    """Build a graph from arcs that are sorted by tail and hold both directions of each edge."""
    size = len(vertex_weights)
    return Graph(
        offsets=np.append(0, np.bincount(tails, minlength=size).cumsum()).astype(np.uint32),
        heads=heads.astype(np.uint32),
        arc_weights=arc_weights.astype(np.int32),
        vertex_weights=vertex_weights.astype(np.int64),
        strength=np.bincount(tails, arc_weights, size).astype(np.int64),
    )


def from_pairs(size: int, first: Integers, second: Integers) -> Graph:
    """Build an unweighted graph, ignoring loops, repeats and the direction of each pair."""
    one, other = (ends[first != second].astype(np.int64) for ends in (first, second))
    keys = np.sort(np.concatenate([one * size + other, other * size + one]))
    tails, heads = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    return from_arcs(tails, heads, np.ones(len(heads), np.int32), np.ones(size, np.int64))


def check_header(path: Path, line: int, vertices: int, edges: int) -> None:
    for name, count, low, high in (
        ("vertices", vertices, 1, MAX_VERTICES),
        ("edges", edges, 0, MAX_EDGES),
    ):
        if not low <= count <= high:
            cause = f"the header gives {count:,} {name}; the limits are {low} to {high:,}"
            raise file_error(path, line, cause)
