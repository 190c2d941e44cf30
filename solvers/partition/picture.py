"""The picture of a partition."""

import numpy as np

from solvers.partition.graph import Integers
from solvers.partition.instance import Instance, block_loads
from solvers.partition.layout import layout
from solvers.problems.drawing import Drawing, Layer

MAX_POINTS = 6000
MAX_CUT_EDGES = 2000
MAX_BLOCKS = 128
_MAX_LAYOUT_ITEMS = 1_500_000  # vertices and arcs


def draw(instance: Instance, solution: Integers) -> Drawing:
    """Draw the blocks and the cut edges or, where that would be slow or unclear, block weights."""
    graph, blocks = instance.graph, np.asarray(solution)
    tails = graph.tails()
    cut = np.flatnonzero((blocks[tails] != blocks[graph.heads]) & (tails < graph.heads))
    caption = f"Blocks: {instance.k:,}. Vertices: {graph.size:,}. Cut edges: {len(cut):,}."
    if instance.k > MAX_BLOCKS or graph.size + len(tails) > _MAX_LAYOUT_ITEMS:
        return _weights_chart(instance, blocks, caption)

    points = (layout(graph) if instance.points is None else instance.points).round(4)
    shown, arcs = _sample(np.arange(graph.size), MAX_POINTS), _sample(cut, MAX_CUT_EDGES)
    if len(shown) < graph.size or len(arcs) < len(cut):
        caption += f" Drawn: {len(shown):,} vertices and {len(arcs):,} cut edges."
    layers = []
    for block in range(instance.k):
        x, y = points[shown[blocks[shown] == block]].T.tolist()
        layers.append(Layer("points", x, y, f"block {block}"))
    ends = [points[tails[arcs]], points[graph.heads[arcs]], np.full((len(arcs), 2), np.nan)]
    x, y = np.stack(ends, axis=1).reshape(-1, 2).T.tolist()
    return Drawing(caption, [*layers, Layer("lines", x, y, "cut edges")])


def _sample(items: Integers, most: int) -> Integers:
    if len(items) <= most:
        return items
    return np.random.default_rng(0).choice(items, most, replace=False)


def _weights_chart(instance: Instance, blocks: Integers, caption: str) -> Drawing:
    loads = block_loads(instance.graph.vertex_weights, blocks, instance.k)
    shown = np.sort(_sample(np.arange(instance.k), MAX_POINTS))
    if len(shown) < instance.k:
        caption += f" Drawn: {len(shown):,} blocks."
    bars = Layer("bars", shown.tolist(), loads[shown].tolist(), "weight")
    limit = Layer("guides", [-0.5, instance.k - 0.5], [instance.limit] * 2, "limit")
    return Drawing(caption, [bars, limit], x_title="block", y_title="weight")
