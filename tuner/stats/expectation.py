"""The gain to expect from all the evidence, and the least gain that is worth a change."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tuner.stats.contest import PERCENT
from tuner.stats.gain import Gain

USUAL_MIN_GAIN = 0.1  # percent; where gains are in points, standard deviations of a difference
# After this many runs without a collapse, the charge for an unseen one has halved.
_RUNS_THAT_HALVE_THE_RISK = 500


@dataclass(frozen=True)
class Forecast:
    """What the search expects an arm to gain over the defaults, allowing for its optimism.

    Attributes
    ----------
    mean, std
        Of the true gain.
    unit
        As in `Gain`.
    spread
        The standard deviation of the difference between two runs.
    runs
        The search's runs that were like this arm's.
    """

    mean: float
    std: float
    unit: str
    spread: float
    runs: int


class Expected(NamedTuple):
    """The mean and the standard deviation of a true gain."""

    mean: float
    std: float


def usual_min_gain(unit: str, spread: float) -> float:
    """Return the default of `min_gain`. `spread` is that of the difference between two runs."""
    return USUAL_MIN_GAIN if unit == PERCENT else USUAL_MIN_GAIN * spread


def expected_gain(measured: Gain, forecast: Forecast | None) -> Expected:
    """Combine a validation with the search's forecast, each weighted by 1 / variance.

    The forecast never counts for more than the validation: its model may be wrong, and it leaves
    out collapses. Without one, the measured gain is lowered by its standard error.
    """
    error = measured.error
    if forecast is None or forecast.unit != measured.unit or not error:
        return Expected(measured.mean - error, error)
    weight = error**2 / (error**2 + max(forecast.std, error) ** 2)
    mean = measured.mean + weight * (forecast.mean - measured.mean)
    return Expected(mean, error * math.sqrt(1 - weight))


def risk_charge(gain: Gain, runs: int, min_gain: float) -> float:
    """Return what a change may lose by collapses that are too rare for `runs` to have shown.

    The defaults may have such collapses too, so only the extra rate counts. With a prior of
    Beta(0.5, 500) on it, and a whole run lost each time, that is 50% / (500 + runs). It is never
    more than `min_gain`, because a gain of that size matters to the user.
    """
    unseen = _RUNS_THAT_HALVE_THE_RISK / (_RUNS_THAT_HALVE_THE_RISK + runs)
    return min(usual_min_gain(gain.unit, gain.spread) * unseen, min_gain)
