"""The move that may overfill a block, and the prices that bring the weights back.

Under a hard limit, full blocks jam: weight cannot pass through them to where there is room. Here a
unit of weight in a block costs ``max(0, price + slope * (load - limit))``, an augmented Lagrangian.
Each block's price follows its excess, until the block hovers at the limit however hard the cut
pushes. The slope grows without bound towards the end of a run, which squeezes the excess out.
Prices sway what is accepted, but are no part of the cost.
"""

from typing import Any

import numpy as np

from solvers.compiler import jit
from solvers.partition.proposals import anywhere_slots, pick_target
from solvers.partition.state import State, least_delta, shift, shift_delta
from solvers.rng import Rng, below
from solvers.step import REJECTED, Step, accepts

_FIRST_SLOPE = 0.02  # in units of the state's `price_slope`
_REPRICING = 0.05  # the share of its excess that goes into a block's price in a boundary sweep
_MOST_REPRICING = 0.5  # at once; more would overshoot


@jit
def priced(state: State, rng: Rng, step: Step) -> float:
    """Move one vertex to another block, and pay for room there."""
    k, size = len(state.loads), state.boundary_size[0]
    slope = _FIRST_SLOPE * state.price_slope / (1.0 - step.progress) ** 2
    place = below(rng, size + anywhere_slots(size))
    on_boundary = place < size
    if on_boundary:
        vertex, target = state.boundary[np.uint32(place)], np.uint32(0)
    else:
        vertex, target = np.uint32(below(rng, len(state.blocks))), np.uint32(below(rng, k))
        rate = min(_REPRICING * k / anywhere_slots(size), _MOST_REPRICING)
        state.scratch_prices[target] = _price(state, target, rate * slope, 0.0)
    home, weight = state.blocks[vertex], state.graph.vertex_weights[vertex]
    least = least_delta(state, vertex)
    toll = -weight * _price(state, home, slope, -0.5 * weight)
    if not accepts(step, least + toll):
        return REJECTED
    if on_boundary:
        target = pick_target(state, rng, vertex)
    toll += weight * _price(state, target, slope, 0.5 * weight)
    if target == home or not accepts(step, least + toll):
        return REJECTED
    delta = shift_delta(state, vertex, target) if k > 2 else least
    if not accepts(step, delta + toll):
        return REJECTED
    shift(state, vertex, target)
    return delta


@jit
def _price(state: State, block: Any, slope: float, added: float) -> Any:
    """Return what a unit of weight costs in `block` once its load has grown by `added`."""
    excess = state.loads[block] - state.limit + added
    return max(0.0, state.scratch_prices[block] + slope * excess)
