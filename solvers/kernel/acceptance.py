"""Acceptance rules, as distributions of the largest worsening to accept.

A rule that accepts a worsening of x temperatures with probability p(x) is the threshold p^-1(u),
for u uniform in (0, 1):

    metropolis   p(x) = min(1, exp(-x))     threshold = -ln(u)
    gibbs        p(x) = 1 / (1 + exp(x))    threshold = ln((1 - u) / u)      (Barker's rule)

Thresholds come from a table laid out like a floating-point u: row r holds u in [2^-(r+1), 2^-r) and
is drawn with probability 2^-(r+1). So the tail is as exact as the head: every acceptance
probability above 2^-40 is right to within 0.2% of itself.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.kernel.intrinsics import trailing_zeros
from solvers.kernel.rng import Rng, bits

_ROWS = 41
_COLUMN_BITS = 8
_LAST_ROW = 1 << (_ROWS - 1)
_INVERSES = {"metropolis": lambda u: -np.log(u), "gibbs": lambda u: np.log((1 - u) / u)}


@cache
def threshold_table(rule: str) -> NDArray[np.float64]:
    columns = 1 << _COLUMN_BITS
    u = np.outer(0.5 ** np.arange(1, _ROWS + 1), 1 + (np.arange(columns) + 0.5) / columns)
    return _INVERSES[rule](u).ravel()


@jit
def draw_threshold(table: NDArray[np.float64], rng: Rng) -> Any:
    """Return a threshold in units of the temperature."""
    word = bits(rng)
    row = trailing_zeros(word | np.uint64(_LAST_ROW))
    return table[(row << np.uint64(_COLUMN_BITS)) | (word >> np.uint64(64 - _COLUMN_BITS))]
