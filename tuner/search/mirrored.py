"""Proposals for many axes: pairs of points on opposite sides of the best one.

Both points move along all axes at once. Their difference then holds the slopes alone, because every
square and product is the same on both sides. This is the design of SPSA (Spall, 1992).
"""

import numpy as np

from tuner.search import constants
from tuner.search.axes import Array, Axis
from tuner.search.surrogate import Surrogate


def mirrored_rows(model: Surrogate, pairs: int, rng: np.random.Generator) -> Array:
    """Return the rows of some pairs, shape (2 * pairs, axes). A pair's rows follow each other."""
    space, best = model.search_space, model.best_row
    shape = pairs, len(space)
    lengths = rng.uniform(*constants.PAIR_STEP_SHARES, (pairs, 1))
    lengths[:: constants.PAIRS_PER_SHORT_ONE] = constants.SHORT_STEP_SHARE  # These show curvature.
    steps = rng.choice([-1, 1], shape) * rng.uniform(*constants.AXIS_STEP_SHARES, shape)
    steps = np.clip(steps * lengths * _step_sizes(model), -0.5, 0.5)
    is_choice = np.array([bool(axis.choices) for axis in space.axes])
    choices = rng.random((2, *shape))
    redrawn = rng.random((2, *shape)) < constants.CHOICE_TRIAL_PROBABILITY * lengths
    for _ in range(constants.RISKY_STEP_HALVINGS):
        # Near a limit the pair moves inward, so that it stays a mirror image.
        middles = np.clip(best, np.abs(steps), 1 - np.abs(steps))
        both = np.stack([middles + steps, middles - steps])
        both = np.where(is_choice, np.where(redrawn, choices, best), both)
        rows = space.snap(both.transpose(1, 0, 2).reshape(-1, len(space)))
        risky = model.is_risky(rows).reshape(pairs, 2).any(axis=1, keepdims=True)
        if not risky.any():
            break
        halved = risky & (rng.random(shape) < 0.5)
        steps[halved] /= 2
        redrawn[:, halved] = False
    return rows


def _step_sizes(model: Surrogate) -> Array:
    """Long steps show a slope best, but the loss is a bowl only near the optimum.

    So each step is as long as gives a set loss. Shape (axes,).
    """
    space, best = model.search_space, model.best_row
    loss = constants.STEP_LOSS * model.noise
    least = constants.LEAST_STEP_LOSS * model.noise
    if model.relative and len(model.rows):
        loss = float(np.clip(constants.LARGEST_STEP_LOSS / model.unit, least, loss))
    each = min(constants.STEP_LOSS_OF_AN_AXIS * model.noise, loss / len(space))
    grown = min(constants.FIRST_STEP_SHARE + len(model.rows) / constants.RUNS_TO_GROW_STEPS, 1)
    sizes = np.minimum(np.sqrt(each / model.curvatures), grown * constants.LONGEST_STEP)
    sizes *= space.first_shares * max(model.latest_success_share, constants.FIRST_STEP_SHARE) ** 2
    sizes = np.clip(np.minimum(best, 1 - best), constants.STEP_SHARE_AT_A_LIMIT * sizes, sizes)
    cells = np.array(list(map(_cell, space.axes, model.best_point.values())))
    return np.maximum(sizes, constants.LEAST_STEP_IN_CELLS * cells)


def _cell(axis: Axis, value: float) -> float:
    """Return the distance from a whole number to the next, or 0 for other axes. Position."""
    return float(np.ptp(axis.to_unit([value, value + axis.step]))) if axis.step else 0.0
