"""What the runs so far say about the loss and the risk of failure at any point."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search import constants
from tuner.search.axes import Array, Axis, Point, SearchSpace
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


class Surrogate:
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

    @property
    def summary(self) -> FitSummary:
        """What the next fit starts from."""
        return FitSummary(self._loss.scales, self.best_point)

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

    def around(self, row: Array, rng: np.random.Generator, count: int, step_size: float) -> Array:
        """Scatter points about a row, each moved along only a few axes.

        Parameters
        ----------
        row
            Shape (axes,).
        rng, count
            The generator, and the number of points.
        step_size
            The standard deviation of a move along one axis.

        Returns
        -------
        Array
            Allowed rows, shape (count, axes).
        """
        moved = rng.random((count, len(row))) < constants.AXES_PER_STEP / len(row)
        steps = rng.standard_normal((count, len(row))) * step_size
        for index, axis in enumerate(self.search_space.axes):
            if axis.choices:  # Choices have no order, so any other is as near as the next.
                to_random_choice = rng.random(count) - row[index]
                redrawn = rng.random(count) < constants.CHOICE_REDRAW_PROBABILITY
                steps[:, index] = to_random_choice * redrawn
        return self.search_space.snap(row + steps * moved)

    def _cautious_loss(self, rows: Array) -> Array:
        """Return the mean loss, plus the uncertainty of the gain from leaving trusted centres."""
        trusted = np.array([axis.trusted_centre for axis in self.search_space.axes])
        if not trusted.any():
            return self.mean(rows)
        at_centres = self.search_space.snap(np.where(trusted, self.search_space.centre, rows))
        std = self._loss.excess(rows, at_centres)[1]
        return self.mean(rows) + constants.TRUSTED_CENTRE_Z * std

    def _minimise(self, loss: Callable[[Array], Array], start: Array, step_sizes: Array) -> Array:
        """Random local search, with one round for each step size."""
        rng = np.random.default_rng(len(self.rows))
        for step_size in step_sizes:
            rows = np.vstack([start, self.around(start, rng, constants.STEPS_PER_ROUND, step_size)])
            start = rows[np.argmin(loss(rows))]
        return start

    @cached_property
    def best_row(self) -> Array:
        """A quick estimate of the optimum, which each refit improves. Shape (axes,)."""
        if isinstance(self._loss, QuadraticModel):
            return self._safe_optimum(self._loss.optimum())
        latest = self.rows[-constants.START_RUNS :]
        starts = self.search_space.snap(np.vstack([self._start, latest]))
        start = starts[np.argmin(self.mean(starts))]
        return self._minimise(self.mean, start, np.array(constants.QUICK_STEP_SIZES))

    def _safe_optimum(self, row: Array) -> Array:
        """Move the optimum of the loss alone to where the penalties allow."""
        row = self.search_space.snap(row[None])[0]
        if not (self._collapse_rate or self.is_risky(row[None])[0]):
            return row

        def loss(rows: Array) -> Array:
            distances = (rows - row) / self.search_space.first_shares
            return self.mean(rows) - self._loss.mean(rows) + distances**2 @ self.curvatures

        shares = np.linspace(0, 1, constants.STEPS_PER_ROUND)[:, None]
        line = self.search_space.snap(row + shares * (self.search_space.centre - row))
        sizes = np.repeat(constants.QUICK_STEP_SIZES, constants.FINAL_ROUNDS)
        return self._minimise(loss, line[np.argmin(loss(line))], sizes)

    @property
    def latest_success_share(self) -> float:
        """The share of the latest runs that did not fail."""
        latest = self._failed[-constants.LATEST_RUNS :]
        return 1 - float(latest.mean()) if len(latest) else 1.0

    @property
    def curvatures(self) -> Array:
        """As in `QuadraticModel`. Only a space with many axes has them."""
        assert isinstance(self._loss, QuadraticModel)
        return self._loss.curvatures

    @property
    def best_point(self) -> Point:
        """`best_row` as a point."""
        return self.search_space.from_unit(self.best_row)

    def widened_axes(self) -> tuple[Axis, ...]:
        """Return the axes, each widened if the optimum is at an end that beats the middle.

        Many axes are widened until the runs around the optimum fit in.
        """
        if self.search_space.has_many_axes:
            pairs = zip(self.search_space.axes, self.best_point.values(), strict=True)
            return tuple(axis.with_room(value, constants.ROOM_FOR_STEPS) for axis, value in pairs)
        inward = np.tile(self.best_row, (len(self.search_space), 1))
        np.fill_diagonal(inward, 0.5)
        loss, std = self.excess(inward, self.best_row)
        clear_gains = loss > constants.WIDENING_Z * std
        best = self.best_point
        return tuple(
            axis.widened(best[axis.name]) if clear else axis
            for axis, clear in zip(self.search_space.axes, clear_gains, strict=True)
        )

    def recommend(self) -> Point:
        """Choose the point to use.

        Returns
        -------
        Point
            The model's optimum. If runs have failed near it, the point of `best_proven`.
        """
        if self.search_space.has_many_axes:
            return self.best_point
        rounds = constants.FINAL_ROUNDS + len(self.search_space) // 2
        starts = np.vstack([self.best_row, self.search_space.centre])
        start = starts[np.argmin(self._cautious_loss(starts))]
        step_sizes = np.repeat(constants.FINAL_STEP_SIZES, rounds)
        row = self._minimise(self._cautious_loss, start, step_sizes)
        row = self._supported(row)
        if self._near_failure(row) and (safer := self.best_proven()):
            return safer
        return self.search_space.from_unit(row)

    def _supported(self, row: Array) -> Array:
        """Return the row or, if only stray runs are on its side, the middle of all runs.

        A narrow optimum is beyond the smooth model, which one run may then lead far from a search
        that has converged.
        """
        rows = self.rows[~self._failed]
        if len(rows) < constants.RUNS_TO_CONVERGE:
            return row
        middle = self.search_space.snap(np.median(rows, axis=0)[None])[0]
        to_row, to_middle = (np.linalg.norm(rows - each, axis=1) for each in (row, middle))
        is_stray = 0 < (to_row <= to_middle).sum() < constants.SUPPORTING_RUNS
        return middle if is_stray and not self.is_risky(middle[None])[0] else row

    def best_proven(self) -> Point | None:
        """Return the model's best among the points of successful runs, away from failures."""
        successes = self.search_space.snap(self.rows[~self._failed])
        if not len(successes):
            return None
        ranked = successes[np.argsort(self.mean(successes))[: constants.SAFE_CANDIDATES]]
        safe = (row for row in ranked if not self._near_failure(row))
        return self.search_space.from_unit(next(safe, ranked[0]))

    def _near_failure(self, row: Array) -> bool:
        """Whether a failed run is among the nearest, or no good run has been as close to one.

        Distance counts along the axes on which failure depends.
        """
        if self._risk is None:
            return False
        relevance = self._risk.scales.curves / self._basis.axis_weights
        weights = relevance**constants.FAILURE_DISTANCE_POWER
        rows, failed = self.rows[self._informative], self._failed[self._informative]
        if not failed.any():
            return False
        order = np.argsort(((rows - row) ** 2) @ weights)
        if failed[order[: constants.SAFE_NEIGHBOURS]].any():
            return True
        nearest_failure = rows[order[failed[order].argmax()]]
        *others, own = ((np.vstack([rows[~failed], row]) - nearest_failure) ** 2) @ weights
        return bool(own < min(others))
