"""A first partition, with no regard for the cut."""

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.partition.graph import Graph, Integers


def grown_blocks(graph: Graph, k: int, random: np.random.Generator) -> Integers:
    """Grow each block breadth first from a random vertex, until it has its share of the weight."""
    blocks, total = np.full(graph.size, -1, np.int64), int(graph.vertex_weights.sum())
    _grow(graph, random.permutation(graph.size), k, total, blocks, np.empty_like(blocks))
    return blocks


@jit(inline=False)
def _grow(
    graph: Graph,
    roots: NDArray[np.int64],
    k: int,
    unplaced_weight: int,
    blocks: NDArray[np.int64],
    queue: NDArray[np.int64],
) -> None:
    """Fill `blocks`, in which -1 is a free vertex and -2 one that waits in the queue."""
    block = load = front = back = next_root = 0
    for _ in range(len(blocks)):
        if front == back:
            while blocks[roots[next_root]] != -1:
                next_root += 1
            queue[0], front, back = roots[next_root], 0, 1
        vertex = queue[front]
        front += 1
        if block < k - 1 and load >= unplaced_weight / (k - block):
            block, unplaced_weight, load = block + 1, unplaced_weight - load, 0
            for waiting in range(front, back):
                blocks[queue[waiting]] = -1
            front = back = 0
        blocks[vertex] = block
        load += graph.vertex_weights[vertex]
        for arc in range(graph.offsets[vertex], graph.offsets[vertex + 1]):
            head = graph.heads[arc]
            if blocks[head] == -1:
                blocks[head] = -2
                queue[back] = head
                back += 1
