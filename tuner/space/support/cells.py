"""Sorting runs into a few cells along one axis, so that later work does not grow with the runs."""

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array, Axis
from tuner.space.support import constants

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Cells:
    """A cell for each value of an axis that has few, and otherwise equal parts of the visited span.

    Parameters
    ----------
    positions
        Of the runs on this axis, shape (runs,).

    Attributes
    ----------
    centres
        The cells' positions, in rising order.
    by_value
        Whether each cell is one value.
    """

    def __init__(self, axis: Axis, positions: Array) -> None:
        self.axis, self.centres = axis, np.unique(positions)
        few = bool(axis.step) and len(self.centres) <= constants.CELLS
        self.by_value = few or bool(axis.choices)
        if not self.by_value:
            self.centres = np.linspace(positions.min(), positions.max(), constants.CELLS)

    def __call__(self, positions: Array) -> Indices:
        """Return the nearest cell to each position."""
        return np.searchsorted((self.centres[1:] + self.centres[:-1]) / 2, positions)

    def kernels(self) -> list[Array]:
        """Return ways in which cells may be alike: not at all, or as far as they are near."""
        distances = np.abs(self.centres[:, None] - self.centres)
        lengths = () if self.axis.choices else constants.ROUGH_LENGTHS
        return [np.eye(len(distances)), *(np.exp(-distances / length) for length in lengths)]


class Remainders:
    """A cell for each remainder of a whole number, since odd and even may behave differently."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis

    def __call__(self, positions: Array) -> Indices:
        """Return the cell of each position."""
        return (np.rint(self.axis.values(positions)) % constants.PERIOD).astype(np.intp)

    def kernels(self) -> list[Array]:
        """Return, for each divisor, which cells have the same remainder."""
        cells = np.arange(constants.PERIOD)
        return [1.0 * ((cells[:, None] - cells) % divisor == 0) for divisor in constants.DIVISORS]
