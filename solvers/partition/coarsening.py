"""Merging vertices into clusters, and clusters into the vertices of a smaller graph."""

from typing import Any, NamedTuple

import numpy as np

from solvers.compile.jit import jit
from solvers.kernel.rng import Rng, below, uniform
from solvers.kernel.state import freeze
from solvers.partition.graph import MAX_WEIGHT, Graph, Integers

_MOST_SHRINKING = 2.5  # from one level to the next
_STUCK = 0.9  # Coarsening ends at a level that keeps more than this share of the vertices.
_SLOW = 0.7  # Vertices that are not neighbours are paired if more than this share would be kept.
_WINDOW = 4096  # Vertices are shuffled only this far, to stay in the processor's cache.
_RATING_NOISE = 0.2


class Hierarchy(NamedTuple):
    graphs: list[Graph]  # from the finest to the coarsest
    clusters: list[Integers]  # for each vertex of a graph, its vertex in the next
    colours: Integers  # of the coarsest graph's vertices


def coarsen(graph: Graph, colours: Integers, size: int, heaviest: int, rng: Rng) -> Hierarchy:
    """Shrink a graph towards `size` vertices. A cluster has one colour and at most `heaviest`."""
    graphs, levels = [graph], []
    while size < _STUCK * graph.size:
        leaders, weights = np.arange(graph.size, dtype=np.uint32), graph.vertex_weights.copy()
        joined, links = np.zeros(graph.size, np.bool_), np.zeros(graph.size + 1, np.int64)
        merging = (colours, heaviest, leaders, weights, joined, links)
        wanted = max(size, int(graph.size / _MOST_SHRINKING))
        count = _join_neighbours(graph, *merging, np.empty_like(leaders), wanted, rng)
        if count > max(wanted, _SLOW * graph.size):
            count -= _pair_leftovers(graph, *merging)
        if count > _STUCK * graph.size:
            break
        leads = leaders == np.arange(graph.size)
        clusters = (leads.cumsum(dtype=np.uint32) - 1)[leaders]
        graph, colours = contract(graph, clusters, count), colours[leads]
        graphs.append(graph)
        levels.append(clusters)
    return Hierarchy(graphs, levels, colours)


def contract(graph: Graph, clusters: Integers, count: int) -> Graph:
    """Return the graph of the clusters, which has the same cuts unless a weight overflows."""
    offsets, first, slots = (np.zeros(count + 1, np.uint32) for _ in range(3))
    heads, arc_weights = np.empty_like(graph.heads), np.empty_like(graph.arc_weights)
    coarse = Graph(offsets, heads, arc_weights, *np.zeros((2, count), np.int64))
    _fill_contracted(graph, clusters, coarse, first, np.empty_like(clusters), slots)
    arcs = offsets[-1]
    return freeze(coarse._replace(heads=heads[:arcs].copy(), arc_weights=arc_weights[:arcs].copy()))


@jit(inline=False)
def _join_neighbours(
    graph: Graph,
    colours: Integers,
    heaviest: int,
    leaders: Integers,
    weights: Integers,
    joined: Any,
    links: Integers,
    order: Integers,
    wanted: int,
    rng: Rng,
) -> int:
    """Let lone vertices join the cluster with most edges to them for its weight. Count clusters."""
    offsets, heads, arc_weights, _, _ = graph
    count = len(leaders)
    for index in range(count):
        other = index - below(rng, min(index + 1, _WINDOW))
        order[index] = order[other]
        order[other] = index
    for vertex in order:
        if joined[vertex] or count <= wanted:
            continue
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            links[leaders[heads[arc]]] += arc_weights[arc]
        best, top = vertex, 0.0
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            leader = leaders[heads[arc]]
            rating = links[leader] * (1 + _RATING_NOISE * uniform(rng)) / (weights[leader] + 1e-3)
            links[leader] = 0
            fits = weights[leader] + weights[vertex] <= heaviest
            if (rating > top) & fits & (colours[leader] == colours[vertex]):
                best, top = leader, rating
        if best != vertex:
            leaders[vertex] = best
            weights[best] += weights[vertex]
            joined[vertex] = joined[best] = True
            count -= 1
    return count


@jit(inline=False)
def _pair_leftovers(
    graph: Graph,
    colours: Integers,
    heaviest: int,
    leaders: Integers,
    weights: Integers,
    joined: Any,
    waiting: Integers,
) -> int:
    """Pair lone vertices that hang on the same cluster, or on none. Return the number of pairs."""
    offsets, heads, arc_weights, _, _ = graph
    pairs = 0
    for vertex in range(len(leaders)):
        if joined[vertex]:
            continue
        hub, top = len(leaders), 0
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            if arc_weights[arc] > top:
                hub, top = leaders[heads[arc]], arc_weights[arc]
        mate = waiting[hub] - 1
        waiting[hub] = vertex + 1
        if mate < 0 or colours[mate] != colours[vertex]:
            continue
        if weights[mate] + weights[vertex] <= heaviest:
            leaders[vertex], waiting[hub] = mate, 0
            pairs += 1
    return pairs


@jit(inline=False)
def _fill_contracted(
    graph: Graph, clusters: Integers, coarse: Graph, first: Any, following: Any, slots: Any
) -> None:
    """`first` and `following` list each cluster's members, and `slots` its arc; all from 1."""
    offsets, heads, arc_weights, vertex_weights, _ = graph
    new_offsets, new_heads, new_arc_weights, new_vertex_weights, new_strength = coarse
    for vertex in range(len(clusters)):
        following[vertex] = first[clusters[vertex]]
        first[clusters[vertex]] = vertex + 1
    arcs = 0
    for cluster in range(len(new_strength)):
        member, begin = first[cluster], arcs
        while member:
            fine = np.uint32(member - 1)
            new_vertex_weights[cluster] += vertex_weights[fine]
            for arc in range(offsets[fine], offsets[fine + 1]):
                head = clusters[heads[arc]]
                if head == cluster:
                    continue
                if slots[head] <= begin:
                    new_heads[arcs], new_arc_weights[arcs] = head, 0
                    arcs += 1
                    slots[head] = arcs
                slot = np.uint32(slots[head] - 1)
                added = min(arc_weights[arc], MAX_WEIGHT - new_arc_weights[slot])
                new_arc_weights[slot] += added
                new_strength[cluster] += added
            member = following[fine]
        new_offsets[cluster + 1] = arcs
