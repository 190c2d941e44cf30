"""The runs that may shape a choice, as the model sees them. A check's runs are never among them."""

import math
from collections.abc import Iterable, Sequence

from tuner.runs import Outcome, Trial
from tuner.search.axes import Axis, Box
from tuner.search.model import Model, Observation
from tuner.space import Space

SEARCHED_PHASES = ("defaults", "pilot", "search")


def cost_of(outcome: Outcome, direction: str) -> float:
    """Return the score as something to minimise, or NaN for a failure."""
    if outcome.score is None:
        return math.nan
    return -outcome.score if direction == "maximize" else outcome.score


def observations(trials: Iterable[Trial], space: Space, direction: str) -> list[Observation]:
    found = []
    for trial in trials:
        if trial.phase in SEARCHED_PHASES and trial.runs:
            for case, outcome in trial.ordered_runs():
                point = space.encode(space.on_typical(trial.params, case.instance))
                found.append(Observation(point, cost_of(outcome, direction), case))
    return found


def fit(
    trials: Iterable[Trial], space: Space, axes: Sequence[Axis], direction: str, objective: str
) -> Model:
    return Model(Box(axes), observations(trials, space, direction), by_size=objective == "raw")
