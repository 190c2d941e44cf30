"""Starting a study from an earlier one's answer. It places the search, and lends it no scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from solvers.parameters.formulas import FeatureRange
from tuner.core.parameters import MIX_ROLE, Parameter, shares
from tuner.core.runs import Params
from tuner.search.axes import Axis
from tuner.space.features.model import Slopes, form_of, parameter_groups
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.space import ParameterSpace

START = "start"  # the note that holds the earlier study's `TuneResult.head_start`
_WORTH = 60  # An earlier study of this many runs doubles our confidence in the centre.
_MAX_CONFIDENCE = 4.0
_MAX_STRETCH = (
    10.0  # A slope is not trusted on a range this many times wider than it was fitted on.
)


def _fits(parameter: Parameter, value: Any) -> bool:
    if parameter.kind == "choice":
        return value in parameter.choices
    if isinstance(value, str | bool):
        return False
    return value > 0 if parameter.log or parameter.role in ("T0", "T1") else True


def carried_over(space: ParameterSpace, earlier: Params) -> Params:
    """Return those of the earlier values that mean something here, within this study's limits."""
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
    space: ParameterSpace, start: dict[str, Any], ranges: dict[str, FeatureRange]
) -> Slopes:
    """Return the earlier slopes that mean the same here: an exponent is no linear slope."""

    def same_term(feature: str) -> bool:
        if feature not in ranges or feature not in start["ranges"]:
            return False
        old, new = FeatureRange(**start["ranges"][feature]), ranges[feature]
        before, now = (span.term(span.high) - span.term(span.low) for span in (old, new))
        return old.log == new.log and now <= _MAX_STRETCH * before

    forms = {
        p.name: form_of(p) for knob in parameter_groups(space.tuned, space.parameters) for p in knob
    }
    return {
        name: start["slopes"][name]
        for name, form in start.get("forms", {}).items()
        if forms.get(name) == form and all(map(same_term, start["slopes"][name]))
    }


def warm_start_axes(space: ParameterSpace, start: dict[str, Any]) -> list[Axis]:
    """Return the search_space around the earlier answer, with a prior that is firmer there."""
    carried = carried_over(space, start["params"])
    point = space.encode(space.defaults | carried)
    confidence = min(1 + start["runs"] / _WORTH, _MAX_CONFIDENCE)
    known = _axes_of(space, list(carried))
    axes = []
    for axis in space.axes():
        value = point[axis.name]
        if axis.name in known:
            if is_log_temperature(axis):
                axis = centred(axis, value)
            elif not axis.choices:
                axis = axis.reaching(value)
                value = min(max(value, axis.low), axis.high)
            axis = replace(
                axis,
                centre=axis.centre if is_log_temperature(axis) else value,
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
