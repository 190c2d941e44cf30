"""Our tuner: the real session, in this process, anew for each budget.

The budget includes the pilot and the check. What is judged is the candidate, whatever the verdict.
"""

from collections.abc import Iterator, Sequence

from benchmarks.race.bed import Bed
from tests.simulated import simulate
from tuner.core.runs import Params


def ours(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    for budget in budgets:
        result = simulate(bed.objective, bed.parameters, runs=budget, seed=seed)
        if result.interrupted:
            raise KeyboardInterrupt
        if result.store.run_count > budget:
            raise RuntimeError(f"{result.store.run_count} runs on a budget of {budget}")
        bed.runs += result.store.run_count
        yield budget, result.candidate
