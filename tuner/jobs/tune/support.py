"""Gathering the runs against which a study's model is held."""

import numpy as np

from tuner.core.runs import Params
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS, FORMULAS
from tuner.search.surrogate import Surrogate
from tuner.space.support.checked_model import Check, CheckedModel, has_enough_runs
from tuner.stages.arm import SearchArm
from tuner.stages.validate import Validation


def checked_model(
    arm: SearchArm, model: Surrogate, typical: Params, validation: Validation | None
) -> CheckedModel | None:
    """Return the model around the parameters of a typical instance; None with too few runs."""
    if not arm.searched:
        return None
    every = arm.observations()
    # A run that repeats another exactly is no new evidence, but would pass for a lack of noise.
    seen = list({(run.block, repr(run.cost), *run.point.values()): run for run in every}.values())
    if len(seen) < len(every):
        model = arm.model(seen)
    if not has_enough_runs(model):
        return None
    points = [arm.space.encode(params) for params in (typical, arm.defaults.params)]
    candidate, defaults = model.search_space.to_unit(points)
    check = None
    # With formulas, the model speaks of a typical instance and the check of all instances.
    if validation and FORMULAS not in validation.plan.arms and typical != arm.defaults.params:
        old, new = (validation.runs(side) for side in (DEFAULTS, CANDIDATE))
        direction = validation.store.info.direction
        pairs = [(old[slot], new[slot]) for slot in sorted(old.keys() & new.keys())]
        costs = np.array([[run.outcome.cost(direction) for run in pair] for pair in pairs])
        costs = costs.reshape(-1, 2)
        check = Check(defaults, costs[np.isfinite(costs).all(axis=1)])
    return CheckedModel(model, seen, candidate, check)


def tried_params(arm: SearchArm) -> list[Params]:
    """Return the parameters of each run of the tuning, as they would be for a typical instance."""
    return [
        arm.space.on_typical(trial.params, case.instance)
        for trial in arm.trials()
        for case, _ in trial.ordered_runs()
    ]
