"""Proposals for many axes: pairs of points on opposite sides of the best one.

Both points move along all axes at once. Their difference then holds the slopes alone, because every
square and product is the same on both sides. This is the design of SPSA (Spall, 1992).
"""

import numpy as np

from tuner.search import constants
from tuner.search.axes import Array
from tuner.search.surrogate import Surrogate


def mirrored_rows(model: Surrogate, pairs: int, rng: np.random.Generator) -> Array:
    """Return the rows of some pairs, shape (2 * pairs, axes). A pair's rows follow each other."""
    space, sizes = model.search_space, _step_sizes(model)
    shape = pairs, len(space)
    steps = sizes * rng.choice([-1, 1], shape) * rng.uniform(*constants.AXIS_STEP_SHARES, shape)
    steps *= rng.uniform(*constants.PAIR_STEP_SHARES, (pairs, 1))  # This shows the curvature.
    choices = rng.random((2, *shape))
    redrawn = rng.random((2, *shape)) < constants.CHOICE_TRIAL_PROBABILITY
    is_choice = np.array([bool(axis.choices) for axis in space.axes])
    for _ in range(constants.RISKY_STEP_HALVINGS):
        # Near a limit the pair moves inward, so that it stays a mirror image.
        middles = np.clip(model.best_row, np.abs(steps), 1 - np.abs(steps))
        both = np.stack([middles + steps, middles - steps])
        both = np.where(is_choice, np.where(redrawn, choices, model.best_row), both)
        rows = space.snap(both.transpose(1, 0, 2).reshape(-1, len(space)))
        risky = model.is_risky(rows).reshape(pairs, 2).any(axis=1)
        if not risky.any():
            break
        halved = risky[:, None] & (rng.random(shape) < 0.5)
        steps[halved] /= 2
        redrawn[:, halved] = False
    return rows


def _step_sizes(model: Surrogate) -> Array:
    """Long steps show a slope best, but the loss is a bowl only near the optimum.

    So each step is as long as gives a set loss, in units of a run's noise. Shape (axes,).
    """
    each = min(constants.STEP_LOSS_OF_AN_AXIS, constants.STEP_LOSS / len(model.search_space))
    sizes = np.minimum(np.sqrt(each * model.noise / model.curvatures), constants.LONGEST_STEP)
    cells = [
        axis.step / (axis.high - axis.low + axis.step) if axis.step else 0
        for axis in model.search_space.axes
    ]
    return np.minimum(np.maximum(sizes, constants.LEAST_STEP_IN_CELLS * np.array(cells)), 0.4)
