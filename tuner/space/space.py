"""The layer between the search's points and the solver's parameters."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tuner.core.parameters import (
    MIX_ROLE,
    RATE,
    SPLIT_ROLES,
    Parameter,
    defaults_of,
    shares,
    splits,
)
from tuner.core.rules import Rules
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point, Repair
from tuner.space.coordinates import Coordinates
from tuner.space.feature_model import FeatureModel, Features
from tuner.space.mix import Mix
from tuner.space.phases import schedule_parts
from tuner.space.plain import Plain
from tuner.space.rate import Rate
from tuner.space.repair import repaired
from tuner.space.split import Thresholds, split_parts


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
    rules
        The constraints and conditions.
    feature_model, features
        A point holds the parameters of a typical instance. These convert them for the others.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = list(parameters)
        self.defaults = defaults_of(self.parameters)
        self.rules = Rules(parameters)
        mixes: dict[str, list[Parameter]] = defaultdict(list)
        for parameter in parameters:
            if parameter.role == MIX_ROLE:
                mixes[parameter.phase].append(parameter)
        self.parts = schedule_parts(parameters)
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
        self._ruled = [
            part for part in self.parts if any(p.name in self.rules.names for p in part.parameters)
        ]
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
        """Return all parameters at a point: rounded, within their limits, and obeying the rules."""
        return self.repaired(self._decoded(point, self.parts))

    def _decoded(self, point: Point, parts: Sequence[Coordinates]) -> Params:
        return self.defaults | {k: v for part in parts for k, v in part.decode(point).items()}

    def repaired(self, params: Params) -> Params:
        """Return these parameters if they obey the rules, and otherwise near ones that do."""
        return repaired(params, self.rules, self.defaults, self._part_of)

    def repaired_point(self, point: Point) -> Point:
        """Return the point that runs in place of this one. It is this one, if the rules allow."""
        wanted = self._decoded(point, self._ruled)
        params = self.repaired(wanted)
        if params == wanted:
            return point
        moved = {self._part_of[name] for name in params if params[name] != wanted[name]}
        return point | {k: v for part in moved for k, v in part.encode(params).items()}

    @property
    def repair(self) -> Repair | None:
        """`repaired_point`, or None if every point may run."""
        return self.repaired_point if self._ruled else None

    def part_of(self, name: str) -> Coordinates | None:
        """Return the part that tunes a parameter, if one does."""
        return self._part_of.get(name)

    def with_value(self, params: Params, name: str, value: Any) -> Params:
        """Change one parameter, as far as its mix allows. Other weights are rescaled to fit.

        Parameters that become inactive get their defaults. The result may violate a constraint.
        """
        changed, part = {**params, name: value}, self.part_of(name)
        if isinstance(part, Thresholds):
            changed.update(part.with_value(params, name, value))
        elif isinstance(part, Mix):
            rest = {p.name: float(params[p.name]) for p in part.parameters if p.name != name}
            room = sum(rest.values()) + float(params[name]) - value
            changed.update(shares(rest, max(room, 0.0)))
        return changed | self.rules.inactive(changed)
