"""What the start's steps cost, in the seconds of an ordinary core.

The start sizes itself by these estimates and never by a clock, so that a seed repeats it.
"""

from solvers.partition.graph import Graph

_CACHED_ARCS = 1_000_000  # Larger graphs wait for memory.
_USUALLY_ACCEPTED = 0.12


def _slowness(graph: Graph) -> float:
    return 1 + min(len(graph.heads) / _CACHED_ARCS / 4, 1.0)


def try_seconds(graph: Graph, accepted: float = _USUALLY_ACCEPTED) -> float:
    """Return the mean cost of a try of the priced move, if this share of them is `accepted`."""
    degree = len(graph.heads) / graph.size
    return (13 + 0.5 * degree + (85 + 2 * degree) * accepted) * 1e-9 * _slowness(graph)


def level_seconds(graph: Graph) -> float:
    """Return the cost of coarsening a graph once and of setting up a state on it."""
    return 1.5e-4 + (45 * graph.size + 16 * len(graph.heads)) * 1e-9 * _slowness(graph)


def pass_seconds(graph: Graph) -> float:
    """Return about the cost of a multilevel pass that anneals nothing."""
    return 2 * level_seconds(graph) + 5e-4
