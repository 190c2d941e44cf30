"""Finding the useful temperatures, however far off the user's T0 is.

A local search would stick on the cold plateau (see `tuner.dip`), so we first scan widely, and then
again wherever the dip may be, until it is pinned down.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tuner.cooling import HEAT, centred
from tuner.dip import DipEstimate
from tuner.search.axes import Axis, Point

# Runs the points on the block with this number, and returns their costs: NaN for a failure.
# It returns fewer costs than points if the budget runs out.
Evaluate = Callable[[str, Sequence[Point], int], list[float]]

PILOT_BLOCKS = 5
_REACH = 6.0  # of the first scan, in ln T: a factor of 400 each way
_FIRST_RUNS, _FEWEST_RUNS = 7, 4
_AROUND_DIP = np.array([-1.6, -0.7, 0.0, 0.6, 1.3])
_PINNED = 1.3  # the width of the dip's 90% interval at which the search can take over
_MAX_SCANS = 6
_TO_MAKE_CERTAIN, _STILL_HOLDS = np.array([-2.0, -0.3, 0.3, 1.6, 3.2]), 1.2


def place_temperatures(
    axes: Sequence[Axis], evaluate: Evaluate, runs: float, sure: bool = False
) -> list[Axis]:
    """Return the axes with each schedule's heat centred on its dip, in at most `runs` runs.

    If we are `sure` of the axes' centres, a short scan only makes certain that they still hold.
    """
    placed = list(axes)
    heats = [index for index, axis in enumerate(axes) if axis.name.startswith(f"{HEAT}:")]
    for index in heats:
        centre = {axis.name: axis.centre for axis in placed}
        dip = _find_dip(placed[index], centre, evaluate, int(runs / len(heats)), sure)
        placed[index] = centred(placed[index], dip)
    return placed


def _find_dip(axis: Axis, centre: Point, evaluate: Evaluate, runs: int, sure: bool) -> float:
    guess = dip = float(axis.centre)
    seen: list[tuple[float, float, int]] = []
    heats = guess + np.linspace(-_REACH, _REACH, min(runs, _FIRST_RUNS))
    if sure and runs >= len(_AROUND_DIP):
        heats = guess + _TO_MAKE_CERTAIN
    for scan in range(_MAX_SCANS if runs >= _FEWEST_RUNS else 0):
        block = max(scan - 1, 0)  # Sharing a block saves estimating an offset.
        allowed = np.unique(np.clip(heats, axis.floor, axis.ceiling)).tolist()
        costs = evaluate(f"{axis.name}/{scan}", [{**centre, axis.name: h} for h in allowed], block)
        if len(costs) < 2:
            break
        seen += [(heat, cost, block) for heat, cost in zip(allowed, costs, strict=False)]
        tried, results, blocks = map(np.array, zip(*seen, strict=True))
        estimate = DipEstimate(guess, tried, results, blocks, sure)
        low, middle, high = estimate.quantiles([0.05, 0.5, 0.95]).tolist()
        if sure and estimate.found and max(guess - low, high - guess) < _STILL_HOLDS:
            return guess
        dip = middle if estimate.found else guess
        if (scan and (estimate.flat or high - low < _PINNED)) or len(seen) + len(
            _AROUND_DIP
        ) > runs:
            break
        heats = estimate.quantiles(np.linspace(0.06, 0.94, len(_AROUND_DIP))) + _AROUND_DIP
        if estimate.flat:
            heats = guess + _REACH * np.array([-2.2, -1.5, 1.5, 2.2])
    return dip
