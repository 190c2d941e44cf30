"""The layer between the search's points and the solver's parameters."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from tuner.core.parameters import (
    MIX_ROLE,
    RATE,
    SCHEDULE_ROLES,
    SPLIT_ROLES,
    Parameter,
    defaults_of,
    is_linear,
    shares,
    splits,
)
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space.feature_model import FeatureModel, Features
from tuner.space.linear_schedule import LinearSchedule
from tuner.space.mix import Mix
from tuner.space.plain import Plain
from tuner.space.rate import Rate
from tuner.space.schedule import Schedule
from tuner.space.split import Thresholds, split_parts


class Coordinates(Protocol):
    """Some parameters, their axes, and the mapping between the two in both directions."""

    parameters: list[Parameter]

    def axes(self) -> list[Axis]: ...
    def encode(self, params: Params) -> Point: ...
    def decode(self, point: Point) -> Params: ...


class ParameterSpace:
    """The mapping between a solver's parameters and the points of the search.

    Parameters
    ----------
    parameters
        All parameters, fixed ones included.

    Attributes
    ----------
    parts
        The schedules, the mixes and the plain parameters, in the order of their axes.
    tuned
        The parameters that the search may change.
    feature_model, features
        A point holds the parameters of a typical instance. These convert them for the others.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = list(parameters)
        self.defaults = defaults_of(self.parameters)
        schedules: dict[str, dict[str, Parameter]] = defaultdict(dict)
        mixes: dict[str, list[Parameter]] = defaultdict(list)
        for parameter in parameters:
            if parameter.role == MIX_ROLE:
                mixes[parameter.phase].append(parameter)
            elif parameter.role in SCHEDULE_ROLES and parameter.kind != "choice":
                schedules[parameter.phase][str(parameter.role)] = parameter
        self.parts: list[Coordinates] = [_schedule(*item) for item in schedules.items()]
        taken = {p.name for part in self.parts for p in part.parameters}
        self.parts += [Mix(*item) for item in mixes.items()]
        self.parts += [part for members in splits(parameters) for part in split_parts(members)]
        self.parts += [
            Rate(p) if p.role == RATE and p.kind != "choice" else Plain(p)
            for p in parameters
            if not p.fixed and p.name not in taken and p.role not in (MIX_ROLE, *SPLIT_ROLES)
        ]
        self.tuned = [parameter for part in self.parts for parameter in part.parameters]
        self._part_of = {p.name: part for part in self.parts for p in part.parameters}
        self.feature_model = FeatureModel()
        self.features: dict[str, Features] = {}

    def offsets(self, instance: str) -> list[float]:
        """Return how far each of an instance's features is from the typical one."""
        if known := self.features.get(instance):
            return self.feature_model.offsets(known)
        return [0.0] * len(self.feature_model.ranges)

    def on_instance(self, typical: Params, instance: str) -> Params:
        """Convert the parameters of a typical instance for this instance."""
        if not self.feature_model.slopes or instance not in self.features:
            return typical
        return self.feature_model.on_instance(typical, self.features[instance], self.parameters)

    def on_typical(self, params: Params, instance: str) -> Params:
        """Return the inverse of `on_instance`."""
        if not self.feature_model.slopes or instance not in self.features:
            return params
        return self.feature_model.on_typical(params, self.features[instance], self.parameters)

    def axes(self) -> list[Axis]:
        """Return the axes around the defaults, before a pilot has placed the temperatures."""
        return [axis for part in self.parts for axis in part.axes()]

    def encode(self, params: Params) -> Point:
        """Return the point of these parameters."""
        return {k: v for part in self.parts for k, v in part.encode(params).items()}

    def decode(self, point: Point) -> Params:
        """Return all parameters at a point, rounded and within their limits."""
        params = dict(self.defaults)
        for part in self.parts:
            params.update(part.decode(point))
        return params

    def part_of(self, name: str) -> Coordinates | None:
        """Return the part that tunes a parameter, if one does."""
        return self._part_of.get(name)

    def with_value(self, params: Params, name: str, value: Any) -> Params:
        """Change one parameter, as far as its mix allows. Other weights are rescaled to fit."""
        changed, part = {**params, name: value}, self.part_of(name)
        if isinstance(part, Thresholds):
            changed.update(part.with_value(params, name, value))
        elif isinstance(part, Mix):
            rest = {p.name: float(params[p.name]) for p in part.parameters if p.name != name}
            room = sum(rest.values()) + float(params[name]) - value
            changed.update(shares(rest, max(room, 0.0)))
        return changed


def _schedule(phase: str, by_role: dict[str, Parameter]) -> Coordinates:
    ends = [p for role in ("T0", "T1") if (p := by_role.get(role)) and not p.fixed]
    if len(ends) == 2 and is_linear(ends):
        return LinearSchedule(phase, *ends)
    return Schedule(phase, by_role)
