"""How large a study may grow when it has no budget, and runs until its answer is clear."""

import math
from collections.abc import Sequence

from tuner.core.parameters import Parameter
from tuner.execution.runner import Runner

_RUNS_PER_PARAMETER, _LOWEST_CAP, _HIGHEST_CAP = 40, 400, 2000


def most_runs(tuned: Sequence[Parameter]) -> int:
    return min(max(_RUNS_PER_PARAMETER * len(tuned), _LOWEST_CAP), _HIGHEST_CAP)


def cap_text(runner: Runner) -> str:
    minutes = math.ceil(runner.affordable() * runner.run_seconds / runner.jobs / 60)
    return (
        f"The study runs until its answer is clear: at most {runner.budget.runs:,} runs in all, or "
        f"about {minutes} min more. To choose its size, give --runs or --budget."
    )
