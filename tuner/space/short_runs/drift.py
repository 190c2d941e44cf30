"""How the best value of a coordinate moves with the length of a run.

Let u be the number of times that a length must be multiplied by 4 to reach the full length, and y(u)
the distance of the optimum from the user's default, in widths of the coordinate's first range:

    y(u) = y(0) + drift(u),    y(0) ~ N(0, spread^2),    drift(0) = 0.

The drift is a Gaussian process of one of several kinds. Each pair of a spread and a kind gives a
normal posterior, and these are averaged by how well they explain the optima that were found.

The user chose the default at full length. So where the lengths disagree, or their trend points at
the default, the answer is near the default. Where they agree, it is what they found.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.search.axes import Array

Kernel = Callable[[Array], Array]


def _linear(u: Array) -> Array:
    return np.outer(u, u)


def _flattening(u: Array) -> Array:
    """The drift halves with each step, as the best temperature does in docs/claims.md."""
    return np.outer(2**u - 1, 2**u - 1)


def _wandering(u: Array) -> Array:
    return np.minimum.outer(u, u)


def _jumping(u: Array) -> Array:
    """All short runs share an error, which only runs of full length can show."""
    return np.outer(u > 0, u > 0) * 1.0


class _Kind(NamedTuple):
    kernel: Kernel
    size: float
    prior: float
    prior_for_temperature: float


# The sizes and the probabilities below were chosen by hand.
_KINDS = (
    _Kind(_linear, 0.0, 0.60, 0.25),
    _Kind(_linear, 0.1, 0.10, 0.15),
    _Kind(_linear, 0.3, 0.05, 0.20),
    _Kind(_flattening, 0.03, 0.10, 0.15),
    _Kind(_flattening, 0.12, 0.04, 0.15),
    _Kind(_wandering, 0.2, 0.06, 0.05),
    _Kind(_jumping, 0.4, 0.05, 0.05),
)
_SPREADS = {0.1: 0.3, 0.3: 0.55, 1.5: 0.15}  # with their probabilities
_MODEL_ERROR = 0.03  # of each length's optimum, besides its standard error
_PRIOR_AXES = 4  # The priors count as this many axes, against what the other axes show.
_SHARING_STEPS = 3


class Drift:
    """The posterior of y(u) for each axis.

    Parameters
    ----------
    steps
        The u of each length, shape (lengths,).
    optima, errors
        The y that each length found, and its standard error, shape (axes, lengths).
    is_temperature
        Shape (axes,).
    target
        The u to predict.
    """

    def __init__(
        self,
        steps: Array,
        optima: Array,
        errors: Array,
        is_temperature: NDArray[np.bool_],
        target: float = 0.0,
    ) -> None:
        u = np.append(steps, target)
        cases = [(spread, kind) for spread in _SPREADS for kind in _KINDS]
        joint = np.array([spread**2 + kind.size**2 * kind.kernel(u) for spread, kind in cases])
        noise = (errors**2 + _MODEL_ERROR**2)[:, None, :, None] * np.eye(len(steps))
        seen = joint[:, :-1, :-1] + noise  # (axes, cases, lengths, lengths)
        inverse, cross = np.linalg.inv(seen), joint[:, -1, :-1]
        self._means = np.einsum("ci,acij,aj->ac", cross, inverse, optima)
        explained = np.einsum("ci,acij,cj->ac", cross, inverse, cross)
        self._stds = np.sqrt(np.maximum(joint[:, -1, -1] - explained, 0.0))

        misfit = np.einsum("ai,acij,aj->ac", optima, inverse, optima) + np.linalg.slogdet(seen)[1]
        evidence = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
        usual = np.array([_SPREADS[spread] * kind.prior for spread, kind in cases])
        thermal = np.array(
            [_SPREADS[spread] * kind.prior_for_temperature for spread, kind in cases]
        )
        shared = usual
        for _ in range(_SHARING_STEPS):
            weights = evidence * np.where(is_temperature[:, None], thermal, shared)
            self._weights = weights / weights.sum(axis=1, keepdims=True)
            shared = _PRIOR_AXES * usual + self._weights[~is_temperature].sum(axis=0)

    @property
    def mean(self) -> Array:
        """Shape (axes,)."""
        return (self._weights * self._means).sum(axis=1)

    def draws(self, rng: np.random.Generator, count: int) -> Array:
        """Return possible values of y, shape (count, axes)."""
        columns = []
        for weights, means, stds in zip(self._weights, self._means, self._stds, strict=True):
            cases = rng.choice(len(weights), count, p=weights)
            columns.append(rng.normal(means[cases], stds[cases]))
        return np.column_stack(columns)
