"""The recipe of colun's article, by hand: two grids, each on cases common to its points.

Half of the budget finds T0 at paramA = 1, paramB = 4, over the whole range. The other half tunes
T0 at paramB = 1, on a finer grid round the value that keeps the mid-run temperature. A solver with
T0 and T1 has no paramB: there the first grid scales both, and the second tunes T1. The recipe
leaves the mix and other parameters alone. Each budget is a search of its own, though a run that
two of them need is made once.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from benchmarks.race.bed import Bed
from tuner.core.runs import Case, Params

_COARSE = np.geomspace(0.01, 100, 9).tolist()
_FINE = np.geomspace(0.2, 5, 7).tolist()
_SAME_AT_MID_RUN = 2 ** (-(4 - 1) / 2)


def recipe(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    rng = np.random.default_rng(seed)
    first_cases, second_cases = (bed.tuning_cases(max(budgets), rng) for _ in range(2))
    loss = cache(lambda items, case: bed.loss(dict(items), case))

    def best_scaled(
        point: Params, names: list[str], factors: list[float], cases: list[Case]
    ) -> Params:
        grid = [point | {name: f * float(point[name]) for name in names} for f in factors]
        return min(grid, key=lambda at: fmean(loss(tuple(at.items()), case) for case in cases))

    temperatures = [p.name for p in bed.ranges if p.role in ("T0", "T1")]
    for budget in budgets:
        first = budget // 2 // len(_COARSE)
        second = (budget - first * len(_COARSE)) // len(_FINE)
        point = best_scaled(bed.first_point, temperatures, _COARSE, first_cases[:first])
        if "paramB" in point:
            point |= {"paramB": 1.0, "T0": float(point["T0"]) * _SAME_AT_MID_RUN}
        point = best_scaled(point, temperatures[-1:], _FINE, second_cases[:second])
        yield budget, bed.params(point)
