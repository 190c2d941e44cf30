"""A Bayesian model of the loss over the box, with an offset for each block of runs.

How much each axis matters, and the noise, are learnt by evidence maximisation (MacKay, "Bayesian
interpolation", 1992), held towards a prior while there are few runs.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrf, dtrtri

from tuner.search.axes import Array, Axis, Box, Point
from tuner.search.basis import MARGIN, Basis
from tuner.search.scores import losses

# The prior, in units of a typical loss, for an axis of weight 1.
CURVE_SD = 0.45
PAIR_SHARE = 0.5
BOWL = 2.0
PRIOR_RUNS = 2.0
_NOISE_RUNS = 6.0
_FAILURE_NEIGHBOURS = 10


class Observation(NamedTuple):
    point: Point
    cost: float  # NaN for a failed run
    block: Hashable  # Runs of one block share an instance and a seed.


class Model:
    """With `by_size`, blocks count in proportion to their costs, as in a mean of raw scores."""

    def __init__(
        self,
        box: Box,
        observations: Sequence[Observation],
        by_size: bool = False,
        earlier: "Model | None" = None,
    ) -> None:
        self.box = box
        rows = box.to_unit([o.point for o in observations]).reshape(-1, len(box))
        near = np.flatnonzero((np.abs(rows - 0.5) <= 0.5 + MARGIN).all(axis=1)).tolist()
        numbers: dict[Hashable, int] = {}
        blocks = [numbers.setdefault(observations[i].block, len(numbers)) for i in near]
        costs = np.array([observations[i].cost for i in near], dtype=float)
        self.rows, self.failed = rows[near], ~np.isfinite(costs)
        self.basis = Basis(box, len(near))
        self.unit, self.relative = 1.0, True

        weights = np.array([axis.weight for axis in box.axes])
        self._usual = (CURVE_SD * weights) ** 2
        self._bowls = BOWL * weights**2
        self.variances: Array = earlier.variances if earlier else self._usual
        self.noise: float = earlier.noise if earlier else 0.8
        features = self.basis(self.rows)
        self._prior_mean = np.zeros(features.shape[1])
        self._prior_mean[-len(box) :] = self._bowls
        targets, dof = np.zeros(0), 0
        if len(near):
            costs[self.failed] = np.nan
            seen = losses(costs, np.array(blocks))
            self.unit, self.relative = seen.unit, seen.relative
            both = np.column_stack([features, seen.warped - features @ self._prior_mean])
            both = _less_block_means(both, np.array(blocks))
            if by_size and seen.levels.any():
                both *= np.sqrt(seen.levels / seen.levels.mean())[:, None]
            features, targets, dof = both[:, :-1], both[:, -1], len(near) - len(numbers)
        self._fit(features, targets, dof, rounds=2 if earlier else 8)
        self._start = box.to_unit([earlier.best_point])[0] if earlier else box.centre

    def _prior_sd(self) -> Array:
        basis, sd = self.basis, np.sqrt(self.variances)
        left, right = sd[basis.left_axis], sd[basis.right_axis]
        # Axes interact only as far as both matter.
        pairs = PAIR_SHARE * left * right / np.hypot(left, right)
        pairs *= np.where(basis.related, 1.5, min(1.0, 2 / np.sqrt(len(sd))))
        return np.concatenate([sd[basis.curve_axis], pairs, 0.5 * self._bowls])

    def _fit(self, features: Array, targets: Array, dof: int, rounds: int) -> None:
        gram, moment = features.T @ features, features.T @ targets
        owner = self.basis.curve_axis
        for _ in range(rounds):
            sd = self._prior_sd()
            precision = gram * np.outer(sd, sd) / self.noise**2 + np.eye(len(sd))
            root = dtrtri(dpotrf(precision, lower=1)[0], lower=1)[0]  # covariance = root' root
            whitened = root.T @ (root @ (sd * moment)) / self.noise**2
            self._weights = self._prior_mean + sd * whitened
            self._root = root * sd
            determined = 1 - np.einsum("ij,ij->j", root, root)
            sizes = np.bincount(owner, (sd * whitened)[: len(owner)] ** 2)
            counts = np.bincount(owner, determined[: len(owner)])
            self.variances = (sizes + PRIOR_RUNS * self._usual) / (counts + PRIOR_RUNS)
            residuals = targets - features @ (sd * whitened)
            left = max(dof - determined.sum(), 0.0)
            self.noise = np.sqrt((residuals @ residuals + _NOISE_RUNS * 0.3) / (left + _NOISE_RUNS))

    def mean(self, rows: Array) -> Array:
        return self.basis(rows) @ self._weights

    def draws(self, rows: Array, rng: np.random.Generator, count: int) -> Array:
        """Return plausible loss surfaces at `rows`, as (rows, count)."""
        deviations = self._root.T @ rng.standard_normal((len(self._weights), count))
        return self.basis(rows) @ (self._weights[:, None] + deviations)

    def excess(self, rows: Array, reference: Array) -> tuple[Array, Array]:
        """Return the mean and standard deviation of the loss at `rows` over that at `reference`."""
        differences = self.basis(rows) - self.basis(reference[None])
        return differences @ self._weights, np.linalg.norm(differences @ self._root.T, axis=1)

    def around(self, row: Array, rng: np.random.Generator, count: int, reach: float) -> Array:
        """Return points scattered about `row`, each moved along only a few axes."""
        moved = rng.random((count, len(row))) < 6 / len(row)
        steps = rng.standard_normal((count, len(row))) * reach
        for index, axis in enumerate(self.box.axes):
            if axis.choices:  # Choices have no order, so any other is as near as the next.
                steps[:, index] = (rng.random(count) - row[index]) * (rng.random(count) < 0.5)
        return self.box.snap(row + steps * moved)

    def climb(self, start: Array, reaches: Sequence[float]) -> Array:
        rng = np.random.default_rng(0)
        for reach in reaches:
            rows = np.vstack([start, self.around(start, rng, 96, reach)])
            start = rows[np.argmin(self.mean(rows))]
        return start

    @cached_property
    def best_row(self) -> Array:
        """A quick estimate of the optimum, which each refit carries further."""
        starts = self.box.snap(np.vstack([self._start, self.rows[-64:]]))
        return self.climb(starts[np.argmin(self.mean(starts))], (0.2, 0.05))

    @property
    def best_point(self) -> Point:
        return self.box.from_unit(self.best_row)

    def widened_axes(self) -> tuple[Axis, ...]:
        """Return the box's axes, each grown if the optimum presses on its end and clearly gains."""
        inward = np.tile(self.best_row, (len(self.box), 1))
        np.fill_diagonal(inward, 0.5)
        loss, doubt = self.excess(inward, self.best_row)
        best = self.best_point
        return tuple(
            axis.widened(best[axis.name]) if clear else axis
            for axis, clear in zip(self.box.axes, loss > 1.5 * doubt, strict=True)
        )

    def recommend(self) -> Point:
        """Return the model's optimum; or, if runs have failed near it, the best that is safe."""
        repeats = 2 + len(self.box) // 2
        row = self.climb(self.best_row, np.repeat([0.3, 0.1, 0.03, 0.01], repeats).tolist())
        if self.failed.any() and not self.failed.all() and self._near_failure(row):
            proven = self.box.snap(self.rows[~self.failed])
            ranked = proven[np.argsort(self.mean(proven))[:200]]
            row = next((r for r in ranked if not self._near_failure(r)), ranked[0])
        return self.box.from_unit(row)

    def _near_failure(self, row: Array) -> bool:
        """Distance counts along the axes that tell failed runs from the rest."""
        failed, passed = self.rows[self.failed], self.rows[~self.failed]
        telling = np.abs(np.abs(failed - row).mean(axis=0) - np.abs(passed - row).mean(axis=0))
        telling = np.maximum(telling, np.abs(failed.mean(axis=0) - passed.mean(axis=0)))
        distances = ((self.rows - row) ** 2) @ telling**2
        return bool(self.failed[np.argsort(distances)[:_FAILURE_NEIGHBOURS]].any())


def _less_block_means(values: Array, blocks: NDArray[np.intp]) -> Array:
    order = np.argsort(blocks, kind="stable")
    sizes = np.bincount(blocks)
    sums = np.add.reduceat(values[order], np.cumsum(sizes) - sizes)
    return values - (sums / sizes[:, None])[blocks]
