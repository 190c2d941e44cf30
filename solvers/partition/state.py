"""A partition under annealing, and the one operation that changes it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.compiler import jit
from solvers.errors import InputError, unknown
from solvers.partition.graph import Graph, Integers
from solvers.partition.initial import initial_blocks
from solvers.partition.instance import Instance, block_loads
from solvers.state import freeze

PROPOSALS = ("boundary", "uniform")
MAX_CLUSTER = 256


class State(NamedTuple):
    blocks: NDArray[np.uint32]
    loads: NDArray[np.int64]  # the weight of each block
    outside: NDArray[np.int64]  # the weight of the cut edges at each vertex
    boundary: NDArray[np.uint32]  # the vertices with outside > 0 come first, in no order
    boundary_size: NDArray[np.int64]  # (1,)
    places: NDArray[np.uint32]  # where each boundary vertex is in `boundary`
    scratch_waiting: NDArray[np.uint32]  # see `proposals.waiting_slot`
    scratch_moved: NDArray[np.uint32]  # the vertices of a cluster move
    scratch_frontier: NDArray[np.uint32]
    graph: Graph
    limit: int
    uniform: bool


def start(instance: Instance, seed: int, proposals: str = "boundary") -> State:
    if proposals not in PROPOSALS:
        raise InputError(unknown("value of proposals", str(proposals), PROPOSALS))
    freeze(instance)  # A copy may be writable again, which numba would take for another type.
    return state_of(instance, initial_blocks(instance, seed), proposals == "uniform")


def state_of(instance: Instance, blocks: Integers, uniform: bool) -> State:
    """Build the state of any feasible partition."""
    graph, k = instance.graph, instance.k
    tails = graph.tails()
    cut = graph.arc_weights * (blocks[tails] != blocks[graph.heads])
    outside = np.bincount(tails, cut, graph.size).astype(np.int64)
    boundary = np.argsort(outside == 0, kind="stable").astype(np.uint32)
    places = np.empty_like(boundary)
    places[boundary] = np.arange(graph.size)
    return State(
        blocks=blocks.astype(np.uint32),
        loads=block_loads(graph.vertex_weights, blocks, k),
        outside=outside,
        boundary=boundary,
        boundary_size=np.array([np.count_nonzero(outside)], np.int64),
        places=places,
        scratch_waiting=np.zeros(1 << (min(k * k, 2 * graph.size) - 1).bit_length(), np.uint32),
        scratch_moved=np.zeros(2 * MAX_CLUSTER, np.uint32),
        scratch_frontier=np.zeros(4 * MAX_CLUSTER, np.uint32),
        graph=graph,
        limit=instance.limit,
        uniform=uniform,
    )


def solution(state: State) -> NDArray[np.int64]:
    return state.blocks.astype(np.int64)


@jit
def cost(state: State) -> int:
    graph, blocks = state.graph, state.blocks
    twice = 0
    for vertex in range(len(blocks)):
        for arc in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
            twice += graph.arc_weights[arc] * (blocks[graph.heads[arc]] != blocks[vertex])
    return twice // 2


@jit
def least_delta(state: State, vertex: Any) -> Any:
    """Return the delta of moving `vertex` if all its cut edges led to the target, as for k = 2."""
    return state.graph.strength[vertex] - 2 * state.outside[vertex]


@jit
def shift_delta(state: State, vertex: Any, target: Any) -> Any:
    """Return the change in the cut if `vertex` went to `target`. It reads no running totals."""
    graph, blocks = state.graph, state.blocks
    home = blocks[vertex]
    delta = 0
    for arc in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
        block = blocks[graph.heads[arc]]
        delta += graph.arc_weights[arc] * (np.int64(block == home) - np.int64(block == target))
    return delta


@jit
def shift(state: State, vertex: Any, target: Any) -> None:
    """Move `vertex` to another block."""
    graph, blocks = state.graph, state.blocks
    home = blocks[vertex]
    blocks[vertex] = target
    state.loads[home] -= graph.vertex_weights[vertex]
    state.loads[target] += graph.vertex_weights[vertex]
    delta = 0
    for arc in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
        head = graph.heads[arc]
        block = blocks[head]
        change = graph.arc_weights[arc] * (np.int64(block == home) - np.int64(block == target))
        _add_outside(state, head, change)
        delta += change
    _add_outside(state, vertex, delta)


@jit
def _add_outside(state: State, vertex: Any, change: Any) -> None:
    before = state.outside[vertex]
    state.outside[vertex] = before + change
    if (before == 0) == (before + change == 0):
        return
    size = state.boundary_size[0]
    if before == 0:
        state.boundary[size] = vertex
        state.places[vertex] = size
        state.boundary_size[0] = size + 1
    else:
        last, place = state.boundary[size - 1], state.places[vertex]
        state.boundary[place] = last
        state.places[last] = place
        state.boundary_size[0] = size - 1
