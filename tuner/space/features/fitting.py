"""Refining a feature_model from the search's runs, by Gauss-Newton steps with forward selection.

If a parameter's slope on a feature is off by e, a run's loss is off the model's by about
``e * (the loss's slope in that parameter) * (the feature's offset)``. We regress on those products.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.parameters.formulas import POWER
from tuner.core.parameters import MIX_ROLE, Parameter
from tuner.core.runs import Case, Params
from tuner.search.axes import Array
from tuner.search.constants import MARGIN
from tuner.search.linear_model import less_block_means
from tuner.search.losses import unwarp
from tuner.search.surrogate import Observation, Surrogate
from tuner.space.features.model import FeatureModel, Slopes, form_of, parameter_groups
from tuner.space.space import ParameterSpace

_NUDGE = 0.2  # in the logarithm of a parameter; a linear one moves by a third of that in its range
_MAX_TERMS = 6
_FIRM_SWING = 0.5  # in ln T, over one standard deviation of a feature
_HUNCH_ERROR = 0.1  # as a share of the slope: the dip need not move just as the cliff does
_OVERCONFIDENCE = 1.6  # of this regression, whose gradients come from the very runs that it fits
_Z_FOR_TEMPERATURE, _Z_FOR_THE_REST = 2.8, 3.6
_INSTANCES_FOR_CONSTANTS = 30


def _step(model: Surrogate, knob: list[Parameter]) -> float:
    if form_of(knob[0]) == POWER:
        return _NUDGE
    axis = next(axis for axis in model.search_space.axes if axis.name == knob[0].name)
    return _NUDGE / 3 * (axis.high - axis.low)


def _nudged(params: Params, knob: list[Parameter], amount: float) -> Params:
    moved: dict[str, Any] = dict(params)
    for p in knob:
        value = moved[p.name]
        moved[p.name] = value * math.exp(amount) if form_of(p) == POWER else value + amount
    return moved


def _loss(model: Surrogate, space: ParameterSpace, configurations: Sequence[Params]) -> Array:
    rows = model.search_space.to_unit([space.encode(params) for params in configurations])
    return model.mean(np.clip(rows, -MARGIN, 1 + MARGIN))


def refined(
    model: Surrogate, space: ParameterSpace, observations: Sequence[Observation]
) -> FeatureModel:
    """Return `space.feature_model` after one step. `model` was fitted to `observations` under it."""
    feature_model = space.feature_model
    fitted = model.fitted
    runs = [observations[index] for index in fitted.indices]
    groups = parameter_groups(space.tuned, space.parameters)
    if len(set(fitted.blocks)) < 4 or not groups:
        return feature_model
    typical = [space.decode(run.point) for run in runs]
    instances = [run.block.instance for run in runs if isinstance(run.block, Case)]
    offsets = np.array([space.offsets(instance) for instance in instances])
    gradients = []
    for knob in groups:
        step = _step(model, knob)
        up, down = (
            _loss(model, space, [_nudged(p, knob, s) for p in typical]) for s in (step, -step)
        )
        gradients.append((down - up) / (2 * step))
    terms = [(knob, feature) for knob in groups for feature in feature_model.ranges]
    design = np.concatenate([gradient[:, None] * offsets for gradient in gradients], axis=1)

    present, hunch, doubt = (
        np.array([_slope_of(slopes, groups, *term) for term in terms])
        for slopes in (feature_model.slopes, feature_model.prior_slopes, feature_model.prior_stds)
    )
    # On some instances every parameter matters more. That is no reason to move any.
    nuisance = fitted.predicted[:, None] * np.column_stack([np.ones(len(runs)), offsets])
    target = fitted.losses - fitted.predicted + design @ present
    both = less_block_means(np.column_stack([design, target]), fitted.blocks)
    nuisance = less_block_means(nuisance, fitted.blocks)
    both -= nuisance @ np.linalg.lstsq(nuisance, both, rcond=None)[0]

    warm = np.array([knob[0].role in ("T0", "T1") for knob, _ in terms])
    bars = np.where(warm, _Z_FOR_TEMPERATURE, _Z_FOR_THE_REST) + 0.2 * math.log(len(offsets.T))
    # These gradients cannot tell what undoing a large trend would do, so it is only adjusted.
    swings = np.tile(offsets.std(axis=0), len(groups)) + 1e-12
    anchor = np.where(hunch == 0, present, hunch)
    firm = np.flatnonzero(warm & (np.abs(anchor) * swings > _FIRM_SWING)).tolist()
    error = np.hypot(doubt, np.where(hunch == 0, 3, 1) * _HUNCH_ERROR * anchor) + 1e-12
    # The pull is that of a Student's t: it slackens as the runs drag the slope away.
    pull = _OVERCONFIDENCE * model.noise / np.hypot(error, 0.8 * (present - anchor))
    both = np.vstack([both, np.column_stack([np.diag(pull), pull * anchor])[firm]])
    slopes: Slopes = defaultdict(dict)
    blocks = np.append(fitted.blocks, np.full(len(firm), fitted.blocks.max() + 1))
    for index, slope in _select(both[:, :-1], both[:, -1], blocks, bars, firm).items():
        knob, feature = terms[index]
        for parameter in knob:
            total = slopes[parameter.name].get(feature, 0.0) + slope
            slopes[parameter.name][feature] = float(f"{total:.3g}")
    return replace(feature_model, slopes=dict(slopes))


def _slope_of(
    slopes: Slopes, groups: list[list[Parameter]], knob: list[Parameter], feature: str
) -> float:
    """T1 moves with T0, and may have a slope of its own on top of that."""
    leaders = [group[0] for group in groups if knob[0] in group[1:]]
    own, *shared = (slopes.get(p.name, {}).get(feature, 0.0) for p in (knob[0], *leaders))
    return own - sum(shared)


def _select(
    design: Array, target: Array, blocks: NDArray[np.intp], bars: Array, firm: list[int]
) -> dict[int, float]:
    """To the `firm` columns, add others while one clears its bar, by a robust z-score.

    A block's runs share the quirks of their instance, so they may count for no more than one.
    """
    members = np.eye(blocks.max() + 1)[blocks].T
    chosen = list(firm)
    left = np.column_stack([design, target])
    left -= design[:, firm] @ np.linalg.lstsq(design[:, firm], left, rcond=None)[0]
    while len(chosen) < _MAX_TERMS:
        columns, rest = left[:, :-1], left[:, -1]
        sizes = (columns**2).sum(axis=0)
        usable = sizes > 0.02 * (design**2).sum(axis=0) + 1e-12  # not a twin of a chosen column
        slopes = columns.T @ rest / np.where(usable, sizes, np.inf)
        pulls = columns * (rest[:, None] - columns * slopes)
        errors = np.maximum(np.linalg.norm(pulls, axis=0), np.linalg.norm(members @ pulls, axis=0))
        margin = np.abs(slopes) * sizes / (errors + 1e-12) - bars
        if margin.max() <= 0:
            break
        best = int(margin.argmax())
        chosen.append(best)
        left = left - np.outer(columns[:, best], columns[:, best] @ left / sizes[best])
    values = np.linalg.lstsq(design[:, chosen], target, rcond=None)[0]
    return dict(zip(chosen, values.tolist(), strict=True))


def best_constants(
    model: Surrogate, space: ParameterSpace, typical: Params, instances: Sequence[str]
) -> Params:
    """Return the one configuration that does best over all instances.

    It is not the typical instance's: too hot costs more than too cold.
    """
    sample = instances[:_INSTANCES_FOR_CONSTANTS]
    constants = typical
    for knob in parameter_groups(space.tuned, space.parameters):
        if knob[0].name in space.feature_model.slopes and knob[0].role != MIX_ROLE:
            amounts = sorted(_step(model, knob) * np.arange(-10, 11), key=abs)
            options = [_nudged(constants, knob, amount) for amount in amounts]
            # The model is flat beyond its search_space, so alone it may favour a value that suits nobody.
            name = knob[0].name
            own = [float(space.on_instance(constants, instance)[name]) for instance in sample]
            low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
            low, high = (0.0, middle) if knob[0].role in ("T0", "T1") else (low, high)
            options[1:] = [option for option in options[1:] if low <= float(option[name]) <= high]
            seen = [space.on_typical(option, name) for option in options for name in sample]
            losses = unwarp(_loss(model, space, seen)).reshape(len(options), -1).mean(axis=1)
            best = options[int(losses.argmin())]
            constants = constants | {p.name: p.tidy(best[p.name]) for p in knob}
    return constants
