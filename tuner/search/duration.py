"""Keeping the search away from points whose runs take longer than they may."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search import constants
from tuner.search.axes import Array, Point
from tuner.search.basis import Basis
from tuner.search.linear_model import BayesianLinearModel
from tuner.search.losses import quantile_by_block


class TimeAllowance(NamedTuple):
    """A run may take `seconds`, or as long as a run at `reference`, whichever is longer."""

    reference: Point
    seconds: float


class Overrun(NamedTuple):
    """A model of ln(seconds), in multiples of `unit`, and what it allows."""

    model: BayesianLinearModel
    unit: float
    reference: Array  # the basis functions at the reference, shape (1, functions)
    allowed: float  # ln(seconds / the reference's seconds)

    def __call__(self, features: Array) -> Array:
        """Return by how much ln(seconds) passes what is allowed, or 0. Shape (points,)."""
        excess = self.unit * self.model.mean(features - self.reference)
        return np.maximum(excess - self.allowed - constants.TOLERATED_OVERRUN, 0.0)


def fit_overrun(
    basis: Basis,
    rows: Array,
    seconds: Array,
    blocks: NDArray[np.intp],
    reference: Array,
    free_seconds: float,
) -> Overrun | None:
    """Model the time of a run, if some points take too long beyond all doubt.

    Otherwise it returns None. Measured times then have no effect on the search, so a
    deterministic solver gives the same study each time.

    Parameters
    ----------
    rows, seconds, blocks
        Of the successful runs: shapes (runs, axes), (runs,) and (runs,).
    reference, free_seconds
        As in `TimeAllowance`, with the point as a row.
    """
    if len(rows) < constants.LEAST_TIMED_RUNS or seconds.min() <= 0:
        return None
    logs = np.log(seconds)
    gaps = logs - quantile_by_block(logs, blocks, 0.5)
    low, high = np.quantile(gaps, constants.TIME_CLIP_QUANTILES).tolist()
    typical = float(np.median(seconds))
    noticeable = np.log1p(constants.CLEAR_OVERRUN + constants.CLEAR_OVERRUN_SECONDS / typical)
    if high - low < noticeable:
        return None
    gaps = np.clip(gaps, low, high)
    unit = float(gaps.std())
    model = BayesianLinearModel(basis, rows, gaps / unit, blocks, np.zeros(rows.shape[1]))
    at_reference = basis(np.clip(reference, -constants.MARGIN, 1 + constants.MARGIN)[None])
    differences = basis(rows) - at_reference
    excess, std = unit * model.mean(differences), unit * model.std(differences)
    allowed = float(np.log(max(free_seconds / np.exp(np.median(logs - excess)), 1.0)))
    if (excess - constants.OVERRUN_Z * std).max() < allowed + noticeable:
        return None
    return Overrun(model, unit, at_reference, allowed)
