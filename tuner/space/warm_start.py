"""Starting a study from an earlier one's answer. It places the search; no score is reused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from solvers.parameters.formulas import FeatureRange
from tuner.core.parameters import MIX_ROLE, RATE, Parameter, shares
from tuner.core.runs import Params
from tuner.search.axes import Axis
from tuner.space import constants
from tuner.space.feature_model import Slopes, form_of, parameter_groups
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.space import ParameterSpace


@dataclass(frozen=True)
class WarmStart:
    """What a new study takes from an earlier one.

    Attributes
    ----------
    params
        The earlier answer.
    slopes, forms, ranges
        Of its formulas: each parameter's slopes and form, and each feature's range.
    runs
        The number of runs behind it.
    """

    params: Params
    slopes: Slopes
    forms: dict[str, str]
    ranges: dict[str, FeatureRange]
    runs: int


def _fits(parameter: Parameter, value: Any) -> bool:
    if parameter.kind == "choice":
        return value in parameter.choices
    if isinstance(value, str | bool):
        return False
    if parameter.role == RATE:
        return 0 < value < 1
    if parameter.role == "T1" and parameter.cooling == "linear":
        return value >= 0
    if parameter.log or parameter.role in ("T0", "T1"):
        return value > 0
    return True


def carried_over(space: ParameterSpace, earlier: Params) -> Params:
    """Select the earlier values that are valid in this study.

    Parameters
    ----------
    space
        This study's parameters.
    earlier
        The earlier study's answer.

    Returns
    -------
    Params
        Values for some of the tuned parameters, within this study's limits.
    """
    params = {
        p.name: p.tidy(earlier[p.name])
        for p in space.tuned
        if p.name in earlier and _fits(p, earlier[p.name])
    }
    for phase in {p.phase for p in space.tuned if p.role == MIX_ROLE}:
        members = [p for p in space.tuned if p.role == MIX_ROLE and p.phase == phase]
        if old := {p.name: params[p.name] for p in members if p.name in params}:
            # A new move keeps its default share.
            params |= shares(old, sum(p.default for p in members if p.name in old))
    return params


def carried_slopes(
    space: ParameterSpace, start: WarmStart, ranges: dict[str, FeatureRange]
) -> Slopes:
    """Select the earlier slopes that mean the same here: an exponent is not a linear slope.

    Parameters
    ----------
    space
        This study's parameters.
    start
        The earlier study's answer.
    ranges
        The features' ranges in this study.

    Returns
    -------
    Slopes
        The slopes of the parameters whose form and features are unchanged.
    """

    def same_term(feature: str) -> bool:
        if feature not in ranges or feature not in start.ranges:
            return False
        old, new = start.ranges[feature], ranges[feature]
        before, now = (span.term(span.high) - span.term(span.low) for span in (old, new))
        return old.log == new.log and now <= constants.MAX_RANGE_GROWTH * before

    forms = {
        p.name: form_of(p)
        for group in parameter_groups(space.tuned, space.parameters)
        for p in group
    }
    return {
        name: start.slopes[name]
        for name, form in start.forms.items()
        if forms.get(name) == form and all(map(same_term, start.slopes[name]))
    }


def warm_start_axes(space: ParameterSpace, start: WarmStart) -> list[Axis]:
    """Centre the axes on an earlier answer, with a prior that is narrower there.

    Parameters
    ----------
    space
        This study's parameters.
    start
        The earlier study's answer.

    Returns
    -------
    list of Axis
        All axes. Those of new parameters stay around the defaults.
    """
    carried = carried_over(space, start.params)
    point = space.encode(space.defaults | carried)
    confidence = min(1 + start.runs / constants.RUNS_PER_CONFIDENCE, constants.MAX_CONFIDENCE)
    known = _axes_of(space, list(carried))
    axes = []
    for axis in space.axes():
        value = point[axis.name]
        if axis.name in known:
            if is_log_temperature(axis):
                axis = centred(axis, value)
                value = axis.centre
            elif not axis.choices:
                axis = axis.reaching(value)
                value = min(max(value, axis.low), axis.high)
            axis = replace(
                axis,
                centre=value,
                trusted_centre=True,
                weight=axis.weight / confidence**0.5,
            )
        axes.append(axis)
    return axes


def _axes_of(space: ParameterSpace, names: Sequence[str]) -> set[str]:
    """Return the axes all of whose parameters are among `names`."""
    return {
        axis.name
        for part in space.parts
        for axis in part.axes()
        if axis.name in names or all(p.name in names for p in part.parameters)
    }
