"""Where along each axis the runs went, and where they failed."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from tuner.search.axes import Array, Axis
from tuner.space.support import constants
from tuner.space.support.cells import Cells, Indices, Mask

_SAME = 1e-9


def blamed_cells(cells: Sequence[Cells], rows: Array, failed: Mask) -> tuple[list[Mask], Mask]:
    """Find the values that make runs fail.

    The stretch of one axis in which failures are most concentrated, by the likelihood ratio, takes
    the blame for its runs. That is repeated with the other runs, until chance explains the rest.

    Returns
    -------
    blamed
        For each axis, which of its cells.
    explained
        Which runs lie in those cells, shape (runs,).
    """
    blamed = [np.zeros(len(own.centres), bool) for own in cells]
    explained = np.zeros(len(rows), bool)
    places = [own(column) for own, column in zip(cells, rows.T, strict=True)]
    while failed[~explained].any():
        found = [
            _worst_stretch(own, place[~explained], failed[~explained])
            for own, place in zip(cells, places, strict=True)
        ]
        column = max(range(len(found)), key=lambda number: found[number][0])
        evidence, stretch = found[column]
        if evidence < math.log(len(cells) / constants.FALSE_BLAME):
            break
        blamed[column][stretch] = True
        explained |= blamed[column][places[column]]
    return blamed, explained


def _worst_stretch(cells: Cells, places: Indices, failed: Mask) -> tuple[float, slice]:
    """Return the log likelihood ratio, less the cost of looking in many places, and the cells."""
    count = len(cells.centres)
    in_cells = np.bincount(places, minlength=count), np.bincount(places, failed, count)
    starts, ends = np.triu_indices(count + 1, 1)
    tight = (in_cells[1][starts] > 0) & (in_cells[1][ends - 1] > 0)
    if cells.axis.choices:
        tight &= ends == starts + 1
    starts, ends = starts[tight], ends[tight]
    sums = (np.concatenate([[0], np.cumsum(own)]) for own in in_cells)
    runs, failures = (own[ends] - own[starts] for own in sums)
    total, all_failures = len(places), failed.sum()
    ratios = _likelihood(failures, runs) + _likelihood(all_failures - failures, total - runs)
    ratios -= _likelihood(all_failures, total)
    ratios[failures * total <= all_failures * runs] = 0
    best = ratios.argmax()
    return ratios[best] - math.log(count), slice(starts[best], ends[best])


def _likelihood(failures: Array, runs: Array | int) -> Array:
    rate = failures / np.maximum(runs, 1)
    return np.asarray(xlogy(failures, rate) + xlogy(runs - failures, 1 - rate))


class Visits:
    """The runs along one axis.

    Parameters
    ----------
    blamed
        Which of the `cells` make runs fail.
    good, bad
        The positions of the runs that went as expected; and of those that failed or scored far from
        it, for no known reason. There must be a good one.
    """

    def __init__(self, cells: Cells, blamed: Mask, good: Array, bad: Array) -> None:
        self._cells, self._blamed = cells, blamed
        self._reach = _SAME if cells.by_value else constants.NEAR
        self._good = np.sort(good)
        after = np.searchsorted(self._good, bad - _SAME)
        before = np.searchsorted(self._good, bad + _SAME) - 1
        padded = np.concatenate([self._good, [np.inf, -np.inf]])
        self._suspects = bad[padded[after] - padded[before] > constants.EXCUSING_GAP]

    def fails(self, positions: Array) -> Mask:
        """Return whether each position is among those that make runs fail."""
        return self._blamed[self._cells(positions)]

    def suspects(self, positions: Array) -> Mask:
        """Return whether each position is at or near a bad run that no good ones surround."""
        return _distances(positions, np.sort(self._suspects)) <= self._reach / 2

    def seen(self, positions: Array) -> Mask:
        """Return whether good runs were at or near each position, and no bad one."""
        reach, fewest = self._reach, 1 if self._cells.by_value else constants.FEWEST_NEAR
        first, last = np.searchsorted(self._good, [positions - reach, positions + reach])
        clean = ~self.suspects(positions)
        return np.asarray((last - first >= fewest) & clean & ~self.fails(positions))

    def joined(self, positions: Array, start: float) -> Mask:
        """Return whether the way from `start` to each position has no gap and no bad run."""
        axis = self._cells.axis
        if axis.choices:
            return np.ones(len(positions), bool)
        widest = 0.0 if self._cells.by_value else constants.WIDEST_GAP
        failing = self._cells.centres[self._blamed]
        walls = np.concatenate([self._suspects, failing, _gaps(axis, self._good, widest)])
        low = walls[walls <= start].max(initial=-np.inf)
        high = walls[walls >= start].min(initial=np.inf)
        return (low < positions) & (positions < high)


def _distances(positions: Array, ordered: Array) -> Array:
    """Return how far each position is from the nearest of some that are in order."""
    padded = np.concatenate([[-np.inf], ordered, [np.inf]])
    after = np.searchsorted(padded, positions)
    return np.minimum(padded[after] - positions, positions - padded[after - 1])


def _gaps(axis: Axis, ordered: Array, widest: float) -> Array:
    """Return the middle of each wide gap between positions in which a value exists."""
    wide = np.diff(ordered) > widest
    if axis.step:
        wide &= np.diff(axis.values(ordered)) > 1.5 * axis.step
    return np.asarray((ordered[1:] + ordered[:-1])[wide] / 2)
