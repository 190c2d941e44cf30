"""Refining a feature model from the search's runs, by Gauss-Newton steps with forward selection.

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
from tuner.search.posterior import Observation
from tuner.search.surrogate import Surrogate
from tuner.space import constants
from tuner.space.feature_model import FeatureModel, Slopes, form_of, parameter_groups
from tuner.space.features.selection import forward_selection
from tuner.space.space import ParameterSpace

Term = tuple[list[Parameter], str]  # a group of parameters, and a feature that it may follow


def _step(model: Surrogate, group: list[Parameter]) -> float:
    if form_of(group[0]) == POWER:
        return constants.LOG_DIFFERENCE_STEP
    axis = next(axis for axis in model.search_space.axes if axis.name == group[0].name)
    return constants.LINEAR_DIFFERENCE_STEP * (axis.high - axis.low)


def _shifted(params: Params, group: list[Parameter], amount: float) -> Params:
    moved: dict[str, Any] = dict(params)
    for p in group:
        value = moved[p.name]
        moved[p.name] = value * math.exp(amount) if form_of(p) == POWER else value + amount
    return moved


def _loss(model: Surrogate, space: ParameterSpace, configurations: Sequence[Params]) -> Array:
    rows = model.search_space.to_unit([space.encode(params) for params in configurations])
    return model.mean(np.clip(rows, -MARGIN, 1 + MARGIN))


def _descent(
    model: Surrogate,
    space: ParameterSpace,
    configurations: Sequence[Params],
    group: list[Parameter],
) -> Array:
    """Return minus the loss's derivative along a group, by central differences."""
    step = _step(model, group)
    up = _loss(model, space, [_shifted(params, group, step) for params in configurations])
    down = _loss(model, space, [_shifted(params, group, -step) for params in configurations])
    return (down - up) / (2 * step)


def refined(
    model: Surrogate, space: ParameterSpace, observations: Sequence[Observation]
) -> FeatureModel:
    """Take one Gauss-Newton step in the slopes.

    Parameters
    ----------
    model
        The surrogate, fitted to `observations` under `space.feature_model`.
    space
        The parameters, the present feature model and the instances' features.
    observations
        The runs, converted to the typical instance. Each block is a `Case`.

    Returns
    -------
    FeatureModel
        The model with new slopes, or the same model if there are too few blocks.
    """
    feature_model = space.feature_model
    fitted = model.fitted
    runs = [observations[index] for index in fitted.indices]
    groups = parameter_groups(space.tuned, space.parameters)
    if len(set(fitted.blocks)) < constants.MIN_REFIT_BLOCKS or not groups:
        return feature_model
    typical = [space.decode(run.point) for run in runs]
    instances = [run.block.instance for run in runs if isinstance(run.block, Case)]
    offsets = np.array([space.offsets(instance) for instance in instances])
    gradients = [_descent(model, space, typical, group) for group in groups]
    terms = [(group, feature) for group in groups for feature in feature_model.ranges]
    design = np.concatenate([gradient[:, None] * offsets for gradient in gradients], axis=1)

    present = _slopes_of(feature_model.slopes, groups, terms)
    prior = _slopes_of(feature_model.prior_slopes, groups, terms)
    prior_std = _slopes_of(feature_model.prior_stds, groups, terms)
    # On some instances every parameter matters more. That is no reason to move any.
    nuisance = fitted.predicted[:, None] * np.column_stack([np.ones(len(runs)), offsets])
    target = fitted.losses - fitted.predicted + design @ present
    both = less_block_means(np.column_stack([design, target]), fitted.blocks)
    nuisance = less_block_means(nuisance, fitted.blocks)
    both -= nuisance @ np.linalg.lstsq(nuisance, both, rcond=None)[0]

    is_temperature = np.array([group[0].role in ("T0", "T1") for group, _ in terms])
    required = np.where(is_temperature, constants.TEMPERATURE_SLOPE_Z, constants.OTHER_SLOPE_Z)
    required += constants.Z_PER_LOG_FEATURE * math.log(offsets.shape[1])

    # These gradients cannot tell what removing a large slope would do. So such a slope is always
    # kept, and gets one more row in the regression, which holds it near its prior mean.
    feature_stds = np.tile(offsets.std(axis=0), len(groups)) + 1e-12
    prior_mean = np.where(prior == 0, present, prior)
    is_large = np.abs(prior_mean) * feature_stds > constants.LARGE_SLOPE_EFFECT
    kept = np.flatnonzero(is_temperature & is_large).tolist()
    factor = np.where(prior == 0, constants.FITTED_SLOPE_ERROR_FACTOR, 1)
    error = np.hypot(prior_std, factor * constants.PRIOR_SLOPE_ERROR * prior_mean) + 1e-12
    # As with Student's t, the prior becomes weaker as the runs move the slope away from it.
    error = np.hypot(error, constants.PRIOR_TAIL_SHARE * (present - prior_mean))
    weight = constants.NOISE_INFLATION * model.noise / error
    both = np.vstack([both, np.column_stack([np.diag(weight), weight * prior_mean])[kept]])
    blocks = np.append(fitted.blocks, np.full(len(kept), fitted.blocks.max() + 1))

    slopes: Slopes = defaultdict(dict)
    for index, slope in _select(both[:, :-1], both[:, -1], blocks, required, kept).items():
        group, feature = terms[index]
        for parameter in group:
            total = slopes[parameter.name].get(feature, 0.0) + slope
            slopes[parameter.name][feature] = float(f"{total:.3g}")
    return replace(feature_model, slopes=dict(slopes))


