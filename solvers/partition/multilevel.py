"""One multilevel pass: coarsen a graph, then anneal each level from the coarsest to the finest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solvers.acceptance import threshold_table
from solvers.loop import ACCEPTED, TALLY_COLUMNS, build_loop
from solvers.partition.coarsening import coarsen
from solvers.partition.effort import level_seconds, try_seconds
from solvers.partition.graph import Graph, Integers
from solvers.partition.growth import grown_blocks
from solvers.partition.pricing import priced
from solvers.partition.state import State, feasible, state_of
from solvers.rng import Rng

_advance = build_loop([priced], feasible)
_ONLY_MOVE = np.zeros(1, np.uint8)

_COARSEST = 12  # vertices for each block
_HEAVIEST = 3  # cluster, in average vertices of the coarsest graph
# Temperatures, in units of a level's typical strength: to find a layout, to refine it, and to
# refine the parents' without losing it.
_MELTING, _REFINING, _MIXING = 0.3, 0.2, 0.1
_HEAT_SPREAD = 1.5  # Each pass draws a factor up to this, or down: graphs differ in what suits.
_COARSE_END = 0.7  # Coarse levels stop at this progress, as their balance need not be exact.
_ENOUGH_SWEEPS = 50  # of the boundary; fewer could not heal what the full heat breaks
_TEMPERATURE_STEPS = 256


class Candidate(NamedTuple):
    blocks: Integers
    score: float  # the cut, plus about what it would cost to shed any excess weight


@dataclass
class Multilevel:
    """Passes over one graph, and the estimated time that they have taken."""

    graph: Graph
    k: int
    limit: int
    random: np.random.Generator
    spent: float = 0.0

    def run(self, seconds: float, parents: Sequence[Candidate] = ()) -> Candidate:
        """Anneal for `seconds` in all, from scratch or from the first parent.

        No cluster spans an edge that a parent cuts, so the pieces in which parents differ become
        vertices, and move as one.
        """
        graph, k = self.graph, self.k
        rng = self.random.integers(1 << 63, size=1).astype(np.uint64)
        colours = np.zeros(graph.size, np.int64)
        for parent in reversed(parents):
            colours = colours * k + parent.blocks
        heaviest = _HEAVIEST * int(graph.vertex_weights.sum()) // (k * _COARSEST)
        graphs, clusters, colours = coarsen(graph, colours, k * _COARSEST, heaviest, rng)
        blocks = colours % k if parents else grown_blocks(graphs[-1], k, self.random)

        factor = _HEAT_SPREAD ** self.random.uniform(-1, 1)
        shares, prices = np.sqrt([level.size for level in graphs]), np.zeros(k)
        for depth, level in reversed(list(enumerate(graphs))):
            heat = _MIXING if parents else _MELTING if level is graphs[-1] else _REFINING
            state = state_of(level, k, self.limit, blocks)._replace(scratch_prices=prices)
            tries = int(seconds * shares[depth] / shares.sum() / try_seconds(level)) + 1
            accepted = _anneal(state, rng, heat * factor, tries, _COARSE_END if depth else 1.0)
            self.spent += level_seconds(level) + tries * try_seconds(level, accepted)
            blocks = state.blocks[clusters[depth - 1]] if depth else state.blocks
        return candidate_of(state)


def candidate_of(state: State) -> Candidate:
    excess = int(np.maximum(state.loads - state.limit, 0).sum())
    shedding = excess and excess * state.price_slope * state.graph.vertex_weights.mean()
    return Candidate(state.blocks, int(state.outside.sum()) // 2 + shedding)


def _anneal(state: State, rng: Rng, heat: float, tries: int, end: float) -> float:
    """Run the loop from progress 0 to `end`, and return the share of tries that it accepted."""
    sweeps = tries / max(int(state.boundary_size[0]), 1)
    heat *= state.graph.typical_strength() * math.sqrt(min(sweeps / _ENOUGH_SWEEPS, 1.0))
    tally, thresholds = np.zeros((1, len(TALLY_COLUMNS))), threshold_table("metropolis")
    cooling, pace = (heat, 1.0, 1.0), (0.0, end / tries, tries // _TEMPERATURE_STEPS + 1)
    _advance(state, rng, tally, _ONLY_MOVE, thresholds, cooling, pace, 0, tries, 0.0, -math.inf)
    return float(tally[0, ACCEPTED]) / tries
