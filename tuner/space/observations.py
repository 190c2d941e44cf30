"""The runs that may shape a choice, as the surrogate sees them, and the choice that it makes."""

from collections.abc import Iterable

import numpy as np

from tuner.core.runs import Direction, Params
from tuner.core.trials import Trial
from tuner.search.posterior import Observation
from tuner.search.surrogate import Surrogate
from tuner.space.pruning import with_unproven_defaults
from tuner.space.schedule import is_log_temperature
from tuner.space.space import ParameterSpace

_LARGEST_SHIFT = 0.05  # of an axis's range, that a limit or rounding may move the optimum


def observations(
    trials: Iterable[Trial], space: ParameterSpace, direction: Direction
) -> list[Observation]:
    """Return each run of the trials as a point, a cost and a block."""
    found = []
    for trial in trials:
        for case, outcome in trial.ordered_runs():
            point = space.encode(space.on_typical(trial.params, case.instance))
            found.append(Observation(point, outcome.cost(direction), case, outcome.seconds))
    return found


def recommended(model: Surrogate, space: ParameterSpace) -> Params:
    """Return the best parameters. Those on which the runs say nothing keep their defaults."""
    return with_unproven_defaults(_optimum(model, space), model, space)


def _optimum(model: Surrogate, space: ParameterSpace) -> Params:
    """Return the model's optimum; or the best point tried, if a limit or rounding forbids that."""
    point = model.recommend()
    if space.repair and (tried := model.best_proven()):
        # Runs that crowd on a constraint's boundary say little of the points far from it.
        rows = model.search_space.to_unit([point, tried])
        if model.excess(rows[:1], rows[1])[1][0] > model.noise:
            point = tried
    params = space.decode(point)
    wanted, allowed = model.search_space.to_unit([point, space.encode(params)])
    temperatures = [is_log_temperature(axis) for axis in model.search_space.axes]
    if not (np.abs(allowed - wanted)[temperatures] > _LARGEST_SHIFT).any():
        return params
    return space.decode(model.best_proven() or point)
