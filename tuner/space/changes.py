"""Changes to one parameter at a time, which show whether a solver reads it."""

from typing import Any

from tuner.core.parameters import Parameter
from tuner.core.runs import Params, Value
from tuner.space.mix import Mix
from tuner.space.rate import Rate
from tuner.space.space import ParameterSpace
from tuner.space.split import Thresholds


def single_changes(space: ParameterSpace, parameter: Parameter) -> dict[Value, Params]:
    """Return other values of one parameter, each with all the parameters of a run that tries it.

    Near values come first: far ones show more, but may break the solver.
    """
    name = parameter.name
    changed = (space.with_value(space.defaults, name, v) for v in _other_values(space, parameter))
    allowed = map(space.repaired, changed)
    return {params[name]: params for params in allowed if params[name] != parameter.default}


def _other_values(space: ParameterSpace, parameter: Parameter) -> list[Any]:
    default, low, high = parameter.default, parameter.low, parameter.high
    part = space.part_of(parameter.name)
    if part is None:
        return []
    if parameter.kind == "choice":
        return list(parameter.choices)
    if isinstance(part, Thresholds):
        low, *_, high = part.values(space.defaults, parameter.name)
        return [low + share * (high - low) for share in (0.9, 0.1)]
    if isinstance(part, Mix):
        values = [share * sum(p.default for p in part.parameters) for share in (0.9, 0.1)]
    elif isinstance(part, Rate):
        values = [default**power for power in (2, 0.25, 100)]
    elif low is not None and high is not None:
        values = [(default + high) / 2, low, high]
    else:
        values = [(default or 1) * factor for factor in (2, 0.25, 100)]
    return list(map(parameter.tidy, values))
