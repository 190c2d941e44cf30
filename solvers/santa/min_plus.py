"""Vector steps of dynamic programming on 32-bit costs, written so that LLVM vectorises them.

Indices are unsigned, which spares the test for a negative one, and sums are cut back to 32 bits.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit

Costs = NDArray[np.int32]
NEVER = 1 << 28  # Several of these can be added without overflow.


@jit
def relax(out: Costs, source: Costs, cost: Any) -> None:
    """Lower each ``out[i]`` to ``source[i] + cost``."""
    for index in range(min(len(out), len(source))):
        at = np.uint64(index)
        out[at] = min(out[at], np.int32(source[at] + np.int32(cost)))


@jit
def copy(out: Costs, source: Costs) -> None:
    for index in range(len(out)):
        out[np.uint64(index)] = source[np.uint64(index)]


@jit(inline=False)
def least_sum(one: Costs, other: Costs, shift: Any) -> int:
    """Return the least ``one[i] + other[i + shift]``."""
    least = np.int32(2 * NEVER)
    for index in range(len(one) - shift):
        least = min(least, np.int32(one[np.uint64(index)] + other[np.uint64(index + shift)]))
    return int(least)
