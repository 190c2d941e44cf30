"""What the search's model expects some parameters to gain over the defaults."""

import math

import numpy as np

from tuner.core.runs import Params
from tuner.search.surrogate import Surrogate
from tuner.stages.arm import SearchArm
from tuner.stats.contest import PERCENT, SCORE
from tuner.stats.expectation import Forecast

# The model chose the point for looking good, so it is too hopeful by about this many of its own
# standard deviations. Its shape may be wrong too, by about this share of the gain.
_OPTIMISM, _MISFIT = 0.5, 0.4


def forecast(arm: SearchArm, model: Surrogate, params: Params) -> Forecast:
    """Return the model's gain of `params` over the defaults, lowered and widened."""
    gain, std = predicted_gain(arm, model, arm.defaults.params, params)
    spread = math.sqrt(2) * model.noise * _size_of_a_loss(model)
    own, defaults = arm.space.encode(params), arm.space.encode(arm.defaults.params)
    return Forecast(
        mean=gain - _OPTIMISM * std,
        std=math.hypot(std, _MISFIT * gain),
        unit=PERCENT if model.relative else SCORE,
        spread=spread,
        runs=model.collapses_near(own, defaults).runs,
    )


def predicted_gain(
    arm: SearchArm, model: Surrogate, old: Params, new: Params
) -> tuple[float, float]:
    """Return the mean and the standard deviation of the model's gain of `new` over `old`.

    The model knows nothing outside its ranges, so a point there counts as the nearest one inside.
    """
    rows = np.clip(model.search_space.to_unit([arm.space.encode(old), arm.space.encode(new)]), 0, 1)
    mean, std = model.excess(rows[:1], rows[1])
    return float(mean[0] * _size_of_a_loss(model)), float(std[0] * _size_of_a_loss(model))


def _size_of_a_loss(model: Surrogate) -> float:
    return float(100 * model.unit if model.relative else model.unit)
