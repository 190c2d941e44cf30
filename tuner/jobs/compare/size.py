"""How large a comparison is by default, and how small it may be."""

import math
from collections.abc import Sequence

from solvers.common.errors import InputError
from tuner.config.options import Options
from tuner.core.runs import LengthUnit
from tuner.core.study import Strategy
from tuner.execution.pool import physical_cores
from tuner.objectives.protocol import Objective
from tuner.stages.arm import searched_space
from tuner.stages.validate import FEWEST_CASES

VALIDATION_SHARE = 0.4
FEWEST_TO_TUNE = 4  # runs for each strategy
_USUAL_TO_TUNE, _USUAL_CASES = 60, 40
_SECONDS_EACH, _SHORTEST, _LONGEST, _LEAST_SECONDS_EACH = 15.0, 60.0, 120.0, 5.0


def _tunable(strategies: Sequence[Strategy], options: Options) -> int:
    return sum(bool(searched_space(s.parameters, options.sampler).tuned) for s in strategies)


def usual_runs(strategies: Sequence[Strategy], options: Options) -> int:
    return _USUAL_TO_TUNE * _tunable(strategies, options) + _USUAL_CASES * len(strategies)


def usual_seconds(strategies: Sequence[Strategy]) -> float:
    count = len(strategies)
    return max(min(_SECONDS_EACH * count, _LONGEST), _SHORTEST, _LEAST_SECONDS_EACH * count)


def refuse_too_small(
    strategies: Sequence[Strategy], objective: Objective, options: Options
) -> None:
    """Raise InputError if it is known before any run that the budget cannot give a ranking."""
    count, probes = len(strategies), 1 if objective.obeys_seed else 3
    fewest = count * (probes + FEWEST_CASES) + FEWEST_TO_TUNE * _tunable(strategies, options)
    if options.runs and options.runs < fewest:
        raise InputError(
            f"--runs {options.runs} is too few for {count} strategies: give at least {fewest} "
            f"({usual_runs(strategies, options)} is usual), or choose fewer with --strategy"
        )
    length = objective.length
    if options.budget and length and length.unit is LengthUnit.SECONDS and not options.scheduler:
        seconds = fewest * length.amount / (options.jobs or physical_cores())
        if options.budget < seconds:
            raise too_short(options.budget, count, seconds)


def too_short(budget: float, count: int, needed: float) -> InputError:
    return InputError(
        f"--budget {budget:g} is too short for {count} strategies: give at least "
        f"{math.ceil(needed) + 1} seconds, shorten the runs, or choose fewer with --strategy"
    )
