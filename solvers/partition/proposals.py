"""Choosing a vertex to move, the block it goes to, and a vertex to come back in exchange."""

from typing import Any

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below
from solvers.partition.state import State

# Some proposals ignore the boundary, or isolated vertices and whole components could never move.
_ANYWHERE_PERIOD = 32
_LEAST_ANYWHERE = 8


@jit
def anywhere_slots(boundary_size: Any) -> Any:
    """Return the odds of picking from the whole graph, against one for each boundary vertex."""
    return boundary_size // _ANYWHERE_PERIOD + _LEAST_ANYWHERE


@jit
def pick_vertex(state: State, rng: Rng) -> Any:
    """Return a boundary vertex or, more often the shorter the boundary is, any vertex."""
    size = 0 if state.uniform else state.boundary_size[0]
    place = below(rng, size + anywhere_slots(size))
    if place < size:
        return state.boundary[np.uint32(place)]
    return np.uint32(below(rng, len(state.blocks)))


@jit
def pick_target(state: State, rng: Rng, vertex: Any) -> Any:
    """Return another block, next to `vertex` if any is. For k = 1, return the only block."""
    graph, blocks, k = state.graph, state.blocks, len(state.loads)
    home = blocks[vertex]
    if k == 2:
        return np.uint32(1 - home)
    if state.uniform or state.outside[vertex] == 0:
        return np.uint32((home + 1 + below(rng, k - 1)) % k)
    first, stop = np.int64(graph.offsets[vertex]), np.int64(graph.offsets[vertex + 1])
    arc = first + below(rng, stop - first)
    while blocks[graph.heads[np.uint32(arc)]] == home:
        arc = arc + 1 if arc + 1 < stop else first
    return blocks[graph.heads[np.uint32(arc)]]


@jit
def waiting_slot(state: State, home: Any, target: Any) -> Any:
    """Return the slot of `scratch_waiting` for a vertex lately proposed from `home` to `target`.

    This finds a partner on the border of two given blocks at once, with no list for each pair. A
    slot is only a hint: pairs may share it, and its vertex may have moved since.
    """
    pair = np.int64(home) * len(state.loads) + np.int64(target)
    return np.uint32(pair & (len(state.scratch_waiting) - 1))
