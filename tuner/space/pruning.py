"""Giving back their defaults to the parameters on which the runs say nothing."""

import numpy as np
from numpy.typing import NDArray

from tuner.core.runs import Params
from tuner.search.axes import Array
from tuner.search.constants import MARGIN
from tuner.search.surrogate import Surrogate
from tuner.space import constants
from tuner.space.space import ParameterSpace


def with_unproven_defaults(params: Params, model: Surrogate, space: ParameterSpace) -> Params:
    """Return the parameters, less the changes to those that showed no effect.

    A schedule or a mix counts as one change. Among many parameters the gain may be the sum of many
    unproven changes, so the least ones go first, and only until they add up to a small loss.
    """

    def rows_of(tables: list[Params]) -> Array:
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
    losses = model.mean(undone) - best
    allowance = constants.PRUNED_NOISE * model.noise / max(len(groups), 1)
    allowance += constants.PRUNED_GAIN * max(start - best, 0)
    for index in np.argsort(losses):
        if not is_modelled[index] or losses[index] > allowance:
            continue
        shorter = without(params, groups[index])
        axes = np.flatnonzero(undone[index] != ends[0])
        if not _has_an_effect(model, ends[0], axes) and space.rules.allow(shorter):
            params = space.repaired(shorter)
            allowance -= max(losses[index], 0)
    return params


def _has_an_effect(model: Surrogate, row: Array, axes: NDArray[np.intp]) -> bool:
    """Whether the loss clearly changes along one of these axes, within the first range."""
    rows = np.tile(row, (2 * len(axes), 1))
    reach = np.repeat(model.search_space.first_shares[axes], 2) * np.tile([-0.5, 0.5], len(axes))
    rows[np.arange(len(rows)), np.repeat(axes, 2)] += reach
    mean, std = model.excess(np.clip(rows, 0, 1), row)
    return bool((np.abs(mean) > constants.EVIDENCE_Z * std).any())
