"""Making costs from different instances comparable, and limiting the effect of very bad ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search import constants
from tuner.search.axes import Array


class Losses(NamedTuple):
    """Each run's shortfall from the good runs of its block, in units of a typical shortfall."""

    warped: Array  # shape (runs,), after `warp`
    unit: float  # a typical shortfall: of ln cost if `relative`, else of cost
    relative: bool
    levels: Array  # the size of a good cost in each run's block


def quantile_by_block(values: Array, blocks: NDArray[np.intp], share: float) -> Array:
    """Return, for each run, a quantile of the finite values in its block, or NaN."""
    order = np.lexsort((values, blocks))  # NaN sorts last.
    starts = np.searchsorted(blocks[order], np.arange(blocks.max() + 1))
    finite = np.bincount(blocks, np.isfinite(values))
    rank = np.maximum(finite - 1, 0) * share
    below = values[order][starts + np.floor(rank).astype(int)]
    above = values[order][starts + np.ceil(rank).astype(int)]
    return (below + (above - below) * (rank % 1))[blocks]


def shortfalls(costs: Array, blocks: NDArray[np.intp]) -> tuple[Array, bool, Array]:
    """Measure each cost against the lower quartile q of its block.

    Parameters
    ----------
    costs, blocks
        Each run's cost (NaN for a failure) and block number, shape (runs,).

    Returns
    -------
    shortfalls
        sign(cost) ln(cost / q) if all costs have one sign, else cost - q. Shape (runs,).
    relative
        Whether the first formula was used.
    levels
        Each run's q, shape (runs,).
    """
    levels = quantile_by_block(costs, blocks, constants.REFERENCE_QUANTILE)
    known = costs[np.isfinite(costs)]
    if len(known) and known.max() == 0:
        # Among maximised scores that lie close together, 0 is a collapse. It has no logarithm.
        ratios = np.divide(costs, levels, out=np.isfinite(costs) * 1.0, where=levels != 0)
        ratios[np.isnan(costs)] = np.nan
        spread = np.nanmedian(np.abs(ratios[levels < 0] - 1)) if (levels < 0).any() else np.inf
        if spread < constants.CLOSE_SCORES:
            return -np.log(np.maximum(ratios, constants.RATIO_OF_ZERO)), True, levels
    if len(known) and (known.min() > 0 or known.max() < 0):
        return np.sign(known[0]) * np.log(costs / levels), True, levels
    return costs - levels, False, levels


def _typical(sizes: Array) -> float:
    sizes = sizes[sizes > 0]
    return float(np.median(sizes)) if len(sizes) else 1.0


def losses(costs: Array, blocks: NDArray[np.intp]) -> Losses:
    """Turn costs into the values that the surrogate fits: warp(shortfall / typical shortfall).

    Parameters
    ----------
    costs
        The costs of successful runs, shape (runs,).
    blocks
        Their block numbers, from 0 and with none left out, shape (runs,).

    Returns
    -------
    Losses
        The values, and what is needed to turn them back into costs.
    """
    if not len(costs):
        return Losses(costs, 1.0, True, costs)
    gaps, relative, levels = shortfalls(costs, blocks)
    unit = _typical(np.abs(gaps))
    if not relative:  # With no ratio to go by, each block's own spread gives its scale.
        spread = quantile_by_block(np.where(gaps == 0, np.nan, np.abs(gaps)), blocks, 0.5)
        levels = np.where(spread > 0, spread, unit)
        gaps = gaps / levels * unit
    return Losses(warp(gaps / unit), unit, relative, np.abs(levels))


def warp(gaps: Array) -> Array:
    """Compress large gaps: sign(x) c (1 + ln(|x| / c)) where |x| exceeds the threshold c.

    Small gaps stay as they are, so that the optimum is that of the mean cost.
    """
    size, threshold = np.abs(gaps), constants.COMPRESSION_THRESHOLD
    compressed = np.sign(gaps) * threshold * (1 + np.log(np.fmax(size, threshold) / threshold))
    return np.where(size > threshold, compressed, gaps)


def unwarp(warped: Array) -> Array:
    """Return the inverse of `warp`."""
    size, threshold = np.abs(warped), constants.COMPRESSION_THRESHOLD
    expanded = np.sign(warped) * threshold * np.exp(size / threshold - 1)
    return np.where(size > threshold, expanded, warped)
