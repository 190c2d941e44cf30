"""The runs that may shape a choice, as the model sees them. A check's runs are never among them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tuner.core.runs import Outcome, Params, Trial
from tuner.search.axes import Axis, SearchSpace
from tuner.search.surrogate import Observation, Surrogate
from tuner.space.schedule import is_log_temperature
from tuner.space.space import ParameterSpace

SEARCHED_PHASES = ("defaults", "pilot", "search")
_ASTRAY = 0.05  # of an axis's range


def cost_of(outcome: Outcome, direction: str) -> float:
    """Return the score as something to minimise, or NaN for a failure."""
    if outcome.score is None:
        return math.nan
    return -outcome.score if direction == "maximize" else outcome.score


def observations(
    trials: Iterable[Trial], space: ParameterSpace, direction: str
) -> list[Observation]:
    found = []
    for trial in trials:
        if trial.phase in SEARCHED_PHASES and trial.runs:
            for case, outcome in trial.ordered_runs():
                point = space.encode(space.on_typical(trial.params, case.instance))
                found.append(Observation(point, cost_of(outcome, direction), case))
    return found


def fit(
    trials: Iterable[Trial],
    space: ParameterSpace,
    axes: Sequence[Axis],
    direction: str,
    objective: str,
) -> Surrogate:
    return Surrogate(
        SearchSpace(axes), observations(trials, space, direction), by_size=objective == "raw"
    )


def recommended(model: Surrogate, space: ParameterSpace) -> Params:
    """Return the model's optimum; or the best point tried, if a limit or rounding forbids that."""
    point = model.recommend()
    params = space.decode(point)
    wanted, allowed = model.search_space.to_unit([point, space.encode(params)])
    heats = [is_log_temperature(axis) for axis in model.search_space.axes]
    if not (np.abs(allowed - wanted)[heats] > _ASTRAY).any():
        return params
    return space.decode(model.best_proven() or point)
