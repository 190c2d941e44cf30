"""Finding the useful temperatures, however far off the user's T0 is.

A local search would stick on the cold plateau (see `tuner.space.temperature_posterior`), so we first scan widely, and then
again wherever the dip may be, until it is pinned down.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tuner.search.axes import Array, Axis, Point
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.temperature_posterior import TemperaturePosterior

# Runs the points on the block with this number, and returns their costs: NaN for a failure.
# It returns fewer costs than points if the budget runs out.
Evaluate = Callable[[str, Sequence[Point], int], list[float]]

PILOT_BLOCKS = 5
_REACH = 6.0  # of the first scan, in ln T: a factor of 400 each way
_FIRST_RUNS, _FEWEST_RUNS = 7, 4
_AROUND_DIP = np.array([-1.6, -0.7, 0.0, 0.6, 1.3])
_PINNED = 1.3  # the width of the dip's 90% interval at which the search can take over
_MAX_SCANS = 6
_BELIEVED, _BEYOND_DOUBT = 1.0, 2.0  # log odds that the temperature matters
_TO_CONFIRM = np.array([-1.2, -0.5, 0.0, 0.4, 2.5, 4.0])
_STILL_HOLDS = 1.4


def place_temperatures(
    axes: Sequence[Axis],
    evaluate: Evaluate,
    runs: float,
    earlier: Sequence[Axis] = (),
    breadth: int = 1,
) -> list[Axis]:
    """Return the axes with each schedule's heat centred on its dip, in at most `runs` runs.

    `earlier` is the search_space around an earlier study's answer. Its heats are kept unless the scans
    find them far off. Scans for the dip are `breadth` times as dense as usual.
    """
    placed = list(earlier or axes)
    heats = [index for index, axis in enumerate(axes) if is_log_temperature(axis)]
    for index in heats:
        centre = {axis.name: axis.centre for axis in placed}
        scans = _Scans(placed[index], centre, evaluate, int(runs / len(heats)))
        if earlier and scans.confirm():
            continue
        dip = scans.find_dip(breadth)
        if not earlier or abs(dip - placed[index].centre) > _STILL_HOLDS:
            placed[index] = centred(axes[index], dip)
    return placed


class _Scans:
    def __init__(self, axis: Axis, centre: Point, evaluate: Evaluate, runs: int) -> None:
        self._axis, self._centre, self._evaluate, self._left = axis, centre, evaluate, runs
        self._guess = float(axis.centre)
        self._seen: list[tuple[float, float, int]] = []

    def _scan(self, label: object, heats: Array, block: int) -> TemperaturePosterior | None:
        """Returns None if the budget has no room for the scan."""
        axis = self._axis
        allowed = np.unique(np.clip(heats, axis.floor, axis.ceiling)).tolist()
        if len(allowed) > self._left:
            return None
        self._left -= len(allowed)
        points = [{**self._centre, axis.name: heat} for heat in allowed]
        costs = self._evaluate(f"{axis.name}/{label}", points, block)
        if len(costs) < 2:
            return None
        self._seen += [(heat, cost, block) for heat, cost in zip(allowed, costs, strict=False)]
        tried, results, blocks = map(np.array, zip(*self._seen, strict=True))
        return TemperaturePosterior(self._guess, tried, results, blocks)

    def confirm(self) -> bool:
        for attempt in range(2):
            estimate = self._scan(
                f"earlier {attempt}", self._guess + _TO_CONFIRM + attempt / 5, block=0
            )
            if estimate is None:
                return True
            near = abs(estimate.quantiles([0.5])[0] - self._guess) < _STILL_HOLDS
            if estimate.support > _BEYOND_DOUBT or not near:
                return bool(near)
        return False

    def find_dip(self, breadth: int) -> float:
        dip = self._guess
        count = min(max(self._left, _FEWEST_RUNS), _FIRST_RUNS * breadth)
        heats = dip + np.linspace(-_REACH, _REACH, count)
        for number in range(_MAX_SCANS):
            # The first two scans share a block, which saves estimating an offset.
            estimate = self._scan(number, heats, block=max(number - 1, 0))
            if estimate is None:
                break
            low, high = estimate.quantiles([0.05, 0.95]).tolist()
            dip = estimate.place if estimate.support > _BELIEVED else self._guess
            if number and (estimate.flat or high - low < _PINNED or number * breadth > _MAX_SCANS):
                break
            heats = estimate.quantiles(np.linspace(0.06, 0.94, len(_AROUND_DIP))) + _AROUND_DIP
            heats = np.add.outer(heats, (np.arange(breadth) - (breadth - 1) / 2) / (2 * breadth))
            if estimate.flat:
                heats = self._guess + _REACH * np.array([-2.2, -1.5, 1.5, 2.2])
        return dip
