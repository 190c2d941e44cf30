"""Finding the useful temperatures, however far off the user's T0 is.

Against temperature, an annealer's cost is a wide plateau where it is too cold, a narrow dip, and a
cliff where it is too hot. A local search sticks on the plateau, so we scan for the cliff's foot.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tuner.cooling import HEAT, centred
from tuner.search.axes import Array, Axis, Point
from tuner.search.scores import shortfalls

# Runs the points on the block with this number, and returns their costs: NaN for a failure.
# It returns fewer costs than points if the budget runs out.
Evaluate = Callable[[str, Sequence[Point], int], list[float]]

_COARSE_REACH = 6.0  # in ln T: a factor of 400 each way
_COARSE_RUNS, _FINE_RUNS = 9, 7
_FINE_BELOW, _FINE_ABOVE = 2.6, 0.7
_EXTENSIONS = 3
_TOLERANCE = 0.05


def place_temperatures(axes: Sequence[Axis], evaluate: Evaluate, runs: float) -> list[Axis]:
    """Return the axes with each schedule's heat centred on its dip, in at most `runs` runs."""
    placed = list(axes)
    heats = [index for index, axis in enumerate(axes) if axis.name.startswith(f"{HEAT}:")]
    for index in heats:
        centre = {axis.name: axis.centre for axis in placed}
        heat = _Scan(placed[index], centre, evaluate).find_dip(runs / len(heats))
        placed[index] = centred(placed[index], heat)
    return placed


class _Scan:
    def __init__(self, axis: Axis, centre: Point, evaluate: Evaluate) -> None:
        self._axis, self._centre, self._evaluate = axis, centre, evaluate
        self._calls = 0

    def _costs(self, heats: Array, block: int) -> dict[float, float]:
        allowed = np.unique(np.clip(heats, self._axis.floor, self._axis.ceiling)).tolist()
        self._calls += 1
        points = [{**self._centre, self._axis.name: heat} for heat in allowed]
        costs = self._evaluate(f"{self._axis.name}/{self._calls}", points, block)
        return dict(zip(allowed, costs, strict=False))

    def find_dip(self, runs: float) -> float:
        start = float(self._axis.centre)
        if runs < 5:
            return start
        heats = start + np.linspace(-_COARSE_REACH, _COARSE_REACH, int(min(runs, _COARSE_RUNS)))
        coarse = self._costs(heats, block=0)
        for _ in range(_EXTENSIONS):
            further = _beyond(coarse, start)
            if not len(further) or len(coarse) + len(further) > runs:
                break
            before = len(coarse)
            coarse |= self._costs(further, block=0)
            if len(coarse) == before:
                break
        foot = _foot_of_cliff(coarse)
        if foot is None:
            return start
        blocks = int(min((runs - len(coarse)) // _FINE_RUNS, 1 + runs // 100, 4))
        heats = np.linspace(foot - _FINE_BELOW, foot + _FINE_ABOVE, _FINE_RUNS)
        scans = [self._costs(heats, block) for block in range(1, blocks + 1)]
        scans = [scan for scan in scans if len(scan) == len(scans[0]) and len(scan) > 2]
        if not scans:
            return foot - 0.7
        gaps = np.mean([_gaps(scan) for scan in scans], axis=0)
        if np.ptp(gaps) == 0:
            return foot - 0.7
        # Ranks keep the cliff from swamping the dip, and smoothing keeps luck from deciding.
        ranks = np.sum(gaps[:, None] > gaps, axis=1) + 0.5 * np.sum(gaps[:, None] == gaps, axis=1)
        pull = np.exp(-ranks / 1.5)
        return float(pull @ np.array(sorted(scans[0])) / pull.sum())


def _gaps(scan: dict[float, float]) -> Array:
    """Return the shortfalls from coldest to hottest. A failure is as bad as the worst, and more."""
    costs = np.array([scan[heat] for heat in sorted(scan)])
    if not np.isfinite(costs).any():
        return np.zeros(len(costs))
    gaps = shortfalls(costs, np.zeros(len(costs), np.intp))[0]
    gaps -= np.nanmin(gaps)
    return np.nan_to_num(gaps, nan=1.5 * np.nanmax(gaps) or 1.0)


def _foot_of_cliff(scan: dict[float, float]) -> float | None:
    """Return the hottest heat that is nearly as good as the best; None if all are the same."""
    gaps = _gaps(scan)
    if not gaps.any():
        return None
    return sorted(scan)[np.flatnonzero(gaps <= _TOLERANCE * gaps.max())[-1]]


def _beyond(scan: dict[float, float], start: float) -> Array:
    """Return more heats to try if the scan has not shown both the plateau and the cliff."""
    if not scan:
        return np.array([])
    heats, gaps = sorted(scan), _gaps(scan)
    colder, hotter = heats[0] - np.array([2.0, 4.0]), heats[-1] + np.array([2.0, 4.0])
    if _foot_of_cliff(scan) == heats[0]:
        return colder
    # Unless the hottest run is clearly the worst, the scan lies on the plateau or above the cliff.
    if not gaps.any() or gaps[-1] < 3 * np.median(gaps[: max(len(gaps) // 3, 2)]):
        return hotter if heats[-1] - start <= start - heats[0] + 1 else colder
    return np.array([])
