"""How large a study may grow when it has no budget, and runs until its answer is clear."""

from collections.abc import Sequence

from tuner.core.parameters import Parameter

_RUNS_PER_PARAMETER, _LOWEST_CAP, _HIGHEST_CAP = 40, 400, 2000


def most_runs(tuned: Sequence[Parameter]) -> int:
    return min(max(_RUNS_PER_PARAMETER * len(tuned), _LOWEST_CAP), _HIGHEST_CAP)
