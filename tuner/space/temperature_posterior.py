"""Where an annealer's best temperature lies, from a few noisy runs.

Against ln T, cost is a wide plateau where it is too cold, a narrow dip, and a cliff where it is too
hot, which may level off again. We fit a family of such curves at every position, and weigh each
position by how well the whole family fits there. Unlike the best run, that is not led astray by
luck on the plateau; and a scan that saw only plateau puts the weight beyond its ends.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array
from tuner.search.losses import shortfalls

_STEP, _SPAN = 0.2, 22.0
_OFFSETS = np.arange(-2 * _SPAN, 2 * _SPAN + _STEP / 2, _STEP)
_CLIFFS = ((1.5, 0.35), (2.3, 0.5), (3.3, 0.8), (5.5, 1.3))  # distance from the dip, and width
_PLATEAUS = ((1.0, 0.35), (2.0, 0.7))
_PLATEAU_HEIGHTS = (0.01, 0.04, 0.15, 0.5, 1.5)  # as shares of the cliff's height, as is the noise
_NOISES = (0.01, 0.04, 0.2)
_MISFIT = 0.25  # No curve is exact: allow this share of its height.
_LEANING = 0.68
_GUESS_ERROR = 3.0  # how far a user's ln T0 usually is from the best


@cache
def _curves() -> tuple[Array, Array]:
    """Return the curves at `_OFFSETS` from their dips, and the weight of a run at each point."""

    def rise(x: Array, distance: float, width: float) -> Array:
        return 1 / (1 + np.exp((distance - x) / width))

    curves, weights = [], []
    for cliff, plateau, height in product(_CLIFFS, _PLATEAUS, _PLATEAU_HEIGHTS):
        curve = rise(_OFFSETS, *cliff) + height * rise(-_OFFSETS, *plateau)
        curve = np.interp(_OFFSETS + _OFFSETS[curve.argmin()], _OFFSETS, curve - curve.min())
        for noise in _NOISES:
            curves.append(curve)
            weights.append(1 / (noise**2 + (_MISFIT * curve) ** 2))
    return np.array(curves), np.array(weights)


def _without_mishaps(
    heats: Array, costs: Array, blocks: NDArray[np.intp]
) -> tuple[Array, Array, NDArray[np.intp]]:
    """Drop each failure that has good runs both hotter and colder: the heat was not its cause."""
    ok = np.isfinite(costs)
    kept = ok | (heats < heats[ok].min(initial=np.inf)) | (heats > heats[ok].max(initial=-np.inf))
    return heats[kept], costs[kept], np.unique(blocks[kept], return_inverse=True)[1]


def _without_echoes(
    heats: Array, costs: Array, blocks: NDArray[np.intp]
) -> tuple[Array, Array, NDArray[np.intp]]:
    """Of a block's coldest runs with one and the same cost, keep the hottest.

    They are one frozen walk over again. If it was lucky, it must not count as several.
    """
    kept = np.ones(len(heats), bool)
    for block in np.unique(blocks):
        runs = np.flatnonzero(blocks == block)
        runs = runs[np.argsort(heats[runs])]
        if len(thawed := np.flatnonzero(costs[runs] != costs[runs[0]])):
            kept[runs[: max(thawed[0] - 1, 0)]] = False
    return heats[kept], costs[kept], blocks[kept]


class TemperaturePosterior:
    """A probability for each position of the dip. `costs` holds NaN for a failed run."""

    def __init__(self, guess: float, heats: Array, costs: Array, blocks: NDArray[np.intp]) -> None:
        heats, costs, blocks = _without_echoes(*_without_mishaps(heats, costs, blocks))
        self.places = guess + np.arange(-_SPAN, _SPAN + _STEP / 2, _STEP)
        log_odds = -2 * np.log1p(((self.places - guess) / _GUESS_ERROR) ** 2 / 3)
        log_odds -= np.logaddexp.reduce(log_odds)
        self.log_prior = log_odds
        self.log_likelihood = np.zeros(len(self.places))
        gaps = shortfalls(costs, blocks)[0]
        gaps = np.nan_to_num(gaps, nan=2 * np.nanmax(np.abs(gaps), initial=0) or 1.0)
        self.flat = not np.ptp(gaps)
        self.support = 0.0  # the log odds that the temperature matters at all
        if not self.flat:
            large = np.quantile(np.abs(gaps[gaps != 0]), 0.8)
            evidence = self._evidence(heats, np.arcsinh(gaps / large), blocks)
            self.log_likelihood = evidence[:-1]
            log_odds = log_odds + self.log_likelihood
            self.support = np.logaddexp.reduce(log_odds) - evidence[-1]
        odds = np.exp(log_odds - log_odds.max())
        self._cumulative = (np.cumsum(odds) - odds / 2) / odds.sum()

    def _evidence(self, heats: Array, gaps: Array, blocks: NDArray[np.intp]) -> Array:
        """Return the log likelihood of each place, and last of there being no dip or cliff.

        The gaps are regressed on each curve, with an offset for each block.
        """
        offsets = np.vstack([heats - self.places[:, None], np.zeros(len(heats))])
        slots = np.rint((offsets - _OFFSETS[0]) / _STEP).astype(np.intp)
        curve, weight = (table[:, np.clip(slots, 0, len(_OFFSETS) - 1)] for table in _curves())
        members = np.eye(blocks.max() + 1)[blocks]
        totals = weight @ members

        def covariance(first: Array, second: Array) -> Array:
            left, right = (weight * first) @ members, (weight * second) @ members
            return (weight * first * second).sum(-1) - (left * right / totals).sum(-1)

        # The curves' units are the cliff's height, which is also the scale of the noise.
        scale = np.ptp(gaps) * np.geomspace(0.6, 20, 8)[:, None, None]
        misfit = covariance(gaps, gaps) / scale**2 - 2 * covariance(curve, gaps) / scale
        misfit += covariance(curve, curve)
        dof = len(gaps) - members.shape[1]
        fit = 0.5 * (np.log(weight).sum(-1) - np.log(totals).sum(-1) - misfit) - dof * np.log(scale)
        return np.logaddexp.reduce(fit.reshape(-1, len(offsets)), axis=0)

    @property
    def place(self) -> float:
        """Hotter than the median: a search finds its way off the cliff, but not the plateau."""
        return float(self.quantiles([_LEANING])[0])

    def quantiles(self, shares: Array | list[float]) -> Array:
        return np.interp(shares, self._cumulative, self.places)
