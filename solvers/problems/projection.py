"""Placing points on a plane, from their coordinates or from their distances."""

import numpy as np
from numpy.typing import NDArray


def principal_plane(points: NDArray[np.float64], power: float = 1.0) -> NDArray[np.float64]:
    """Project points on their two principal axes.

    Parameters
    ----------
    points : ndarray, shape (n, dimensions)
    power : float
        Each axis is scaled by its singular value to this power.

    Returns
    -------
    ndarray, shape (n, 2)
        Centred on the origin.
    """
    points = points - points.mean(axis=0)
    if points.shape[1] <= 2:
        return points
    axes, singular_values, _ = np.linalg.svd(points, full_matrices=False)
    return axes[:, :2] * singular_values[:2] ** power


def pivot_mds(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Place points by their distances to a few pivots (pivot MDS; Brandes and Pich, 2006).

    The squared distances are centred by row and by column. With the singular value decomposition
    ``U S V'`` of the result, the coordinates are the first two columns of ``U sqrt(S)``.

    Parameters
    ----------
    distances : ndarray, shape (n, pivots)

    Returns
    -------
    ndarray, shape (n, 2)
    """
    squares = distances**2
    return principal_plane(squares - squares.mean(axis=1, keepdims=True), power=0.5)
