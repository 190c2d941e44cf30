"""What further runs are worth: in the search, in a validation, and to decide an open question."""

import math

import numpy as np
from scipy.special import ndtr, stdtrit

from tuner.stats.contest import Array
from tuner.stats.expectation import Expected, Forecast
from tuner.stats.gain import Gain

_PROOF = 1.0  # A gain that is proved is worth this share more than one that is only delivered.
_Z_FOR_POWER = 0.84  # to decide four times in five
_MEDIAN_SIZE = 0.67  # of a normal variable, in standard deviations
_MOST_PAIRS = 1_000_000


def worth_of_checks(
    forecast: Forecast, gains: Array, pairs: Array, instances: float, error_rate: float
) -> Array:
    """Return what a study is expected to deliver, for each size of its validation.

    The true gain is taken as N(g, s^2), and the validation measures it as x, with error e. What is
    delivered when x > c is ``g Phi(z) + s^2 / t phi(z)``, where t^2 = s^2 + e^2 and
    z = (g - c) / t. One such term is for choosing the candidate, and one for proving its gain.

    Parameters
    ----------
    forecast
        Gives s, and the noise of one pair. Both must be above zero.
    gains, pairs
        For each size: g, once the search has had the other runs; and the number of pairs.
    instances
        The most independent observations that the validation can have.
    error_rate
        Of the look that ends it.
    """
    variance, error = forecast.std**2, forecast.spread / np.sqrt(pairs)
    total = np.sqrt(variance + error**2)

    def delivered_above(bar: Array) -> Array:
        z = (gains - bar) / total
        return gains * ndtr(z) + variance / total * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)

    chosen = delivered_above(-gains * error**2 / variance)
    proved = delivered_above(_t(np.minimum(pairs, instances), error_rate) * error)
    return chosen + _PROOF * proved


def pairs_to_decide(
    gain: Gain, expected: Expected, min_gain: float, instances: float, error_rate: float
) -> int | None:
    """Estimate the size of a validation that would prove the gain, or exclude `min_gain`.

    Parameters
    ----------
    instances
        The most independent observations that the validation can have.
    error_rate
        Of the look that ends it.

    Returns
    -------
    int or None
        None if the instances differ so much that no number of seeds on them would do.
    """
    distance = max(expected.mean, min_gain - expected.mean, _MEDIAN_SIZE * expected.std)
    within, between = gain.variances
    sizes = np.unique(np.geomspace(2, _MOST_PAIRS, 400).astype(int))
    observations = np.minimum(sizes, instances)
    errors = np.sqrt(between / observations + within / sizes)
    enough = sizes[(_t(observations, error_rate) + _Z_FOR_POWER) * errors <= distance]
    if len(enough):
        return int(enough[0])
    return None if between else _MOST_PAIRS


def _t(observations: Array, error_rate: float) -> Array:
    return np.asarray(stdtrit(observations - 1, 1 - error_rate / 2))
