"""The recipe of colun's article, by hand: two grids, each on cases common to its points.

Half of the budget finds T0 at paramA = 1, paramB = 4, over the whole range. The other half tunes
T0 at paramB = 1, on a finer grid round the value that keeps the mid-run temperature. A solver with
T0 and T1 has no paramB: there the first grid scales both, and the second tunes T1. The recipe
leaves the mix and other parameters alone. From a near start both grids are narrower. Each budget
is a search of its own, though a run that two of them need is made once.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from benchmarks.race.bed import Bed, Kind
from benchmarks.race.ranges import FAR_REACH, TEMPERATURES
from tuner.core.runs import Case, Params

_FAR_GRIDS = np.geomspace(1 / FAR_REACH, FAR_REACH, 9).tolist(), np.geomspace(0.2, 5, 7).tolist()
_NEAR_GRIDS = np.geomspace(1 / 3, 3, 7).tolist(), np.geomspace(0.5, 2, 5).tolist()


def recipe(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    rng = np.random.default_rng(seed)
    first_cases, second_cases = (bed.tuning_cases(max(budgets), rng) for _ in range(2))
    loss = cache(lambda items, case: bed.loss(dict(items), case))

    def best_scaled(
        point: Params, names: list[str], factors: list[float], cases: list[Case]
    ) -> Params:
        grid = [point | {name: f * float(point[name]) for name in names} for f in factors]
        return min(grid, key=lambda at: fmean(loss(tuple(at.items()), case) for case in cases))

    temperatures = [p.name for p in bed.ranges if p.role in TEMPERATURES]
    coarse, fine = _FAR_GRIDS if bed.kind is Kind.FAR else _NEAR_GRIDS
    for budget in budgets:
        first = budget // 2 // len(coarse)
        second = (budget - first * len(coarse)) // len(fine)
        point = best_scaled(bed.first_point, temperatures, coarse, first_cases[:first])
        if {"paramB", "T0"} <= point.keys():
            same_at_mid_run = float(point["T0"]) * 2 ** ((1 - float(point["paramB"])) / 2)
            point |= {"paramB": 1.0, "T0": same_at_mid_run}
        point = best_scaled(point, temperatures[-1:], fine, second_cases[:second])
        yield budget, bed.params(point)