def _slopes_of(slopes: Slopes, groups: list[list[Parameter]], terms: list[Term]) -> Array:
    """Return each term's slope. T1 moves with T0, so its own term is only the difference."""
    values = []
    for group, feature in terms:
        leaders = [other[0] for other in groups if group[0] in other[1:]]
        own, *shared = (slopes.get(p.name, {}).get(feature, 0.0) for p in (group[0], *leaders))
        values.append(own - sum(shared))
    return np.array(values)


def _select(
    design: Array, target: Array, blocks: NDArray[np.intp], required: Array, kept: list[int]
) -> dict[int, float]:
    """Return least-squares slopes for the `kept` columns and for others with the `required` z.

    Shapes: design (runs, terms); target and blocks (runs,); required (terms,).

    For a column x with residuals e, the standard error is sqrt(sum of (x e)^2) / (x . x). A block's
    runs share their instance's errors, so we also sum x e by block first, and take the larger.
    """
    members = np.eye(blocks.max() + 1)[blocks].T
    both = np.column_stack([design, target])
    both -= design[:, kept] @ np.linalg.lstsq(design[:, kept], both, rcond=None)[0]
    min_sizes = constants.MIN_NEW_VARIANCE * (design**2).sum(axis=0) + 1e-12

    def margins(chosen: list[int]) -> Array:
        left = both
        for index in chosen[len(kept) :]:  # Gram-Schmidt: remove what these columns explain.
            size = (left[:, :-1] ** 2).sum(axis=0)[index]
            left = left - np.outer(left[:, index], left[:, index] @ left / size)
        columns, rest = left[:, :-1], left[:, -1]
        sizes = (columns**2).sum(axis=0)
        slopes = columns.T @ rest / np.where(sizes > min_sizes, sizes, np.inf)
        products = columns * (rest[:, None] - columns * slopes)
        by_run = np.linalg.norm(products, axis=0)
        by_block = np.linalg.norm(members @ products, axis=0)
        return np.abs(slopes) * sizes / (np.maximum(by_run, by_block) + 1e-12) - required

    chosen = forward_selection(margins, constants.MAX_SLOPES, kept)
    values = np.linalg.lstsq(design[:, chosen], target, rcond=None)[0]
    return dict(zip(chosen, values.tolist(), strict=True))


def best_constants(
    model: Surrogate, space: ParameterSpace, typical: Params, instances: Sequence[str]
) -> Params:
    """Find the one configuration that does best over all instances.

    It differs from the typical instance's, because too hot costs more than too cold.

    Parameters
    ----------
    model, space
        The surrogate, and the parameters with their feature model.
    typical
        The best parameters of the typical instance.
    instances
        The instances over which the loss is averaged.

    Returns
    -------
    Params
        Values that do not depend on the features.
    """
    sample = instances[: constants.INSTANCES_FOR_CONSTANTS]
    steps = np.arange(-constants.STEPS_FOR_CONSTANTS, constants.STEPS_FOR_CONSTANTS + 1)
    params = typical
    for group in parameter_groups(space.tuned, space.parameters):
        name, role = group[0].name, group[0].role
        if name not in space.feature_model.slopes or role == MIX_ROLE:
            continue
        amounts = sorted(_step(model, group) * steps, key=abs)
        options = [_shifted(params, group, amount) for amount in amounts]
        # The model is flat beyond its ranges, so it could prefer a value that suits no instance.
        own = [float(space.on_instance(params, instance)[name]) for instance in sample]
        low, middle, high = np.quantile(own, [0.25, 0.5, 0.75])
        if role in ("T0", "T1"):
            low, high = 0.0, middle
        options[1:] = [option for option in options[1:] if low <= float(option[name]) <= high]
        seen = [space.on_typical(option, instance) for option in options for instance in sample]
        losses = unwarp(_loss(model, space, seen)).reshape(len(options), -1).mean(axis=1)
        best = options[int(losses.argmin())]
        params = params | {p.name: p.tidy(best[p.name]) for p in group}
    return params
