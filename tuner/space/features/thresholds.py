"""A first trend of the best temperature over the features, from scans of a few instances.

Near the optimum, a run says little about the temperature. At the too-hot threshold, where the cost
rises steeply, it says much. So we bisect for that threshold on each instance, and assume that the
optimum moves with it. `tuner.space.features.fitting` then corrects that from the search's runs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tuner.search.axes import Array
from tuner.search.losses import shortfalls
from tuner.space import constants
from tuner.space.features.selection import forward_selection


class Scan(NamedTuple):
    """The runs on one instance and seed, from cold to hot. A failed run costs NaN."""

    log_temperatures: Array  # ln T
    costs: Array


class Threshold(NamedTuple):
    """The ln T above which an instance is too hot."""

    log_temperature: float  # NaN if the scan has no runs on both sides of it
    next_try: float  # the ln T of the next run


def spread_out(offsets: Array, count: int) -> list[int]:
    """Choose instances far from each other and from the mean, since they show a trend best.

    Parameters
    ----------
    offsets
        The instances' features less the typical ones, shape (instances, features).
    count
        How many to choose, at most.

    Returns
    -------
    list of int
        Rows of `offsets`.
    """
    scaled = offsets / offsets.std(axis=0)
    distance = np.linalg.norm(scaled, axis=1)
    chosen = []
    bonus = constants.OUTER_INSTANCE_WEIGHT * distance
    for _ in range(min(count, len(scaled))):
        chosen.append(int(np.argmax(distance + bonus)))
        distance = np.minimum(distance, np.linalg.norm(scaled - scaled[chosen[-1]], axis=1))
        bonus[chosen[-1]] = -np.inf
    return chosen


def find_thresholds(scans: Sequence[Scan]) -> list[Threshold]:
    """Find where each scan's loss crosses a common level, by linear interpolation.

    Parameters
    ----------
    scans
        One for each instance.

    Returns
    -------
    list of Threshold
        One for each scan.
    """
    rises, relative = zip(*map(_rise, scans), strict=True)
    usual = math.inf
    if all(relative):
        usual = float(np.median([_height(rise) for rise in rises]))
    pairs = zip(scans, rises, strict=True)
    return [_threshold(scan.log_temperatures, rise, _level(rise, usual)) for scan, rise in pairs]


def _level(rise: Array, usual: float) -> float:
    """Return the loss that marks the threshold: one for all scans of similar height."""
    height = _height(rise)
    if height < constants.THRESHOLD_LEVEL * usual and rise[-1] < constants.TOP_SHARE * height:
        return math.inf  # This small rise may be only noise among runs that are too cold.
    levelled_off = np.isfinite(rise[-1]) and rise[-2:].min() > constants.TOP_SHARE * height
    least = height / constants.SIMILAR_HEIGHT_FACTOR if levelled_off else 0.0
    return constants.THRESHOLD_LEVEL * min(
        max(usual, least), constants.SIMILAR_HEIGHT_FACTOR * height
    )


def _rise(scan: Scan) -> tuple[Array, bool]:
    """Return each run's shortfall from the best, infinite for a failure, and if it is a ratio."""
    gaps, relative, _ = shortfalls(scan.costs, np.zeros(len(scan.costs), np.intp))
    failed = np.isnan(gaps)
    return np.where(failed, np.inf, gaps - gaps[~failed].min(initial=0)), relative


def _height(rise: Array) -> float:
    hotter = rise[rise.argmin() :]
    return float(hotter[np.isfinite(hotter)].max(initial=0))


def _threshold(log_temperatures: Array, rise: Array, level: float) -> Threshold:
    below = np.flatnonzero(np.isfinite(rise) & (rise <= level))
    if not len(below):
        return Threshold(np.nan, log_temperatures[0] - constants.THRESHOLD_STEP)
    last_good = below[-1]
    if last_good == len(log_temperatures) - 1:
        return Threshold(np.nan, log_temperatures[-1] + constants.THRESHOLD_STEP)
    cold, hot = log_temperatures[last_good : last_good + 2]
    middle = (cold + hot) / 2
    crossing = middle
    if not np.isinf(rise[last_good + 1]):
        crossing = float(np.interp(level, rise[last_good : last_good + 2], [cold, hot]))
    # The coldest run may itself be too hot.
    return Threshold(crossing, middle if last_good else cold - constants.THRESHOLD_STEP)


def fit_trend(log_temperatures: Array, offsets: Array, spreads: Array) -> tuple[Array, Array]:
    """Fit ``threshold = a + offsets . slopes`` by robust regression with forward selection.

    Parameters
    ----------
    log_temperatures
        Each scanned instance's threshold, or NaN. Shape (instances,).
    offsets
        Their features less the typical ones, shape (instances, features).
    spreads
        Each feature's standard deviation, shape (features,).

    Returns
    -------
    slopes, errors
        The slopes and their standard errors, 0 unless significant. Shape (features,).
    """
    found = np.isfinite(log_temperatures)
    log_temperatures, scaled = log_temperatures[found], offsets[found] / spreads
    required = constants.TREND_Z + constants.Z_PER_LOG_FEATURE * np.log(len(spreads))

    def margins(chosen: list[int]) -> Array:
        scores = np.full(len(spreads), -np.inf)
        for feature in range(len(spreads)):
            if feature not in chosen:
                slopes, errors = _robust_line(scaled[:, [*chosen, feature]], log_temperatures)
                scores[feature] = abs(slopes[-1]) / errors[-1]
        return scores - required

    limit = min(constants.MAX_TREND_FEATURES, len(spreads), len(log_temperatures) - 1)
    slopes, errors = np.zeros((2, len(spreads)))
    if chosen := forward_selection(margins, limit):
        slopes[chosen], errors[chosen] = _robust_line(scaled[:, chosen], log_temperatures)
    return slopes / spreads, errors / spreads


def _robust_line(columns: Array, log_temperatures: Array) -> tuple[Array, Array]:
    """Return the columns' slopes and standard errors. One wrong threshold must not decide them."""
    design = np.column_stack([np.ones(len(log_temperatures)), columns])
    fit = np.linalg.lstsq(design, log_temperatures, rcond=None)[0]
    outlier = constants.OUTLIER_STDS * constants.THRESHOLD_STD
    for loss in ("soft_l1", "cauchy"):
        fit = least_squares(
            lambda x: design @ x - log_temperatures, fit, loss=loss, f_scale=outlier
        ).x
    residuals = np.abs(design @ fit - log_temperatures)
    squares = (
        np.minimum(residuals, max(constants.OUTLIER_MEDIANS * np.median(residuals), outlier)) ** 2
    )
    freedom = len(log_temperatures) - len(fit) + constants.THRESHOLD_PRIOR_INSTANCES
    prior_squares = constants.THRESHOLD_PRIOR_INSTANCES * constants.THRESHOLD_STD**2
    variance = (squares.sum() + prior_squares) / freedom
    inverse = np.linalg.inv(design.T @ design + 1e-9 * np.eye(len(fit)))
    return fit[1:], np.sqrt(variance * np.diag(inverse)[1:])
