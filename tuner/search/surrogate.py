"""What the runs so far say about the loss, and the risk of failure, anywhere in the search_space."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array, Axis, Point, SearchSpace
from tuner.search.basis import MARGIN, Basis
from tuner.search.linear_model import BayesianLinearModel
from tuner.search.losses import losses

_BOWL = 2.0  # the prior curvature of the loss along an axis of prior_curvature 1
_FAILURE = 4.0  # A failure, on the scale that a `BayesianLinearModel` expects.
_TOLERATED_RISK = 0.08
_RISK_PENALTY = 100.0  # typical losses, for each unit of probability
_SAFE_NEIGHBOURS = 6
_WHOLE_BLOCK = 3  # runs
_CAUTION = 1.0  # standard deviations


class Observation(NamedTuple):
    point: Point
    cost: float  # NaN for a failed run
    block: Hashable  # Runs of one block share an instance and a seed.


class Fitted(NamedTuple):
    """The successful runs in and near the search_space."""

    indices: list[int]  # among the observations
    blocks: NDArray[np.intp]
    losses: Array
    predicted: Array  # but for each block's offset


class Surrogate:
    """With `by_size`, blocks count in proportion to their costs, as in a mean of raw scores.

    Failures have a surface of their own. As a cliff in the loss they would bend it far from the
    edge, and the best point is often near the edge.
    """

    def __init__(
        self,
        search_space: SearchSpace,
        observations: Sequence[Observation],
        by_size: bool = False,
        earlier: "Surrogate | None" = None,
    ) -> None:
        self.search_space = search_space
        rows = search_space.to_unit([o.point for o in observations]).reshape(-1, len(search_space))
        near = np.flatnonzero((np.abs(rows - 0.5) <= 0.5 + MARGIN).all(axis=1)).tolist()
        numbers: dict[Hashable, int] = {}
        blocks = np.array([numbers.setdefault(observations[i].block, len(numbers)) for i in near])
        costs = np.array([observations[i].cost for i in near], dtype=float)
        self.rows, self._failed = rows[near], ~np.isfinite(costs)
        self._basis = Basis(search_space, len(near))
        self._start = (
            search_space.to_unit([earlier.best_point])[0] if earlier else search_space.centre
        )

        ok = ~self._failed
        kept_blocks = np.unique(blocks[ok], return_inverse=True)[1]
        seen = losses(costs[ok], kept_blocks)
        self.unit, self.relative = seen.unit, seen.relative
        self._loss: BayesianLinearModel = BayesianLinearModel(
            self._basis,
            self.rows[ok],
            seen.warped,
            kept_blocks,
            bowls=_BOWL * np.array([axis.prior_curvature for axis in search_space.axes]),
            emphasis=seen.levels / seen.levels.mean() if by_size and ok.any() else None,
            earlier=earlier._loss.scales if earlier else None,
        )
        self.noise = self._loss.scales.noise
        self._kept = np.array(near, dtype=int)[ok].tolist(), kept_blocks, seen.warped
        # Where every run of a block failed, its instance or seed is to blame, and not the points.
        sizes = np.bincount(blocks.astype(np.intp))
        self._informative = np.isin(blocks, [*blocks[ok], *np.flatnonzero(sizes < _WHOLE_BLOCK)])
        self._risk = None
        if self._failed.any() and ok.any():
            outcomes = _FAILURE * self._failed
            self._risk = BayesianLinearModel(
                self._basis, self.rows, outcomes, blocks, np.zeros(len(search_space))
            )
            self._safe_level = np.median(self._risk.mean(self._basis(self.rows[ok][-500:])))

    @property
    def fitted(self) -> Fitted:
        return Fitted(*self._kept, self._loss.mean(self._basis(self.rows[~self._failed])))

    def _penalty(self, features: Array) -> Array:
        if self._risk is None:
            return np.zeros(len(features))
        risk = (self._risk.mean(features) - self._safe_level) / _FAILURE
        return _RISK_PENALTY * np.maximum(risk - _TOLERATED_RISK, 0.0)

    def mean(self, rows: Array) -> Array:
        features = self._basis(rows)
        return self._loss.mean(features) + self._penalty(features)

    def draws(self, rows: Array, rng: np.random.Generator, count: int) -> Array:
        """Return plausible losses at `rows`, as (rows, count)."""
        features = self._basis(rows)
        return self._loss.draws(features, rng, count) + self._penalty(features)[:, None]

    def excess(self, rows: Array, reference: Array) -> tuple[Array, Array]:
        """Return the mean and standard deviation of the loss at `rows` over that at `reference`."""
        differences = self._basis(rows) - self._basis(reference[None])
        return self._loss.mean(differences), self._loss.sd(differences)

    def is_risky(self, rows: Array) -> NDArray[np.bool_]:
        return self._penalty(self._basis(rows)) > 0

    def around(self, row: Array, rng: np.random.Generator, count: int, reach: float) -> Array:
        """Return points scattered about `row`, each moved along only a few axes."""
        moved = rng.random((count, len(row))) < 6 / len(row)
        steps = rng.standard_normal((count, len(row))) * reach
        for index, axis in enumerate(self.search_space.axes):
            if axis.choices:  # Choices have no order, so any other is as near as the next.
                steps[:, index] = (rng.random(count) - row[index]) * (rng.random(count) < 0.5)
        return self.search_space.snap(row + steps * moved)

    def _cautious(self, rows: Array) -> Array:
        """Return the mean loss, plus the doubt about what leaving a proven centre gains."""
        proven = np.array([axis.trusted_centre for axis in self.search_space.axes])
        if not proven.any():
            return self.mean(rows)
        stayed = self.search_space.snap(np.where(proven, self.search_space.centre, rows))
        return self.mean(rows) + _CAUTION * self._loss.sd(self._basis(rows) - self._basis(stayed))

    def _climb(self, loss: Callable[[Array], Array], start: Array, reaches: Array) -> Array:
        rng = np.random.default_rng(len(self.rows))
        for reach in reaches:
            rows = np.vstack([start, self.around(start, rng, 96, reach)])
            start = rows[np.argmin(loss(rows))]
        return start

    @cached_property
    def best_row(self) -> Array:
        """A quick estimate of the optimum, which each refit carries further."""
        starts = self.search_space.snap(np.vstack([self._start, self.rows[-64:]]))
        return self._climb(self.mean, starts[np.argmin(self.mean(starts))], np.array([0.2, 0.05]))

    @property
    def best_point(self) -> Point:
        return self.search_space.from_unit(self.best_row)

    def widened_axes(self) -> tuple[Axis, ...]:
        """Return the search_space's axes, each grown if the optimum presses on its end and clearly gains."""
        inward = np.tile(self.best_row, (len(self.search_space), 1))
        np.fill_diagonal(inward, 0.5)
        loss, doubt = self.excess(inward, self.best_row)
        best = self.best_point
        return tuple(
            axis.widened(best[axis.name]) if clear else axis
            for axis, clear in zip(self.search_space.axes, loss > 1.5 * doubt, strict=True)
        )

    def recommend(self) -> Point:
        """Return the model's optimum; or, if runs have failed near it, the best that is safe."""
        repeats = 2 + len(self.search_space) // 2
        starts = np.vstack([self.best_row, self.search_space.centre])
        start = starts[np.argmin(self._cautious(starts))]
        row = self._climb(self._cautious, start, np.repeat([0.3, 0.1, 0.03, 0.01], repeats))
        safer = self.best_proven() if self._near_failure(row) else None
        return safer or self.search_space.from_unit(row)

    def best_proven(self) -> Point | None:
        """Return the model's best among the points of successful runs, away from failures."""
        proven = self.search_space.snap(self.rows[~self._failed])
        ranked = proven[np.argsort(self.mean(proven))[:200]]
        safe = (row for row in ranked if not self._near_failure(row))
        return self.search_space.from_unit(next(safe, ranked[0])) if len(ranked) else None

    def _near_failure(self, row: Array) -> bool:
        """Whether a failed run is among the nearest, or no good run has been as close to one.

        Distance counts along the axes on which failure depends.
        """
        if self._risk is None:
            return False
        telling = self._risk.scales.curves / self._basis.axis_weights
        rows, failed = self.rows[self._informative], self._failed[self._informative]
        order = np.argsort(((rows - row) ** 2) @ telling**4)
        if failed[order[:_SAFE_NEIGHBOURS]].any() or not failed.any():
            return bool(failed.any())
        nearest = rows[order[failed[order].argmax()]]
        *others, own = ((np.vstack([rows[~failed], row]) - nearest) ** 2) @ telling**4
        return bool(own < min(others))
