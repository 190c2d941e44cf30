"""The layer between the search's points and the solver's parameters."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Protocol

from tuner.core.parameters import MIX_ROLE, SCHEDULE_ROLES, Parameter, defaults_of, shares
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space.features.model import FeatureModel, Features
from tuner.space.schedule import Schedule

_OPEN_RANGE = 4.0  # A parameter with no range starts within this factor of its default,
_OPEN_LIMIT = 1e6  # and may widen to this one.


class Coordinates(Protocol):
    parameters: list[Parameter]

    def axes(self) -> list[Axis]: ...
    def encode(self, params: Params) -> Point: ...
    def decode(self, point: Point) -> Params: ...


class Mix:
    """Weights as squares, so that zero can be reached and small weights have room."""

    def __init__(self, phase: str, members: list[Parameter]) -> None:
        self._phase = phase
        self._total = 1.0 - sum(p.default for p in members if p.fixed)
        free = [p for p in members if not p.fixed]
        self.parameters = free if len(free) > 1 and self._total > 1e-9 else []

    def axes(self) -> list[Axis]:
        start = self.encode(defaults_of(self.parameters))
        return [
            Axis(name, centre=root, simplex=self._phase, prior_curvature=0.6)
            for name, root in start.items()
        ]

    def encode(self, params: Params) -> Point:
        return {
            p.name: min(math.sqrt(float(params[p.name]) / self._total), 1.0)
            for p in self.parameters
        }

    def decode(self, point: Point) -> Params:
        weights = {p.name: point[p.name] ** 2 for p in self.parameters}
        return dict(shares(weights, self._total)) if weights else {}


class Plain:
    """A parameter that is its own coordinate."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameters = [parameter]
        self._parameter = parameter
        # A log scale has no zero, so its lowest value stands for a default of 0, which is "off".
        self._off = parameter.low if parameter.log and parameter.default == 0 else None

    def axes(self) -> list[Axis]:
        p = self._parameter
        if p.kind == "choice":
            return [Axis(p.name, centre=p.default, choices=p.choices)]
        integer = p.kind == "int"
        size = abs(p.default) or 1.0
        log = p.log or (p.low is None and p.high is None and p.default > 0)
        if log:
            low, floor = size / _OPEN_RANGE, size / _OPEN_LIMIT
            high, ceiling = size * _OPEN_RANGE, size * _OPEN_LIMIT
        else:  # A default's sign is kept: the other side of zero often means nonsense.
            below, above = (0.0, 1.0) if p.default >= 0 else (-1.0, 0.0)
            low, floor = below * size * _OPEN_RANGE, below * size * _OPEN_LIMIT
            high, ceiling = above * size * _OPEN_RANGE, above * size * _OPEN_LIMIT
        if integer:
            low, floor = (max(math.floor(x), 1) if log else math.floor(x) for x in (low, floor))
            high, ceiling = math.ceil(high), math.ceil(ceiling)
        low, high = low if p.low is None else p.low, high if p.high is None else p.high
        return [
            Axis(
                p.name,
                low,
                high if high > low else low + size,
                self._off or p.default,
                log=log,
                step=1 if integer else None,
                integer=integer,
                floor=floor if p.low is None else None,
                ceiling=ceiling if p.high is None else None,
            )
        ]

    def encode(self, params: Params) -> Point:
        value: Any = params[self._parameter.name]
        return {self._parameter.name: max(value, self._off) if self._off else value}

    def decode(self, point: Point) -> Params:
        value = self._parameter.tidy(point[self._parameter.name])
        return {self._parameter.name: 0.0 if value == self._off else value}


class ParameterSpace:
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
        self.parts: list[Coordinates] = [Schedule(*item) for item in schedules.items()]
        taken = {p.name for part in self.parts for p in part.parameters}
        self.parts += [Mix(*item) for item in mixes.items()]
        self.parts += [
            Plain(p)
            for p in parameters
            if not p.fixed and p.name not in taken and p.role != MIX_ROLE
        ]
        self.tuned = [parameter for part in self.parts for parameter in part.parameters]
        # Points stand for the parameters of a typical instance. These carry them to the others.
        self.feature_model = FeatureModel()
        self.features: dict[str, Features] = {}

    def offsets(self, instance: str) -> list[float]:
        known = self.features.get(instance)
        return (
            self.feature_model.offsets(known) if known else [0.0] * len(self.feature_model.ranges)
        )

    def on_instance(self, typical: Params, instance: str) -> Params:
        if not self.feature_model.slopes or instance not in self.features:
            return typical
        return self.feature_model.on_instance(typical, self.features[instance], self.parameters)

    def on_typical(self, params: Params, instance: str) -> Params:
        if not self.feature_model.slopes or instance not in self.features:
            return params
        return self.feature_model.on_typical(params, self.features[instance], self.parameters)

    def axes(self) -> list[Axis]:
        """Return the search_space around the defaults, before a pilot has placed the temperatures."""
        return [axis for part in self.parts for axis in part.axes()]

    def encode(self, params: Params) -> Point:
        return {k: v for part in self.parts for k, v in part.encode(params).items()}

    def decode(self, point: Point) -> Params:
        params = dict(self.defaults)
        for part in self.parts:
            params.update(part.decode(point))
        return params

    def with_value(self, params: Params, name: str, value: Any) -> Params:
        """Change one parameter. The rest of its mix, if it is in one, makes room in proportion."""
        changed = {**params, name: value}
        for part in self.parts:
            names = [p.name for p in part.parameters]
            if isinstance(part, Mix) and name in names:
                rest = {other: float(params[other]) for other in names if other != name}
                room = sum(rest.values()) + float(params[name]) - value
                changed.update(shares(rest, max(room, 0.0)))
        return changed


def to_json(items: Sequence[Parameter] | Sequence[Axis]) -> list[dict[str, Any]]:
    return [{**asdict(item), "choices": list(item.choices)} for item in items]


def from_json(kind: Any, items: Sequence[dict[str, Any]]) -> list[Any]:
    """Rebuild the `Parameter`s or `Axis`es of `to_json`."""
    return [kind(**{**item, "choices": tuple(item["choices"])}) for item in items]
