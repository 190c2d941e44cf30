"""SPSA with averaged iterates, for any noisy loss. It knows nothing of the race.

Step k draws a sign for each coordinate, and makes a mirrored pair of runs on one case:

    d = loss(x + c_k signs, k) - loss(x - c_k signs, k)         c_k = probe / (k + 1)^0.101
    x = x - a_k signs d / rms(d)                                a_k = step / (1 + k / 20)^0.602

The exponents are Spall's usual ones. rms(d) is a running mean, so the unit of the loss does not
matter. The answer is the mean of the later half of the iterates. `spsa_gains.py` chose the gains.
"""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
_PROBE_DECAY, _STEP_DECAY, _STEADY_STEPS = 0.101, 0.602, 20
_MEMORY = 20  # steps, of the running mean


class Gains(NamedTuple):
    """The first step and the first probe, in the units of the coordinates."""

    step: float
    probe: float


def averaged_spsa(
    loss: Callable[[Vector, int], float],
    start: ArrayLike,
    gains: Gains,
    rng: np.random.Generator,
    low: ArrayLike = -math.inf,
    high: ArrayLike = math.inf,
) -> Iterator[Vector]:
    """Minimise a noisy loss, and yield the answer after each pair of runs, without end.

    Parameters
    ----------
    loss
        It gets a point and the number of the pair, from 0. Both runs of a pair should use one case.
    start
        The first point.
    low, high
        Limits of the coordinates. No run is made outside them.
    """
    x = np.array(start, dtype=float)
    sums, mean_square = [np.zeros_like(x)], 0.0
    for k in count():
        signs = np.where(rng.random(len(x)) < 0.5, -1.0, 1.0)
        probe = gains.probe / (k + 1) ** _PROBE_DECAY * signs
        difference = loss((x + probe).clip(low, high), k) - loss((x - probe).clip(low, high), k)
        mean_square += (difference**2 - mean_square) / min(k + 1, _MEMORY)
        if mean_square:
            step = gains.step / (1 + k / _STEADY_STEPS) ** _STEP_DECAY
            x = (x - step * difference / math.sqrt(mean_square) * signs).clip(low, high)
        sums.append(sums[-1] + x)
        half = (k + 1) // 2
        yield (sums[-1] - sums[half]) / (k + 1 - half)
