"""Basis functions that make a Gaussian process a linear model, so that 20,000 runs stay cheap.

The prior is a sum of a smooth curve along each axis and smaller terms for pairs of axes. A curve is
spanned by the leading eigenfunctions of a Matérn-5/2 kernel (Rasmussen and Williams, "Gaussian
Processes for Machine Learning", section 4.3), each scaled to its prior standard deviation.
"""

from functools import cache
from itertools import combinations, product

import numpy as np

from tuner.search.axes import Array, Axis, SearchSpace

MARGIN = 0.25  # Runs this far outside the unit cube still say something about its faces.
_SMOOTHER_IN_A_MIX = 0.6
_GRID = 1537
_LENGTH_SCALE = 0.9
_MAX_PAIR_TERMS = 220


@cache
def _curves() -> Array:
    """Return the eigenfunctions on a fine grid, as (grid, function). The first has unit scale."""
    fine, coarse = (np.linspace(-MARGIN, 1 + MARGIN, count) for count in (_GRID, 61))

    def kernel(rows: Array) -> Array:
        distance = np.sqrt(5) * np.abs(rows[:, None] - coarse) / _LENGTH_SCALE
        return (1 + distance + distance**2 / 3) * np.exp(-distance)

    # Centring removes the constant, which the blocks' offsets already cover.
    centring = np.eye(len(coarse)) - 1 / len(coarse)
    values, vectors = np.linalg.eigh(centring @ kernel(coarse) @ centring)
    leading = np.argsort(-values)[:24]
    curves = kernel(fine) @ centring @ vectors[:, leading] / np.sqrt(values[leading])
    curves -= curves[_GRID // 6 : -_GRID // 6].mean(axis=0)
    return curves * np.sign(curves[-1]) / curves[_GRID // 6 : -_GRID // 6, 0].std()


def _size(axis: Axis, runs: int) -> int:
    """More runs can resolve finer detail."""
    if axis.choices:
        return len(axis.choices)
    return min(int((4 + 2 * axis.weight) * max(runs / 200, 1) ** 0.2), _curves().shape[1])


class Basis:
    """Columns are each axis's curve, then the pair terms, then a bowl for each axis."""

    def __init__(self, search_space: SearchSpace, runs: int) -> None:
        self._box = search_space
        self._sizes = [_size(axis, runs) for axis in search_space.axes]
        starts = np.cumsum([0, *self._sizes])
        terms = []
        for (i, a), (j, b) in combinations(enumerate(search_space.axes), 2):
            related = a.interaction_group is not None and a.interaction_group == b.interaction_group
            for m, n in product(range(min(self._sizes[i], 4)), range(min(self._sizes[j], 4))):
                order = (0 if a.choices else m) + (0 if b.choices else n) - 2 * related
                if order <= 1 + (runs > 400):
                    terms.append((order, starts[i] + m, starts[j] + n, i, j, related))
        table = np.array(sorted(terms)[:_MAX_PAIR_TERMS], dtype=np.intp).reshape(-1, 6)
        _, self._left, self._right, self.left_axis, self.right_axis, self.related = table.T
        self.curve_axis = np.repeat(np.arange(len(search_space)), self._sizes)
        self.axis_weights = np.array([axis.weight for axis in search_space.axes])
        self._is_choice = np.array([bool(axis.choices) for axis in search_space.axes])

    def __call__(self, rows: Array) -> Array:
        places = np.rint((rows + MARGIN) / (1 + 2 * MARGIN) * (_GRID - 1)).astype(np.intp)
        parts = []
        for index, (axis, size) in enumerate(zip(self._box.axes, self._sizes, strict=True)):
            if axis.choices:
                parts.append(np.eye(size)[axis.cells(rows[:, index])] - 1 / size)
            else:
                decay = 1.0 if axis.simplex is None else _SMOOTHER_IN_A_MIX
                parts.append(_curves()[places[:, index], :size] * decay ** np.arange(size))
        curves = np.concatenate(parts, axis=1)
        away = rows - self._box.centre
        bowls = np.where(self._is_choice, 0.1 * (np.abs(away) > 1e-9), away**2)
        return np.concatenate([curves, curves[:, self._left] * curves[:, self._right], bowls], 1)
