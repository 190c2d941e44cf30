"""The search's model, corrected by its own residuals and held against the check."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tuner.search.axes import Array
from tuner.search.constants import FAILED_BLOCK_RUNS, MARGIN
from tuner.search.losses import shortfalls
from tuner.search.posterior import Observation
from tuner.search.surrogate import Surrogate
from tuner.space.support import constants
from tuner.space.support.cells import Cells, Indices, Mask, Remainders
from tuner.space.support.residuals import Residuals, centred
from tuner.space.support.roughness import Roughness, local_misfit
from tuner.space.support.visits import Visits, blamed_cells


class Check(NamedTuple):
    """Fresh runs of the candidate and of the defaults, on the same cases.

    Attributes
    ----------
    defaults
        Their row, shape (axes,).
    costs
        Of the pairs in which both succeeded: the defaults', and the candidate's. Shape (pairs, 2).
    """

    defaults: Array
    costs: Array


class Reading(NamedTuple):
    """What the runs say of some `rows`. The other arrays have shape (points,).

    Attributes
    ----------
    loss, std
        Against the candidate, in the model's `unit`, without compression.
    z
        How many standard errors the loss is from 0, however unsure its size is.
    seen
        Whether successful runs were there, on each axis that differs from the candidate.
    joined
        Whether they also cover the way from the candidate.
    fails
        Whether runs fail there, or take too long.
    """

    rows: Array
    loss: Array
    std: Array
    z: Array
    seen: Mask
    joined: Mask
    fails: Mask


class CheckedModel:
    """The loss against the candidate, with errors that allow for the model being wrong.

    The surrogate is smooth, which suits a search. A solver need not be. So a `Roughness` is fitted
    to the residuals along each axis, and adds its mean and its variance. The check's pairs then
    tell how much of the remaining residuals is noise, and test one prediction: the defaults' loss.

    Parameters
    ----------
    model, seen
        The surrogate, and the observations to which it was fitted. See `has_enough_runs`.
    candidate
        Its row, shape (axes,).
    check
        None if there are fewer than two pairs, or they tested something else.

    Attributes
    ----------
    tolerance
        The loss, in the model's units, below which a value is as good as the best.
    clear_z
        The `Reading.z` beyond which a value is clearly worse or better than the candidate.
    refuted
        Whether the check contradicts the model. Nothing that the model says should then be shown.
    """

    def __init__(
        self, model: Surrogate, seen: Sequence[Observation], candidate: Array, check: Check | None
    ) -> None:
        self.model, self.candidate = model, np.clip(candidate, -MARGIN, 1 + MARGIN)
        rows = model.search_space.to_unit([run.point for run in seen])
        fitted = model.fitted
        succeeded = np.array(fitted.indices)
        self._maximised = seen[succeeded[0]].cost <= 0
        costs = np.array([seen[number].cost for number in succeeded])
        blocks = np.unique(fitted.blocks, return_inverse=True)[1]
        predicted = model.excess(rows[succeeded], self.candidate)[0]
        losses = shortfalls(costs, blocks)[0] / model.unit

        failed = _failures(seen, rows)
        visited = rows[[*fitted.indices, *failed]]
        axes = model.search_space.axes
        cells = [Cells(axis, column) for axis, column in zip(axes, visited.T, strict=True)]
        explained = np.zeros(len(losses))
        for _ in range(constants.PASSES):  # At first, roughness may pass for a spread of the noise.
            self._residuals = Residuals(losses - explained, predicted, blocks)
            residuals, noise = self._fit_roughness(cells, rows[succeeded], blocks, explained)
            terms = chain.from_iterable(self._roughness)
            explained = np.sum([term.at_runs for term in terms], axis=0)
            if explained.std() < noise:
                break
        sizes = np.abs(residuals) * np.sqrt(self._residuals.weights)
        self._find_bad_runs(cells, visited, sizes > constants.OUTLIER_Z * noise)
        self._local = [
            local_misfit(own, column, residuals, noise)
            for own, column in zip(cells, rows[succeeded].T, strict=True)
        ]
        self._cells = cells

        # If the model predicts only small losses, they say little of its error in large ones.
        reach = self._residuals.reach
        learnt = self._residuals.spread * noise * min(reach / (constants.BAND_Z * noise or 1), 1)
        self._relative_error = math.hypot(constants.RELATIVE_ERROR, learnt)
        # Among many parameters, some would seem to matter by chance.
        self.clear_z = max(constants.BAND_Z, -ndtri(constants.FALSE_EFFECT / len(axes)))
        self._misfit, self.refuted = 0.0, False
        self.tolerance = constants.AS_GOOD_SHARE * noise
        if check:
            self._hold_against(check, noise)

    def _fit_roughness(
        self, cells: list[Cells], rows: Array, blocks: Indices, explained: Array
    ) -> tuple[Array, float]:
        """Return the residuals that remain, and the standard deviation of a good run.

        `explained` is what an earlier pass fitted to each run. It is fitted afresh.
        """
        weights = self._residuals.weights
        self._roughness: list[list[Roughness]] = []
        for column, own in enumerate(cells):
            kinds: list[tuple[Cells | Remainders, float]] = [(own, constants.SMOOTH_PRIOR)]
            if own.axis.integer:
                kinds.append((Remainders(own.axis), constants.NO_PERIOD_PRIOR))
            terms = [Roughness(column, kind, rows, blocks, weights, prior) for kind, prior in kinds]
            self._roughness.append(terms)

        # A fit leaves residuals smaller than the noise. The model's own tell by how much.
        fitted = self.model.fitted
        left = centred(fitted.losses - fitted.predicted, blocks, np.ones(len(blocks)))
        freedom = max(left @ left / self.model.noise**2, (len(blocks) - blocks.max() - 1) / 2)
        residuals = centred(self._residuals.tamed + explained, blocks, weights)
        noise = math.sqrt(weights @ residuals**2 / freedom)
        for _ in range(constants.SWEEPS):
            for term in chain.from_iterable(self._roughness):
                residuals = term.refit(residuals, noise)
            noise = math.sqrt(weights @ residuals**2 / freedom)
        residuals += self._residuals.values - self._residuals.tamed
        return residuals, noise

    def _find_bad_runs(self, cells: list[Cells], rows: Array, outliers: Mask) -> None:
        """`rows` has the successful runs first, and `outliers` has an entry for each of those."""
        failed = np.arange(len(rows)) >= len(outliers)
        blamed, explained = blamed_cells(cells, rows, failed)
        bad = failed.copy()
        bad[: len(outliers)] = outliers
        self._visits = [
            Visits(own, its_blame, column[~bad], column[bad & ~explained])
            for own, its_blame, column in zip(cells, blamed, rows.T, strict=True)
        ]
        # The model's risk is smooth, so it spreads to values at which no run has failed.
        self._failures_explained = bool(explained[failed].all())
        self._risk_is_time = len(self.model.rows) == len(outliers)

    def _hold_against(self, check: Check, noise: float) -> None:
        costs = check.costs
        if self.model.relative:
            costs = costs[(costs != 0).all(axis=1)]
            costs = np.sign(costs) * np.log(np.abs(costs))
        if len(costs) < 2:
            return
        losses = (costs[:, 0] - costs[:, 1]) / self.model.unit
        measured, spread = float(losses.mean()), float(losses.std(ddof=1))
        error, of_a_run = spread / math.sqrt(len(losses)), spread / math.sqrt(2)
        # Residuals beyond the noise of a run are the model's own error, which does not average out.
        at_most = of_a_run * (1 + constants.NOISE_Z / math.sqrt(2 * (len(losses) - 1)))
        self._misfit = math.sqrt(max(noise**2 - at_most**2, 0.0))
        least = constants.AS_GOOD_SHARE_OF_GAIN * measured
        self.tolerance = max(constants.AS_GOOD_SHARE * min(noise, at_most), least)

        reading = self.read(check.defaults[None])
        differs = abs(measured - reading.loss[0]) > constants.REFUTING_Z * math.hypot(
            reading.std[0], error
        )
        defaults_win = measured + constants.AS_GOOD_Z * error < -self.tolerance
        self.refuted = bool(defaults_win or (reading.seen[0] and differs))

    def read(self, rows: Array) -> Reading:
        """Return what the runs say of rows of shape (points, axes)."""
        seen = (np.abs(rows - 0.5) <= 0.5 + MARGIN).all(axis=1)
        rows = np.clip(rows, -MARGIN, 1 + MARGIN)
        loss, std = self.model.excess(rows, self.candidate)
        low, loss, high = self._residuals.expanded(np.array([loss - std, loss, loss + std]))
        std = (high - low) / 2
        risky = self.model.is_risky(rows)
        variance, joined, fails = std**2, seen & ~risky, risky & self._risk_is_time
        seen &= ~risky | self._failures_explained
        moved = ~np.isclose(rows, self.candidate, rtol=0, atol=1e-9)
        for column in np.flatnonzero(moved.any(axis=0)):
            for term in self._roughness[column]:
                more_loss, more_variance = term.excess(rows, self.candidate)
                loss, variance = loss + more_loss, variance + more_variance
            visits, positions, stays = self._visits[column], rows[:, column], ~moved[:, column]
            variance += np.where(stays, 0, self._local[column][self._cells[column](positions)])
            seen &= stays | visits.seen(positions)
            joined &= stays | visits.joined(positions, self.candidate[column])
            fails |= ~stays & (visits.fails(positions) | (risky & visits.suspects(positions)))
        distance = np.linalg.norm(rows - self.candidate, axis=1)
        variance += self._misfit**2 * np.minimum(distance / max(constants.ROUGH_LENGTHS), 1)
        z = np.where(moved.any(axis=1), loss / np.sqrt(np.maximum(variance, 1e-18)), 0)
        variance = variance * (1 + self._relative_error) ** 2 + (self._relative_error * loss) ** 2
        return Reading(rows, loss, np.sqrt(variance), z, seen & ~fails, joined, fails)

    @property
    def score_tolerance(self) -> float:
        """`tolerance`, as `in_score_units` gives it."""
        return float(self.in_score_units(np.array(self.tolerance)))

    def in_score_units(self, losses: Array) -> Array:
        """Turn losses into percent of the candidate's score, or into the score's own units."""
        losses = losses * self.model.unit
        if not self.model.relative:
            return losses
        losses = np.clip(losses, -30, 30)  # Far from the runs, a band's end has no limit.
        return -100 * np.expm1(-losses) if self._maximised else 100 * np.expm1(losses)


def has_enough_runs(model: Surrogate) -> bool:
    """Return whether enough runs share their block with another for a `CheckedModel`."""
    blocks = model.fitted.blocks
    return len(blocks) - len(set(blocks.tolist())) >= constants.FEWEST_RUNS


def _failures(seen: Sequence[Observation], rows: Array) -> list[int]:
    """Return the failed runs near the search space, but for those of cases that always fail."""
    runs = Counter(run.block for run in seen)
    working = {run.block for run in seen if math.isfinite(run.cost)}
    near = np.abs(rows - 0.5).max(axis=1) <= 0.5 + MARGIN
    return [
        number
        for number, run in enumerate(seen)
        if near[number] and not math.isfinite(run.cost)
        if run.block in working or runs[run.block] < FAILED_BLOCK_RUNS
    ]
