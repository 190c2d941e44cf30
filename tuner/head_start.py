"""Starting a study from an earlier one's answer. It places the search, and lends it no scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tuner.cooling import HEAT, centred
from tuner.parameters import MIX_ROLE, Parameter, shares
from tuner.runs import Params
from tuner.search.axes import Axis
from tuner.space import Space

START = "start"  # the note: {"params": on a typical instance, "slopes": ..., "runs": behind them}
_WORTH = 60  # An earlier study of this many runs doubles our confidence in the centre.
_MAX_CONFIDENCE = 4.0


def _fits(parameter: Parameter, value: Any) -> bool:
    if parameter.kind == "choice":
        return value in parameter.choices
    if isinstance(value, str | bool):
        return False
    return value > 0 if parameter.log or parameter.role == "T0" else True


def carried_over(space: Space, earlier: Params) -> Params:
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


def placed_axes(space: Space, start: dict[str, Any]) -> list[Axis]:
    """Return the box around the earlier answer, with a prior that is firmer there."""
    carried = carried_over(space, start["params"])
    point = space.encode(space.defaults | carried)
    confidence = min(1 + start["runs"] / _WORTH, _MAX_CONFIDENCE)
    known = _axes_of(space, list(carried))
    axes = []
    for axis in space.axes():
        value = point[axis.name]
        if axis.name in known:
            if axis.name.startswith(f"{HEAT}:"):
                axis = centred(axis, value)
            elif not axis.choices:
                axis = axis.reaching(value)
                value = min(max(value, axis.low), axis.high)
            axis = replace(
                axis,
                centre=axis.centre if axis.name.startswith(f"{HEAT}:") else value,
                firmness=axis.firmness * confidence,
                weight=axis.weight / confidence**0.5,
            )
        axes.append(axis)
    return axes


def _axes_of(space: Space, names: Sequence[str]) -> set[str]:
    """Return the axes all of whose parameters are among `names`."""
    return {
        axis.name
        for part in space.parts
        for axis in part.axes()
        if axis.name in names or all(p.name in names for p in part.parameters)
    }
