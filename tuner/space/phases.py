"""The schedules of all phases, some of which may share a temperature.

Phases that share one are searched together. The hottest has the usual coordinates. A phase that
starts at a temperature of an earlier one adds only its own fall. So every phase cools, and the
pilot moves all their temperatures at once.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from tuner.core.parameters import Parameter, defaults_of, is_linear, linked_phases, schedules
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space import constants
from tuner.space.coordinates import Coordinates
from tuner.space.linear_schedule import LinearFall, LinearSchedule
from tuner.space.schedule import Schedule

Roles = dict[str, Parameter]


def schedule_parts(parameters: Sequence[Parameter]) -> list[Coordinates]:
    """Return the coordinates of each schedule, or of each set of them that share temperatures."""
    numbers = [p for p in parameters if p.kind != "choice"]
    by_phase, first = schedules(numbers), linked_phases(numbers)
    parts: list[Coordinates] = []
    for leader in dict.fromkeys(first[phase] for phase in by_phase):
        linked = {phase: roles for phase, roles in by_phase.items() if first[phase] == leader}
        if len(linked) > 1:
            parts.append(LinkedSchedules(linked))
        else:
            parts.append(_schedule(leader, linked[leader]))
    return parts


def _schedule(phase: str, roles: Roles) -> Coordinates:
    ends = [p for role in ("T0", "T1") if (p := roles.get(role)) and not p.fixed]
    if len(ends) == 2 and is_linear(ends):
        return LinearSchedule(phase, *ends)
    return Schedule(phase, roles)


class ExponentialFall:
    """A schedule's coordinate `drop` alone, which gives T1 from T0."""

    def __init__(self, phase: str, T0: Parameter, T1: Parameter) -> None:
        self.T0, self.T1, self.name = T0, T1, f"drop:{phase}"
        self._schedule = Schedule(phase, {"T0": T0, "T1": T1})

    def axis(self) -> Axis:
        axis = next(axis for axis in self._schedule.axes() if axis.name == self.name)
        if not self.T1.default:
            return axis
        return replace(axis, centre=self.encode(defaults_of([self.T0, self.T1])))

    def encode(self, params: Params) -> float:
        return float(self._schedule.encode(params)[self.name])

    def end(self, start: float, point: Point) -> float:
        """Return T1."""
        ratio = math.exp(-(point[self.name] ** 2) / constants.DROP_INTERVAL)
        tidied: float = self.T1.tidy(start * ratio)
        return tidied


class LinkedSchedules:
    """The coordinates of schedules that share temperatures.

    Parameters
    ----------
    by_phase
        Each one's parameters by their roles, fixed ones included.
    """

    def __init__(self, by_phase: dict[str, Roles]) -> None:
        self.parameters: list[Parameter] = []
        self._schedules: list[Coordinates] = []
        self._falls: list[LinearFall | ExponentialFall] = []
        self._joining: list[tuple[Parameter, Parameter]] = []  # the ends, where T1 is another's
        for phase, roles in sorted(by_phase.items(), key=lambda item: _hottest_first(item[1])):
            names = {p.name for p in self.parameters}
            taken = {role for role, p in roles.items() if p.name in names}
            free = {role for role, p in roles.items() if not p.fixed} - taken
            if "T0" in taken and "T1" in free:
                fall = LinearFall if is_linear(roles.values()) else ExponentialFall
                self._falls.append(fall(phase, roles["T0"], roles["T1"]))
                self.parameters.append(roles["T1"])
                continue
            if "T1" in taken and "T0" in free and roles["T0"].default >= roles["T1"].default:
                self._joining.append((roles["T0"], roles["T1"]))
            held = {role: replace(roles[role], fixed=True) for role in taken}
            self._schedules.append(_schedule(phase, roles | held))
            self.parameters += self._schedules[-1].parameters

    def axes(self) -> list[Axis]:
        own = [axis for schedule in self._schedules for axis in schedule.axes()]
        return own + [fall.axis() for fall in self._falls]

    def encode(self, params: Params) -> Point:
        point = {k: v for schedule in self._schedules for k, v in schedule.encode(params).items()}
        return point | {fall.name: fall.encode(params) for fall in self._falls}

    def decode(self, point: Point) -> Params:
        params = {k: v for schedule in self._schedules for k, v in schedule.decode(point).items()}
        for fall in self._falls:
            params[fall.T1.name] = fall.end(float(params[fall.T0.name]), point)
        for T0, T1 in self._joining:
            params[T0.name] = T0.tidy(max(float(params[T0.name]), float(params[T1.name])))
        return params


def _hottest_first(roles: Roles) -> list[float]:
    return [-roles[role].default if role in roles else -math.inf for role in ("T0", "T1")]
