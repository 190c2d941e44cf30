"""Making costs from different instances comparable, and taming the terrible ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array

KNEE = 2.5  # Losses are compressed beyond this many typical losses.


class Losses(NamedTuple):
    """Each run's shortfall from the good runs of its block, in units of a typical shortfall."""

    warped: Array
    unit: float  # a typical shortfall: of ln cost if `relative`, else of cost
    relative: bool
    levels: Array  # the size of a good cost in each run's block


def _quantile_by_block(values: Array, blocks: NDArray[np.intp], share: float) -> Array:
    """Return, for each run, a quantile of the finite values in its block, or NaN."""
    order = np.lexsort((values, blocks))  # NaN sorts last.
    starts = np.searchsorted(blocks[order], np.arange(blocks.max() + 1))
    finite = np.bincount(blocks, np.isfinite(values))
    place = np.maximum(finite - 1, 0) * share
    below, above = (values[order][starts + pick(place).astype(int)] for pick in (np.floor, np.ceil))
    return (below + (above - below) * (place % 1))[blocks]


def shortfalls(costs: Array, blocks: NDArray[np.intp]) -> tuple[Array, bool, Array]:
    """Return (shortfall from the block's lower quartile, is it a log ratio, the quartile)."""
    levels = _quantile_by_block(costs, blocks, 0.25)
    known = costs[np.isfinite(costs)]
    if len(known) and (known.min() > 0 or known.max() < 0):
        return np.sign(known[0]) * np.log(costs / levels), True, levels
    return costs - levels, False, levels


def _typical(sizes: Array) -> float:
    sizes = sizes[sizes > 0]
    return float(np.median(sizes)) if len(sizes) else 1.0


def losses(costs: Array, blocks: NDArray[np.intp]) -> Losses:
    """`blocks` numbers the blocks from 0, with none left out."""
    if not len(costs):
        return Losses(costs, 1.0, True, costs)
    gaps, relative, levels = shortfalls(costs, blocks)
    unit = _typical(np.abs(gaps))
    if not relative:  # With no ratio to go by, each block's own spread gives its scale.
        spread = _quantile_by_block(np.where(gaps == 0, np.nan, np.abs(gaps)), blocks, 0.5)
        levels = np.where(spread > 0, spread, unit)
        gaps = gaps / levels * unit
    return Losses(warp(gaps / unit), unit, relative, np.abs(levels))


def warp(gaps: Array) -> Array:
    """Leave small gaps alone, so that the optimum is that of the mean; large ones grow as logs."""
    size = np.abs(gaps)
    return np.where(
        size > KNEE, np.sign(gaps) * KNEE * (1 + np.log(np.fmax(size, KNEE) / KNEE)), gaps
    )


def unwarp(warped: Array) -> Array:
    size = np.abs(warped)
    return np.where(size > KNEE, np.sign(warped) * KNEE * np.exp(size / KNEE - 1), warped)
