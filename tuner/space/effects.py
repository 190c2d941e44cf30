"""What each parameter does to the score, by the model, with the others held at the candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuner.core.parameters import MIX_ROLE, RATE, Parameter
from tuner.core.runs import Params
from tuner.core.text import range_text
from tuner.search.axes import Array
from tuner.search.constants import MARGIN
from tuner.search.losses import unwarp
from tuner.search.surrogate import Surrogate
from tuner.space import constants
from tuner.space.space import ParameterSpace
from tuner.space.split import Thresholds
from tuner.stats.contest import PERCENT, SCORE


@dataclass(frozen=True)
class Effect:
    """`loss` is the score lost against the candidate at each of `values`, with 95% limits."""

    name: str
    values: list[Any]
    loss: Array
    low: Array
    high: Array
    unit: str  # PERCENT or SCORE
    log: bool
    is_choice: bool
    as_good: list[Any]  # [lowest, highest], or the choices, that are as good as the best
    matters: bool  # False if every value searched is as good

    @property
    def as_good_text(self) -> str:
        text = ", ".join(map(str, self.as_good)) if self.is_choice else range_text(*self.as_good)
        return text if self.matters else f"{text} (its whole search range)"


def in_score_units(model: Surrogate, losses: Array) -> Array:
    """Turn the model's losses into percent of the score, or into the score's own units."""
    return unwarp(losses) * model.unit * (100 if model.relative else 1)


def rows_of(
    model: Surrogate, space: ParameterSpace, configurations: Sequence[Params]
) -> tuple[Array, Any]:
    """Find configurations in the model's unit cube.

    Parameters
    ----------
    model, space
        The fitted model, and the mapping from parameters to its points.
    configurations
        Parameters of a typical instance.

    Returns
    -------
    rows
        Shape (configurations, axes), clipped to where the model is defined.
    inside
        Whether each lies in the range that was searched, and may run; shape (configurations,).
    """
    rows = model.search_space.to_unit([space.encode(params) for params in configurations])
    allowed = np.array([space.rules.allow(params) for params in configurations], dtype=bool)
    inside = (np.abs(rows - 0.5) <= 0.5 + 1e-3).all(axis=1) & allowed
    return np.clip(rows, -MARGIN, 1 + MARGIN), inside


def effects_of(model: Surrogate, space: ParameterSpace, candidate: Params) -> list[Effect]:
    """Read the model along each tuned parameter.

    Parameters
    ----------
    model, space
        The fitted model, and the mapping from parameters to its points.
    candidate
        The values at which the other parameters are held.

    Returns
    -------
    list of Effect
        One for each of `space.tuned` that is active in the candidate.
    """
    rng, inactive = np.random.default_rng(0), space.rules.inactive(candidate)
    corners = rng.integers(0, 2, (constants.RANGE_CORNERS, len(model.search_space))).astype(float)
    extremes = [
        space.decode(model.search_space.from_unit(row)) for row in model.search_space.snap(corners)
    ]
    return [
        _effect(model, space, candidate, parameter, [params[parameter.name] for params in extremes])
        for parameter in space.tuned
        if parameter.name not in inactive
    ]


def _grid(parameter: Parameter, chosen: Any, extremes: list[Any]) -> tuple[list[Any], bool]:
    """Return the values at which to read the model, and whether they are on a log scale."""
    low, high = min(*extremes, chosen), max(*extremes, chosen)
    wide = low > 0 and high > constants.LOG_SCALE_RATIO * low
    log = wide and parameter.role in (None, "T0", "T1")
    if parameter.role == "T1" and parameter.cooling == "linear":
        log = False
    if parameter.role == MIX_ROLE:
        grid = np.linspace(0, 1, constants.PROFILE_POINTS) ** 2 * high
    elif log:
        grid = np.geomspace(low, high, constants.PROFILE_POINTS)
    else:
        grid = np.linspace(low, high, constants.PROFILE_POINTS)
    return sorted({chosen, *(parameter.tidy(value) for value in grid.tolist())}), log


def _effect(
    model: Surrogate,
    space: ParameterSpace,
    candidate: Params,
    parameter: Parameter,
    extremes: list[Any],
) -> Effect:
    name = parameter.name
    chosen: Any = candidate[name]
    is_choice = parameter.kind == "choice"
    log = False
    values: list[Any] = list(parameter.choices)
    part = space.part_of(name)
    axis = next((axis for axis in model.search_space.axes if axis.name == name), None)
    if isinstance(part, Thresholds):
        values = part.values(candidate, name)
    elif part and axis and not is_choice and (axis.knee or parameter.role == RATE):
        units = np.linspace(0, 1, constants.PROFILE_POINTS).tolist()
        values = [part.decode({name: axis.from_unit(unit)})[name] for unit in units]
    elif not is_choice:
        values, log = _grid(parameter, chosen, extremes)
    moved = (space.with_value(candidate, name, value) for value in values)
    by_value: dict[Any, Params] = {params[name]: params for params in moved} | {chosen: candidate}
    values = list(by_value) if is_choice else sorted(by_value)
    rows, inside = rows_of(model, space, [by_value[value] for value in values])
    inside[values.index(chosen)] = True
    values = [value for value, kept in zip(values, inside, strict=True) if kept]
    here = values.index(chosen)
    loss, std = model.excess(rows[inside], rows[inside][here])

    # As good: the likely loss is small beside one run's noise. Uncertainty may double the limit.
    slight = constants.AS_GOOD_SHARE * model.noise
    good = (loss <= slight + np.minimum(std, slight)) & ~model.is_risky(rows[inside])
    good[here] = True
    if is_choice:
        as_good = [value for value, kept in zip(values, good, strict=True) if kept]
    else:
        bad = np.flatnonzero(~good)
        first = max(bad[bad < here], default=-1)
        last = min(bad[bad > here], default=len(values))
        as_good = [values[first + 1], values[last - 1]]
    margin = constants.INTERVAL_Z * std
    mean, lower, upper = (in_score_units(model, x) for x in (loss, loss - margin, loss + margin))
    unit = PERCENT if model.relative else SCORE
    return Effect(name, values, mean, lower, upper, unit, log, is_choice, as_good, not good.all())
