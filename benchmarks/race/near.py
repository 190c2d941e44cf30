"""The rule that gives each bed its near start: `python -m benchmarks.race.near [NAME...]`.

It does what a competent player does by hand, and uses no tuner and no result of the race:

1. Keep the far start's shape of the schedule, and the author's other constants.
2. Find the best T0 by a scan.
3. Leave out each move in turn. Give n moves the weights n, ..., 2, 1, from the most missed.
4. Find the best T0 again. Miss it by a factor of 1.4, on the same side as the far start does.

`beds.NEAR_STARTS` holds what this prints.
"""

import math
import sys
from statistics import fmean

import numpy as np

from benchmarks.race import beds
from benchmarks.race.bed import Bed
from tuner.core.parameters import MIX_ROLE, shares
from tuner.core.runs import Case, Params

_MISS = 1.4
_COARSE = np.geomspace(0.01, 100, 13)
_FINE = np.geomspace(0.5, 2, 5)
_FEW, _MANY = 16, 64  # cases


def _cost(bed: Bed, params: Params, count: int) -> float:
    cases = (Case(instance, 0) for instance in bed.instances[:count])
    return -bed.direction.sign * fmean(math.log(bed.score(params, case)) for case in cases)


def _scaled(params: Params, factor: float) -> Params:
    return params | {name: factor * float(params[name]) for name in ("T0", "T1") if name in params}


def _at_best_temperature(bed: Bed, params: Params) -> Params:
    """Scan near `params`, and take the lowest point of a parabola in log T0."""
    costs = [_cost(bed, _scaled(params, factor), _MANY) for factor in _FINE]
    parabola = np.polyfit(np.log(_FINE), costs, 2)
    factors = np.geomspace(_FINE[0], _FINE[-1], 101)
    return _scaled(params, float(factors[np.polyval(parabola, np.log(factors)).argmin()]))


def near_start(bed: Bed) -> dict[str, float]:
    """Return the temperatures and the weights of the near start that belongs to a far bed."""
    params = min((_scaled(bed.start, f) for f in _COARSE), key=lambda p: _cost(bed, p, _FEW))
    params = _at_best_temperature(bed, params)
    moves = [p.name for p in bed.ranges if p.role == MIX_ROLE]

    def cost_without(move: str) -> float:
        return _cost(bed, params | shares({name: float(name != move) for name in moves}), _MANY)

    weights = {name: rank for rank, name in enumerate(sorted(moves, key=cost_without), 1)}
    params = _at_best_temperature(bed, params | shares(weights))
    params = _scaled(params, _MISS if bed.start["T0"] > params["T0"] else 1 / _MISS)
    return {name: float(f"{params[name]:.2g}") for name in ("T0", "T1") if name in params} | weights


if __name__ == "__main__":
    for bed_name in sys.argv[1:] or beds.FAR:
        print(f"{bed_name}: {near_start(beds.load(bed_name))}", flush=True)
