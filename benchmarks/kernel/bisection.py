"""Graph bisection as a problem for the shared loop: flip a vertex, or swap two."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from solvers import REJECTED, Step, accepts, below, jit
from solvers.kernel.rng import Rng

OPTIONS = {"vertices": 2000}
MEAN_DEGREE = 8
IMBALANCE = 0.03
Graph = tuple[NDArray[np.uint32], NDArray[np.uint32]]


class State(NamedTuple):
    side: NDArray[np.int8]  # 1 or -1
    rise: NDArray[np.int32]  # what flipping each vertex would add to the cut
    excess: NDArray[np.int64]  # one number: the sum of `side`
    limit: int  # on the size of `excess`
    offsets: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]


def generate(seed: int, vertices: int) -> Graph:
    """Return a random geometric graph."""
    points = np.random.default_rng(seed).random((vertices, 2))
    radius = np.sqrt(MEAN_DEGREE / np.pi / vertices)
    pairs = KDTree(points).query_pairs(radius, output_type="ndarray")
    upper = coo_array((np.ones(len(pairs)), pairs.T), shape=(vertices, vertices))
    matrix = (upper + upper.T).tocsr()
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)


def start(graph: Graph, seed: int) -> State:
    offsets, neighbours = graph
    count = len(offsets) - 1
    side = (np.random.default_rng(seed).permutation(count) % 2 * 2 - 1).astype(np.int8)
    owners = np.repeat(np.arange(count), np.diff(offsets))
    rise = (np.bincount(owners, side[neighbours], count) * side).astype(np.int32)
    excess = np.array([side.sum()], np.int64)
    return State(side, rise, excess, int(count * IMBALANCE), offsets, neighbours)


@jit
def cost(state: State) -> int:
    ends = 0
    for vertex in range(len(state.side)):
        for edge in range(state.offsets[vertex], state.offsets[vertex + 1]):
            ends += state.side[vertex] != state.side[state.neighbours[edge]]
    return ends // 2


@jit
def turn(state: State, vertex: int) -> None:
    side = state.side[vertex]
    state.side[vertex] = -side
    state.rise[vertex] = -state.rise[vertex]
    state.excess[0] -= 2 * side
    for edge in range(state.offsets[vertex], state.offsets[vertex + 1]):
        other = state.neighbours[edge]
        state.rise[other] -= 2 * side * state.side[other]


@jit
def flip(state: State, rng: Rng, step: Step) -> Any:
    vertex = below(rng, len(state.side))
    delta = state.rise[vertex]
    if not accepts(step, delta) or abs(state.excess[0] - 2 * state.side[vertex]) > state.limit:
        return REJECTED
    turn(state, vertex)
    return delta


@jit
def swap(state: State, rng: Rng, step: Step) -> Any:
    first, second = below(rng, len(state.side)), below(rng, len(state.side))
    delta = state.rise[first] + state.rise[second]
    if not accepts(step, delta) or state.side[first] == state.side[second]:
        return REJECTED
    for edge in range(state.offsets[first], state.offsets[first + 1]):
        delta += 2 * (state.neighbours[edge] == second)
    if not accepts(step, delta):
        return REJECTED
    turn(state, first)
    turn(state, second)
    return delta


MOVES = [flip, swap]
