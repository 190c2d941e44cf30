"""Bayesian linear regression on a `Basis`, with an offset for each block of runs.

How much each axis matters, how much axes interact, and the noise are learnt by evidence
maximisation (MacKay, "Bayesian interpolation", 1992), held towards a prior while runs are few.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtri

from tuner.search.axes import Array
from tuner.search.basis import Basis

# The prior, in units of a typical loss, for an axis of weight 1.
_CURVE_SD = 0.45
_INTERACTION = 0.15  # as a share of the two axes' own effects
_RELATED = 1.5  # times that, within a family of axes
_NOISE = 0.8
_PRIOR_TERMS, _PRIOR_RUNS = 2.0, 3.0  # what the prior is worth


class Scales(NamedTuple):
    curves: Array  # a standard deviation for each axis
    interaction: float
    noise: float


def less_block_means(values: Array, blocks: NDArray[np.intp]) -> Array:
    order = np.argsort(blocks, kind="stable")
    sizes = np.bincount(blocks)
    sums = np.add.reduceat(values[order], (np.cumsum(sizes) - sizes)[sizes > 0])
    return values - (sums / sizes[sizes > 0, None])[np.cumsum(sizes > 0)[blocks] - 1]


class BayesianLinearModel:
    """The prior mean is a bowl about the search_space's centre, with curvature `bowls` along each axis.

    `emphasis` weighs the runs. `earlier` scales are refined a little, which is quicker than
    learning them anew.
    """

    def __init__(
        self,
        basis: Basis,
        rows: Array,
        values: Array,
        blocks: NDArray[np.intp],
        bowls: Array,
        emphasis: Array | None = None,
        earlier: Scales | None = None,
    ) -> None:
        self._basis, self._bowls = basis, bowls
        self._usual = Scales(_CURVE_SD * basis.axis_weights, _INTERACTION, _NOISE)
        self.scales = earlier or self._usual
        features = basis(rows)
        prior_mean = np.concatenate([np.zeros(features.shape[1] - len(bowls)), bowls])
        data = np.column_stack([features, values - features @ prior_mean])
        if len(rows):
            data = less_block_means(data, blocks)
        if emphasis is not None:
            data *= np.sqrt(emphasis)[:, None]
        products = data.T @ data
        for _ in range(2 if earlier else 8):
            self._weights = prior_mean + self._update(products, len(rows) - len(set(blocks)))

    def _prior_sd(self) -> Array:
        basis, sd = self._basis, self.scales.curves
        left, right = sd[basis.left_axis], sd[basis.right_axis]
        # Axes interact only as far as both matter.
        pairs = self.scales.interaction * left * right / np.hypot(left, right)
        pairs *= np.where(basis.related, _RELATED, min(1.0, 2 / np.sqrt(len(sd))))
        return np.concatenate([sd[basis.curve_axis], pairs, 0.5 * self._bowls])

    def _update(self, products: Array, freedom: int) -> Array:
        """Return the weights less their prior mean, and take one step in the scales."""
        gram, moment, total = products[:-1, :-1], products[:-1, -1], products[-1, -1]
        sd, noise = self._prior_sd(), self.scales.noise
        precision = gram * np.outer(sd, sd) / noise**2 + np.eye(len(sd))
        root = dtrtri(dpotrf(precision, lower=1)[0], lower=1)[0]  # covariance = root' root
        standard = root.T @ (root @ (sd * moment)) / noise**2
        weights, self._root = sd * standard, root * sd
        determined = 1 - np.einsum("ij,ij->j", root, root)

        def blend(squares: Any, count: Any, usual: Array | float) -> Array:
            return np.sqrt((squares + _PRIOR_TERMS * usual**2) / (count + _PRIOR_TERMS))

        owner = self._basis.curve_axis
        own, pairs = slice(len(owner)), slice(len(owner), -len(self._bowls))
        squares, counts = (np.bincount(owner, x[own]) for x in (weights**2, determined))
        shared = standard[pairs] @ standard[pairs] * self.scales.interaction**2
        misfit = max(total - 2 * weights @ moment + weights @ gram @ weights, 0.0)
        spare = max(freedom - determined.sum(), 0.0)
        self.scales = Scales(
            blend(squares, counts, self._usual.curves),
            float(blend(shared, determined[pairs].sum(), _INTERACTION)),
            float(np.sqrt((misfit + _PRIOR_RUNS * _NOISE**2) / (spare + _PRIOR_RUNS))),
        )
        return weights

    def mean(self, features: Array) -> Array:
        return features @ self._weights

    def sd(self, features: Array) -> Array:
        return np.linalg.norm(features @ self._root.T, axis=1)

    def draws(self, features: Array, rng: np.random.Generator, count: int) -> Array:
        """Return plausible surfaces, as (rows, count)."""
        deviations = self._root.T @ rng.standard_normal((len(self._weights), count))
        return features @ (self._weights[:, None] + deviations)
