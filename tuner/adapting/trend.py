"""A first, coarse trend of the best temperature over the features, from scans of a few instances.

`tuner.adapting.fitting` is more exact, but sees only as far as the search's box.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tuner.dip import DipEstimate
from tuner.search.axes import Array

_MAX_SWING = 3.5  # in ln T, over one standard deviation of a feature
_USUAL_SWING = 1.0
_LOG_ODDS_TO_BELIEVE = 2.0
_MAX_FEATURES = 3
_QUIRK = 2.0  # how far an instance's dip may stray from the trend, in steps of the estimate's grid


def spread_out(offsets: Array, count: int) -> list[int]:
    """Choose rows far from each other and from the middle, since they show a trend best."""
    scaled = offsets / offsets.std(axis=0)
    distance, chosen = np.linalg.norm(scaled, axis=1), []
    pull = 0.3 * distance
    for _ in range(min(count, len(scaled))):
        chosen.append(int(np.argmax(distance + pull)))
        distance = np.minimum(distance, np.linalg.norm(scaled - scaled[chosen[-1]], axis=1))
        pull[chosen[-1]] = -np.inf
    return chosen


def fit_trend(dips: Sequence[DipEstimate], offsets: Array, spreads: Array) -> tuple[float, Array]:
    """Return the dip of a typical instance, and a slope for each feature: 0 unless it is clear.

    `offsets` is (scanned instances, features), and `spreads` each feature's standard deviation.
    """
    places = dips[0].places
    curves = []
    for dip in dips:
        odds = gaussian_filter1d(np.exp(dip.log_likelihood - dip.log_likelihood.max()), _QUIRK)
        curves.append(np.log(odds + 1e-3))  # No single scan may veto a trend.

    def evidence(slopes: Array) -> Array:
        shifted = zip(offsets @ slopes, curves, strict=True)
        fit = sum(np.interp(places + shift, places, curve) for shift, curve in shifted)
        return dips[0].log_prior + fit

    swings = np.linspace(-_MAX_SWING, _MAX_SWING, 71)
    prior = -0.5 * (swings / _USUAL_SWING) ** 2
    prior -= np.logaddexp.reduce(prior) + np.log(len(spreads))
    slopes = np.zeros(len(spreads))
    for _ in range(min(_MAX_FEATURES, len(spreads))):
        options = []
        for feature in np.flatnonzero(slopes == 0):
            tried = slopes + np.outer(swings / spreads[feature], np.eye(len(spreads))[feature])
            odds = prior + [np.logaddexp.reduce(evidence(row)) for row in tried]
            options.append((np.logaddexp.reduce(odds), tried[odds.argmax()]))
        support, best = max(options, key=lambda option: option[0])
        if support < np.logaddexp.reduce(evidence(slopes)) + _LOG_ODDS_TO_BELIEVE:
            break
        slopes = best
    return float(places[evidence(slopes).argmax()]), slopes
