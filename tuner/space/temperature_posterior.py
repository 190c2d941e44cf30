"""Where an annealer's best temperature lies, from a few noisy runs.

Against x = ln T, the cost is nearly constant where it is too cold, has a narrow minimum, and rises
steeply where it is too hot. With the logistic function s, the curves that we fit are

    c(x) = s((x - hot distance) / hot width) + cold height * s((-x - cold distance) / cold width),

each moved so that its minimum is 0 at x = 0. If the best ln T is m, a run's loss is taken to be

    loss / height = c(x - m) + offset of its block + error,
    variance of the error = noise^2 + (CURVE_RELATIVE_ERROR * c(x - m))^2.

The likelihood of m is summed over a grid of curves, noises and heights. Unlike the best run, the
posterior is not misled by one lucky cold run. If all runs were too cold, it lies beyond them.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array
from tuner.search.losses import shortfalls
from tuner.space import constants

# Distances in ln T from the optimum, at which the curves are tabulated.
_OFFSETS = np.arange(
    -2 * constants.GRID_HALF_RANGE,
    2 * constants.GRID_HALF_RANGE + constants.GRID_STEP / 2,
    constants.GRID_STEP,
)


@cache
def _curves() -> tuple[Array, Array]:
    """Return the curves at `_OFFSETS` and 1 / variance, each of shape (curves, offsets)."""

    def rise(x: Array, distance: float, width: float) -> Array:
        return 1 / (1 + np.exp((distance - x) / width))

    curves, weights = [], []
    shapes = product(constants.HOT_RISES, constants.COLD_RISES, constants.COLD_HEIGHTS)
    for hot, cold, height in shapes:
        curve = rise(_OFFSETS, *hot) + height * rise(-_OFFSETS, *cold)
        curve = np.interp(_OFFSETS + _OFFSETS[curve.argmin()], _OFFSETS, curve - curve.min())
        for noise in constants.CURVE_NOISES:
            curves.append(curve)
            weights.append(1 / (noise**2 + (constants.CURVE_RELATIVE_ERROR * curve) ** 2))
    return np.array(curves), np.array(weights)


def _without_unrelated_failures(
    log_temperatures: Array, costs: Array, blocks: NDArray[np.intp]
) -> tuple[Array, Array, NDArray[np.intp]]:
    """Leave out each failure between two good runs: the temperature was not its cause."""
    ok = np.isfinite(costs)
    colder = log_temperatures < log_temperatures[ok].min(initial=np.inf)
    hotter = log_temperatures > log_temperatures[ok].max(initial=-np.inf)
    kept = ok | colder | hotter
    return log_temperatures[kept], costs[kept], np.unique(blocks[kept], return_inverse=True)[1]


def _without_repeats(
    log_temperatures: Array, costs: Array, blocks: NDArray[np.intp]
) -> tuple[Array, Array, NDArray[np.intp]]:
    """Of a block's coldest runs with one and the same cost, keep the hottest.

    They accept no worsening move, so they repeat one run. It must not count several times.
    """
    kept = np.ones(len(log_temperatures), bool)
    for block in np.unique(blocks):
        runs = np.flatnonzero(blocks == block)
        runs = runs[np.argsort(log_temperatures[runs])]
        if len(different := np.flatnonzero(costs[runs] != costs[runs[0]])):
            kept[runs[: max(different[0] - 1, 0)]] = False
    return log_temperatures[kept], costs[kept], blocks[kept]


class TemperaturePosterior:
    """The posterior of the best ln T, on a grid.

    Parameters
    ----------
    guess
        The centre of the prior, in ln T.
    log_temperatures, costs, blocks
        Each run's ln T, cost (NaN for a failure) and block number, shape (runs,).
    coldest
        If it is given, the prior is flat from there to the guess.

    Attributes
    ----------
    places, log_likelihood
        The grid of ln T, and the log likelihood on it.
    flat
        Whether all runs of each block had the same cost.
    support
        The log odds that the temperature matters at all.
    """

    def __init__(
        self,
        guess: float,
        log_temperatures: Array,
        costs: Array,
        blocks: NDArray[np.intp],
        coldest: float | None = None,
    ) -> None:
        log_temperatures, costs, blocks = _without_repeats(
            *_without_unrelated_failures(log_temperatures, costs, blocks)
        )
        below = 0.0 if coldest is None else guess - coldest
        self.places = guess + np.arange(
            -constants.GRID_HALF_RANGE - below,
            constants.GRID_HALF_RANGE + constants.GRID_STEP / 2,
            constants.GRID_STEP,
        )
        degrees = constants.GUESS_DEGREES
        distances = (
            self.places - np.clip(self.places, guess - below, guess)
        ) / constants.GUESS_SCALE
        log_odds = -(degrees + 1) / 2 * np.log1p(distances**2 / degrees)
        log_odds -= np.logaddexp.reduce(log_odds)
        self.log_likelihood = np.zeros(len(self.places))
        gaps = shortfalls(costs, blocks)[0]
        failure_gap = constants.FAILURE_LOSS_FACTOR * np.nanmax(np.abs(gaps), initial=0)
        gaps = np.nan_to_num(gaps, nan=failure_gap or 1.0)
        self.flat = not np.ptp(gaps)
        self.support = 0.0
        if not self.flat:
            large = np.quantile(np.abs(gaps[gaps != 0]), constants.LARGE_LOSS_QUANTILE)
            likelihoods = self._log_likelihoods(log_temperatures, np.arcsinh(gaps / large), blocks)
            self.log_likelihood = likelihoods[:-1]
            log_odds = log_odds + self.log_likelihood
            self.support = np.logaddexp.reduce(log_odds) - likelihoods[-1]
        odds = np.exp(log_odds - log_odds.max())
        self._cumulative = (np.cumsum(odds) - odds / 2) / odds.sum()

    def _log_likelihoods(
        self, log_temperatures: Array, gaps: Array, blocks: NDArray[np.intp]
    ) -> Array:
        """Return the log likelihood of each place, and last of a constant cost.

        The gaps are regressed on each curve, with an offset for each block. `curve` and `weight`
        have shape (curves, places + 1, runs), and `fit` (heights, curves, places + 1).
        """
        offsets = np.vstack(
            [log_temperatures - self.places[:, None], np.zeros(len(log_temperatures))]
        )
        slots = np.rint((offsets - _OFFSETS[0]) / constants.GRID_STEP).astype(np.intp)
        curve, weight = (table[:, np.clip(slots, 0, len(_OFFSETS) - 1)] for table in _curves())
        members = np.eye(blocks.max() + 1)[blocks]
        totals = weight @ members

        def covariance(first: Array, second: Array) -> Array:
            left, right = (weight * first) @ members, (weight * second) @ members
            return (weight * first * second).sum(-1) - (left * right / totals).sum(-1)

        # The curves' units are the hot side's height, which is also the scale of the noise.
        scale = np.ptp(gaps) * np.geomspace(*constants.HOT_HEIGHTS)[:, None, None]
        misfit = covariance(gaps, gaps) / scale**2 - 2 * covariance(curve, gaps) / scale
        misfit += covariance(curve, curve)
        dof = len(gaps) - members.shape[1]
        fit = 0.5 * (np.log(weight).sum(-1) - np.log(totals).sum(-1) - misfit) - dof * np.log(scale)
        return np.logaddexp.reduce(fit.reshape(-1, len(offsets)), axis=0)

    @property
    def place(self) -> float:
        """The ln T to search around. It is above the median, as cold runs show no slope."""
        return float(self.quantiles([constants.CENTRE_QUANTILE])[0])

    def quantiles(self, shares: Array | list[float]) -> Array:
        """Return the ln T below which each of these shares of the posterior lies."""
        return np.interp(shares, self._cumulative, self.places)
