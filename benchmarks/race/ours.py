"""Our tuner: `tuner.tune`, in this process, anew for each budget.

The budget includes the pilot and the validation. The candidate is judged, whatever the verdict.
"""

from collections.abc import Iterator, Sequence

from benchmarks.race.bed import Bed
from tuner.core.runs import Params


def ours(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    for budget in budgets:
        result = bed.tune(runs=budget, seed=seed)
        if len(result.runs) > budget:
            raise RuntimeError(f"{len(result.runs)} runs on a budget of {budget}")
        bed.runs += len(result.runs)
        yield budget, bed.start | result.candidate
