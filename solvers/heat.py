"""Picking a starting temperature from the instance."""

import math
from typing import Any

import numpy as np

from solvers.loop import GAIN, IMPROVED, WORSENED
from solvers.problem import Problem
from solvers.walk import Walk

_UPHILL_SHARE = 0.1
_ENOUGH_UPHILL = 200
_MAX_TRIES = 1 << 20
_QUENCH_TRIES = 1 << 16
_BOILING = 1e30


def starting_temperature(problem: Problem, state: Any, mix: tuple[float, ...]) -> float:
    """Return the temperature that accepts a tenth of the uphill moves near a local minimum.

    Only moves that raise the cost are counted, so it does not matter how many change nothing or are
    invalid. The answer depends on the state and mix alone. The state is left as it was.
    """
    walk = Walk(problem, state, seed=0)
    untouched = walk.snapshot()
    pattern = walk.pattern(np.array(mix))
    quench = walk.wander(walk.steady(pattern, 0.0, _QUENCH_TRIES))
    minimum = walk.snapshot()

    def uphill(temperature: float, tries: int) -> float:
        minimum.restore()
        return float(walk.wander(walk.steady(pattern, temperature, tries))[:, WORSENED].sum())

    tries = 1024
    while (possible := uphill(_BOILING, tries)) < _ENOUGH_UPHILL and tries < _MAX_TRIES:
        tries *= 4
    if possible:
        cold, hot = -math.log(_BOILING), math.log(_BOILING)
        while hot - cold > 0.1:
            middle = (cold + hot) / 2
            if uphill(math.exp(middle), tries) < _UPHILL_SHARE * possible:
                cold = middle
            else:
                hot = middle
        found = math.exp(hot)
    else:  # Nothing leads uphill, so any temperature will do.
        found = abs(quench[:, GAIN].sum()) / max(quench[:, IMPROVED].sum(), 1.0) or 1.0
    untouched.restore()
    return float(f"{found:.3g}")
