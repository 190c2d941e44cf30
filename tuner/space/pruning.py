"""Giving back their defaults to the parameters on which the runs say nothing."""

import numpy as np

from tuner.core.runs import Params
from tuner.search.constants import MARGIN
from tuner.search.surrogate import Surrogate
from tuner.space import constants
from tuner.space.space import ParameterSpace


def with_unproven_defaults(params: Params, model: Surrogate, space: ParameterSpace) -> Params:
    """Return the parameters, less the changes that have no evidence and little to gain.

    A schedule or a mix counts as one change. Among many parameters the gain may be the sum of many
    unproven changes, so the least ones go first, and only until they add up to a small loss.
    """

    def rows_of(tables: list[Params]) -> np.ndarray:
        return model.search_space.to_unit([space.encode(each) for each in tables])

    def without(own: Params, names: list[str]) -> Params:
        return own | {name: space.defaults[name] for name in names}

    groups = [[p.name for p in part.parameters] for part in space.parts]
    groups = [names for names in groups if without(params, names) != params]
    if not groups:
        return params
    chosen, defaults, *rows = rows_of(
        [params, space.defaults, *(without(params, g) for g in groups)]
    )
    undone = np.array(rows)
    is_modelled = (np.abs(undone - 0.5) <= 0.5 + MARGIN).all(axis=1)
    undone, ends = (np.clip(each, -MARGIN, 1 + MARGIN) for each in (undone, [chosen, defaults]))
    best, start = model.mean(ends)
    losses, stds = model.mean(undone) - best, model.excess(undone, ends[0])[1]
    allowance = constants.PRUNED_NOISE * model.noise + constants.PRUNED_GAIN * max(start - best, 0)
    for index in np.argsort(losses):
        shorter = without(params, groups[index])
        is_unproven = is_modelled[index] and losses[index] < constants.EVIDENCE_Z * stds[index]
        if is_unproven and losses[index] <= allowance and space.rules.allow(shorter):
            params = space.repaired(shorter)
            allowance -= max(losses[index], 0)
    return params
