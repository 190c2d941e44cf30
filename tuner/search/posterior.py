"""What the runs so far say about the loss and the risk of failure at any point."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search import constants
from tuner.search.axes import Array, Point, SearchSpace
from tuner.search.basis import Basis
from tuner.search.collapses import CollapseRate, far_outliers, in_bad_regions
from tuner.search.duration import TimeAllowance, fit_overrun
from tuner.search.linear_model import BayesianLinearModel, CurveModel, Scales
from tuner.search.losses import Losses, losses, unwarp
from tuner.search.quadratic_model import QuadraticModel, QuadraticScales


class Observation(NamedTuple):
    """One run."""

    point: Point
    cost: float  # NaN for a failed run
    block: Hashable  # Runs of one block share an instance and a seed.
    seconds: float = 0.0


class Collapses(NamedTuple):
    """The observations that collapsed, by their indices, among this many `runs`."""

    indices: list[int]
    runs: int


class Fitted(NamedTuple):
    """The successful runs in and near the search space. Arrays have shape (runs,)."""

    indices: list[int]  # among the observations
    blocks: NDArray[np.intp]
    losses: Array
    predicted: Array  # without the blocks' offsets


class FitSummary(NamedTuple):
    """All that a fit takes from the previous one."""

    scales: Scales | QuadraticScales
    best_point: Point


class Posterior:
    """A Gaussian process for the loss, and a second one for the probability of failure.

    Costs become losses (`tuner.search.losses`), to which a `BayesianLinearModel` is fitted. If some
    runs failed, another is fitted to the indicator of failure. The search minimises

        loss(x) + RISK_PENALTY * max(risk(x) - usual risk - TOLERATED_RISK, 0)
                + (rate of collapses at x) * (mean loss of one)        `tuner.search.collapses`
                + OVERRUN_PENALTY * overrun(x)                         `tuner.search.duration`

    Failures are not fitted as large losses. Such a step would distort the smooth model far from the
    failing region, and the best point is often near that region.

    Methods take rows: positions in the unit cube, shape (points, axes). Each block has an unknown
    offset, so only differences between losses have a meaning.

    Parameters
    ----------
    search_space
        The axes. Runs far outside their ranges are ignored.
    observations
        The runs. There may be none.
    by_size
        Whether blocks count in proportion to their costs, as in a mean of raw scores.
    previous
        The `summary` of an earlier fit on axes with the same names, to start from.
    allowance
        How long a run may take. With None, times are ignored.

    Attributes
    ----------
    rows
        The positions of the runs that were used, failed ones included, shape (runs, axes).
    unit, relative
        The size of a loss of 1: in ln(cost) if `relative`, else in cost.
    noise
        The standard deviation of one run's loss.
    """

    def __init__(
        self,
        search_space: SearchSpace,
        observations: Sequence[Observation],
        by_size: bool = False,
        previous: FitSummary | None = None,
        allowance: TimeAllowance | None = None,
    ) -> None:
        self.search_space = search_space
        rows = search_space.to_unit([o.point for o in observations]).reshape(-1, len(search_space))
        is_near = (np.abs(rows - 0.5) <= 0.5 + constants.MARGIN).all(axis=1)
        near = np.flatnonzero(is_near).tolist()
        numbers: dict[Hashable, int] = {}
        blocks = np.array([numbers.setdefault(observations[i].block, len(numbers)) for i in near])
        costs = np.array([observations[i].cost for i in near], dtype=float)
        self.rows = rows[near]
        self._failed = ~np.isfinite(costs)
        self._basis = Basis(search_space, len(near))
        self._start = search_space.centre
        if previous:
            self._start = search_space.to_unit([previous.best_point])[0]

        ok = ~self._failed
        ok_blocks = np.unique(blocks[ok], return_inverse=True)[1]
        seen = losses(costs[ok], ok_blocks)
        self.unit, self.relative = seen.unit, seen.relative
        run_weights = None
        if by_size and ok.any():
            run_weights = seen.levels / seen.levels.mean()
        curvatures = np.array([axis.prior_curvature for axis in search_space.axes])

        def fit_loss(values: Array) -> CurveModel | QuadraticModel:
            start: Any = previous.scales if previous else None
            runs = self.rows[ok], values, ok_blocks
            if search_space.has_many_axes:
                return QuadraticModel(search_space, *runs, run_weights, start)
            prior = constants.PRIOR_CURVATURE * curvatures
            return CurveModel(BayesianLinearModel(self._basis, *runs, prior, run_weights, start))

        self._loss = fit_loss(seen.warped)

        # If every run of a block failed, the cause is its instance or seed, and not the points.
        sizes = np.bincount(blocks.astype(np.intp))
        small_blocks = np.flatnonzero(sizes < constants.FAILED_BLOCK_RUNS)
        self._informative = np.isin(blocks, [*blocks[ok], *small_blocks])
        self._risk = None
        if self._failed.any() and ok.any():
            outcomes = constants.FAILURE_VALUE * self._failed
            self._risk = BayesianLinearModel(
                self._basis, self.rows, outcomes, blocks, np.zeros(len(search_space))
            )
            latest = self.rows[ok][-constants.USUAL_RISK_RUNS :]
            self._usual_risk = np.median(self._risk.mean(self._basis(latest)))

        self._indices = np.array(near, dtype=int)
        self._collapsed, self._ordinary = np.zeros(len(near), bool), self._informative
        self._collapse_rate: CollapseRate | None = None
        values = seen.warped
        if ok.any():
            values = self._find_collapses(seen, ok_blocks, by_size and costs[ok][0] > 0)
            if (values != seen.warped).any():
                self._loss = fit_loss(values)
        self.noise = self._loss.scales.noise
        self._successes = self._indices[ok].tolist(), ok_blocks, values

        self._overrun = None
        if allowance:
            seconds = np.array([observations[i].seconds for i in near])[ok]
            reference = search_space.to_unit([allowance.reference])[0]
            self._overrun = fit_overrun(
                self._basis, self.rows[ok], seconds, ok_blocks, reference, allowance.seconds
            )

    def _find_collapses(self, seen: Losses, blocks: NDArray[np.intp], unbounded: bool) -> Array:
        """Fit their rate, and return the warped losses without them.

        A collapse loses at most all of a run's value, unless costs are `unbounded` and added up.
        """
        ok = ~self._failed
        predicted = self._loss.mean(self.rows[ok])
        outliers, ceiling = far_outliers(self.rows[ok], seen.warped, predicted, blocks)
        bad = self._failed & self._informative
        bad[ok] = outliers
        if not bad.any():
            return seen.warped
        self._ordinary = self._informative.copy()
        counted = self.rows[self._informative], bad[self._informative]
        self._ordinary[self._informative] = ~in_bad_regions(self.search_space, *counted)
        self._ordinary &= self._extra_risk(self._basis(self.rows)) < constants.BAD_REGION_RISK
        self._collapsed = bad & self._ordinary
        if not self._collapsed.any():
            return seen.warped
        gaps = unwarp(seen.warped)
        sizes = np.full(len(ok), 1 / seen.unit if seen.relative else 2 * np.abs(gaps).max())
        if seen.relative:
            logs = gaps * seen.unit
            gaps = (np.expm1(logs) if unbounded else -np.expm1(-logs)) / seen.unit
        sizes[ok] = gaps
        self._collapse_size = float(sizes[self._collapsed].mean())
        ordinary = self.rows[self._ordinary], self._collapsed[self._ordinary]
        self._collapse_rate = CollapseRate(self.search_space, *ordinary)
        return np.where(self._collapsed[ok], ceiling, seen.warped)

    def collapses_near(self, point: Point, reference: Point) -> Collapses:
        """Return the collapses among the runs that are more like `point` than like `reference`.

        These are the runs whose loss, by the smooth model, is nearer to that of `point`. Runs in a
        region where most are bad do not count, since the search avoids that region.
        """
        ends = self.search_space.to_unit([point, reference])
        ends = np.clip(ends, -constants.MARGIN, 1 + constants.MARGIN)
        own, other = self._loss.mean(ends).tolist()
        limit = own + max((other - own) / 2, self.noise)
        near = self._ordinary & (self._loss.mean(self.rows) <= limit)
        return Collapses(self._indices[near & self._collapsed].tolist(), int(near.sum()))

    @property
    def fitted(self) -> Fitted:
        """The successful runs, with their observed and predicted losses."""
        return Fitted(*self._successes, self._loss.mean(self.rows[~self._failed]))

    def _extra_risk(self, features: Array) -> Array:
        if self._risk is None:
            return np.zeros(len(features))
        return (self._risk.mean(features) - self._usual_risk) / constants.FAILURE_VALUE

    def _penalty(self, rows: Array) -> Array:
        """Return the penalties for failing and for taking too long."""
        if not (self._risk or self._overrun):
            return np.zeros(len(rows))
        features = self._basis(rows)
        risk = np.maximum(self._extra_risk(features) - constants.TOLERATED_RISK, 0.0)
        penalty = constants.RISK_PENALTY * risk
        if self._overrun:
            penalty += constants.OVERRUN_PENALTY * self._overrun(features)
        return penalty

    def mean(self, rows: Array) -> Array:
        """Return the posterior mean loss plus the penalties, shape (points,)."""
        loss = self._loss.mean(rows) + self._penalty(rows)
        if self._collapse_rate:
            loss += self._collapse_size * self._collapse_rate.mean(rows)
        return loss

    def draws(self, rows: Array, rng: np.random.Generator, count: int) -> Array:
        """Draw functions from the posterior.

        Parameters
        ----------
        rows
            Where to evaluate them, shape (points, axes).
        rng, count
            The generator, and the number of functions.

        Returns
        -------
        Array
            Their losses plus the penalties, shape (points, count).
        """
        drawn = self._loss.draws(rows, rng, count) + self._penalty(rows)[:, None]
        if self._collapse_rate:
            drawn += self._collapse_size * self._collapse_rate.draws(rows, rng, count)
        return drawn

    def excess(self, rows: Array, reference: Array) -> tuple[Array, Array]:
        """Return the posterior of loss(row) - loss(reference), without the penalties.

        Parameters
        ----------
        rows
            Shape (points, axes).
        reference
            Shape (axes,).

        Returns
        -------
        mean, std
            Each of shape (points,).
        """
        return self._loss.excess(rows, reference[None])

    def is_risky(self, rows: Array) -> NDArray[np.bool_]:
        """Return whether each row is likely to fail or to take too long, shape (points,)."""
        return self._penalty(rows) > 0
