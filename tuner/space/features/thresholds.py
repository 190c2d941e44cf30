"""A first trend of the best temperature over the features, from scans of a few instances.

Near the dip (see `tuner.space.temperature_posterior`) a run says little about the temperature. On the cliff it says much.
So we bisect for the cliff on each instance, and take the dip to move as the cliff does.
`tuner.space.features.fitting` then corrects that from the search's runs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tuner.search.axes import Array
from tuner.search.losses import shortfalls

_LEVEL = 0.4  # of a usual cliff's height: where it is located
_AT_THE_TOP, _ALIKE = 0.8, 1.5  # a share of a cliff's height, and a ratio of heights
_STRIDE = 2.5  # in ln T, beyond the end of a scan that has not bracketed its cliff
_QUIRK, _QUIRK_WORTH = 0.45, 2  # how far a cliff strays from the trend, and in how many instances
_Z_TO_BELIEVE = 3.0
_MAX_FEATURES = 3


class Scan(NamedTuple):
    """The runs on one instance and seed, from cold to hot. A failed run costs NaN."""

    heats: Array
    costs: Array


class Cliff(NamedTuple):
    heat: float  # NaN if the scan has not bracketed it
    next_try: float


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


def find_thresholds(scans: Sequence[Scan]) -> list[Cliff]:
    rises, relative = zip(*map(_rise, scans), strict=True)
    usual = float(np.median([_height(rise) for rise in rises])) if all(relative) else math.inf
    pairs = zip(scans, rises, strict=True)
    return [_cliff(scan.heats, rise, _level(rise, usual)) for scan, rise in pairs]


def _level(rise: Array, usual: float) -> float:
    """Return where to cut a cliff: at one height for all, but for those of quite another size."""
    height = _height(rise)
    if height < _LEVEL * usual and rise[-1] < _AT_THE_TOP * height:
        return math.inf  # What rise there is may be only noise on the plateau.
    levelled_off = np.isfinite(rise[-1]) and rise[-2:].min() > _AT_THE_TOP * height
    least = height / _ALIKE if levelled_off else 0.0
    return _LEVEL * min(max(usual, least), _ALIKE * height)


def _rise(scan: Scan) -> tuple[Array, bool]:
    """Return each run's shortfall from the best, infinite for a failure, and if it is a ratio."""
    gaps, relative, _ = shortfalls(scan.costs, np.zeros(len(scan.costs), np.intp))
    failed = np.isnan(gaps)
    return np.where(failed, np.inf, gaps - gaps[~failed].min(initial=0)), relative


def _height(rise: Array) -> float:
    hotter = rise[rise.argmin() :]
    return float(hotter[np.isfinite(hotter)].max(initial=0))


def _cliff(heats: Array, rise: Array, level: float) -> Cliff:
    below = np.flatnonzero(np.isfinite(rise) & (rise <= level))
    if not len(below):
        return Cliff(np.nan, heats[0] - _STRIDE)
    foot = below[-1]
    if foot == len(heats) - 1:
        return Cliff(np.nan, heats[-1] + _STRIDE)
    cold, hot = heats[foot : foot + 2]
    middle = (cold + hot) / 2
    failed = np.isinf(rise[foot + 1])
    heat = middle if failed else float(np.interp(level, rise[foot : foot + 2], [cold, hot]))
    # The coldest run may itself be on the cliff.
    return Cliff(heat, middle if foot else cold - _STRIDE)


def fit_trend(heats: Array, offsets: Array, spreads: Array) -> tuple[Array, Array]:
    """Return a slope for each feature, 0 unless it is clear, and its standard error.

    `offsets` is (scanned instances, features), and `spreads` each feature's standard deviation.
    """
    found = np.isfinite(heats)
    heats, scaled = heats[found], offsets[found] / spreads
    slopes, errors = np.zeros((2, len(spreads)))
    chosen: list[int] = []
    while len(chosen) < min(_MAX_FEATURES, len(spreads), len(heats) - 1):
        others = [feature for feature in range(len(spreads)) if feature not in chosen]
        fits = [_robust_line(scaled[:, [*chosen, feature]], heats) for feature in others]
        scores = [abs(swings[-1]) / doubts[-1] for swings, doubts in fits]
        best = int(np.argmax(scores))
        if scores[best] < _Z_TO_BELIEVE + 0.2 * np.log(len(spreads)):
            break
        chosen.append(others[best])
        slopes[chosen], errors[chosen] = fits[best]
    return slopes / spreads, errors / spreads


def _robust_line(columns: Array, heats: Array) -> tuple[Array, Array]:
    """Return the columns' slopes and standard errors. One misread cliff must not decide them."""
    design = np.column_stack([np.ones(len(heats)), columns])
    fit = np.linalg.lstsq(design, heats, rcond=None)[0]
    for loss in ("soft_l1", "cauchy"):
        fit = least_squares(lambda x: design @ x - heats, fit, loss=loss, f_scale=2 * _QUIRK).x
    misses = np.abs(design @ fit - heats)
    squares = np.minimum(misses, max(4 * np.median(misses), 2 * _QUIRK)) ** 2
    freedom = len(heats) - len(fit) + _QUIRK_WORTH
    variance = (squares.sum() + _QUIRK_WORTH * _QUIRK**2) / freedom
    inverse = np.linalg.inv(design.T @ design + 1e-9 * np.eye(len(fit)))
    return fit[1:], np.sqrt(variance * np.diag(inverse)[1:])
