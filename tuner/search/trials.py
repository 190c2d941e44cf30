"""Reading an Optuna study's trials as observations."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from optuna.study import Study, StudyDirection
from optuna.trial import TrialState

from tuner.search.posterior import Observation

BLOCK = "block"  # the user attribute that names a trial's block
POINT = "anneal_tuner_point"  # the user attribute that may stand for all of a trial's parameters
SECONDS = "seconds"  # the user attribute that holds the time of the run


def observations_of(study: Study, names: Sequence[str]) -> list[Observation]:
    """Return the finished trials as costs to minimise.

    As in Optuna's TPE, a pruned trial never ranks above a complete one. Its cost is its last
    reported value or the worst complete cost of its block, whichever is worse. If there is
    neither, it counts as failed.

    Parameters
    ----------
    study
        A study with one objective.
    names
        Trials that lack one of these parameters are left out.

    Returns
    -------
    list of Observation
        In the order of the trials.
    """
    sign = -1.0 if study.direction == StudyDirection.MAXIMIZE else 1.0
    finished = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
    runs, wanted = [], set(names)
    worst: dict[Hashable, float] = {}
    for trial in study.get_trials(deepcopy=False, states=finished):
        point = trial.user_attrs.get(POINT, trial.params)
        if not point.keys() >= wanted:
            continue
        value = trial.value
        if trial.state == TrialState.PRUNED and trial.last_step is not None:
            value = trial.intermediate_values[trial.last_step]
        cost = math.nan if value is None else sign * value
        block = _hashable(trial.user_attrs.get(BLOCK))
        if trial.state == TrialState.COMPLETE and math.isfinite(cost):
            worst[block] = max(cost, worst.get(block, cost))
        seconds = trial.user_attrs.get(SECONDS, 0.0)
        runs.append((trial.state, Observation(point, cost, block, seconds)))

    observations = []
    for state, run in runs:
        if state == TrialState.PRUNED and run.block in worst:
            run = run._replace(cost=float(np.fmax(run.cost, worst[run.block])))
        observations.append(run)
    return observations


def _hashable(block: Any) -> Hashable:
    """A storage keeps attributes as JSON, so a tuple comes back as a list."""
    if isinstance(block, list | tuple):
        return tuple(_hashable(item) for item in block)
    if isinstance(block, dict):
        return frozenset((key, _hashable(item)) for key, item in block.items())
    return block
