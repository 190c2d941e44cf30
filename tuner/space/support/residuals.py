"""The runs' real losses against the model's, which compresses the large ones."""

import numpy as np
from scipy.optimize import nnls

from tuner.search.axes import Array
from tuner.search.losses import quantile_by_block
from tuner.space.support import constants
from tuner.space.support.cells import Indices

_TINY = 1e-9


def centred(values: Array, blocks: Indices, weights: Array) -> Array:
    """Subtract its block's weighted mean from each run's value."""
    means = np.bincount(blocks, weights * values) / np.bincount(blocks, weights)
    return np.asarray(values - means[blocks])


class Residuals:
    """What is left of the real losses after the model's prediction.

    How much a loss was compressed depends on the other runs of its block, so that is undone by a
    fit: real = g(model) + offset of the block, where g(x) = x + sum of b_k max(x - knot_k, 0) and
    b_k >= 0. A residual's variance is in proportion to 1 + (spread g)^2, since the model is less
    exact where the loss is large. The two are fitted in turn.

    Parameters
    ----------
    losses, predicted
        Of each successful run: as measured; and by the model, against the candidate.
    blocks
        Numbered from 0, with none left out.

    Attributes
    ----------
    weights
        The inverse of each run's relative variance.
    values
        The residuals, less the median of their block.
    tamed
        The same, with the wildest cut back, so that a collapse does not count as noise.
    spread
        As above.
    reach
        The largest g from which the spread was learnt.
    """

    def __init__(self, losses: Array, predicted: Array, blocks: Indices) -> None:
        self._blocks = blocks
        self._slopes = np.zeros(len(constants.KNOTS))
        self.weights = 1 / (1 + np.maximum(predicted, 0) ** 2)
        self._measure(losses, predicted)
        for _ in range(constants.EXPANSION_FITS):
            wanted = self.expanded(predicted) + self.tamed - predicted
            columns = [*_hinges(predicted).T, wanted]
            table = np.column_stack([centred(own, blocks, self.weights) for own in columns])
            table *= np.sqrt(self.weights)[:, None]
            self._slopes = nnls(table[:, :-1], table[:, -1])[0]
            self._measure(losses, predicted)

    def expanded(self, losses: Array) -> Array:
        """Return g of the model's losses."""
        return np.asarray(losses + _hinges(losses) @ self._slopes)

    def _measure(self, losses: Array, predicted: Array) -> None:
        """Choose the spread by Laplace's likelihood, which a few wild runs do not decide."""
        expected = self.expanded(predicted)
        self.values = losses - expected
        self.values -= quantile_by_block(self.values, self._blocks, 0.5)
        spreads = np.array(constants.SPREADS)
        # If most runs beat the candidate, they set the level of a good run.
        above_best = np.maximum(expected - min(np.median(expected), 0), 0)
        stds = np.hypot(1, spreads[:, None] * above_best)
        sizes = np.abs(self.values) / stds
        limits = constants.TAMING * np.quantile(sizes, 0.75, axis=1) + _TINY
        scales = np.minimum(sizes, limits[:, None]).mean(axis=1) + _TINY
        best = (np.log(stds).mean(axis=1) + np.log(scales)).argmin()
        self.spread, self.weights = float(spreads[best]), stds[best] ** -2.0
        self.reach = float(above_best.max())
        self.tamed = np.clip(self.values, -limits[best] * stds[best], limits[best] * stds[best])


def _hinges(losses: Array) -> Array:
    return np.maximum(losses[..., None] - constants.KNOTS, 0)
