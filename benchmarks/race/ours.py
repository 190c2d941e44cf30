"""Our tuner: `tuner.tune`, in this process, anew for each budget.

The budget includes the pilot and the validation. What is judged is `params`, which a user gets.
With Optuna's TPE or CMA-ES as its sampler, it is a peer that shows what our own model is worth.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from benchmarks.race.bed import Bed
from tuner.core.runs import Params


class Delivered(NamedTuple):
    params: Params
    candidate: Params
    verdict: str


def ours(
    bed: Bed, budgets: Sequence[int], seed: int, **options: Any
) -> Iterator[tuple[int, Delivered]]:
    for budget in budgets:
        result = bed.tune(runs=budget, seed=seed, **options)
        if len(result.runs) > budget:
            raise RuntimeError(f"{len(result.runs)} runs on a budget of {budget}")
        bed.runs += len(result.runs)
        params, candidate = bed.start | result.params, bed.start | result.candidate
        yield budget, Delivered(params, candidate, result.verdict)


pilot_tpe = partial(ours, sampler="tpe")
pilot_cmaes = partial(ours, sampler="cmaes")
