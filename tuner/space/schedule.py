"""Coordinates in which a schedule's parameters hardly interact.

In T0, paramA and paramB the good schedules form a thin diagonal ridge. We search instead in

    heat    ln T at mid-run
    drop    the square root of the fall in ln T from progress 0.2 to 0.8
    share   the part of that fall which is due to paramA
"""

import math
from dataclasses import replace
from typing import Any

from solvers.parameters.schedule import temperature
from tuner.core.parameters import Parameter
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point

LOG_TEMPERATURE = "log_temperature"
_DROP_PER = {"paramA": math.log(4), "paramB": 0.6 * math.log(2)}
_USUAL_DROP, _GENTLEST, _STEEPEST, _MAX_DROP = 1.6, 0.7, 3.6, 30.0
_USUAL_SHARE = 0.65
_HEAT_REACH, _MAX_HEAT = 1.15, 200.0
_COLDEST = 1e-80


def _log(value: float) -> float:
    return math.log(max(value, _COLDEST))


def _least(temperature: Parameter) -> float:
    """A whole-number temperature stays the same below this."""
    return 0.4 if temperature.kind == "int" else 0.0


class Schedule:
    """The coordinates of one schedule: T0 with paramA, paramB or both; T0 with T1; or one alone."""

    def __init__(self, phase: str, by_role: dict[str, Parameter]) -> None:
        self._phase = phase
        free = {role: p for role, p in by_role.items() if not p.fixed}
        self._ends = [free[role] for role in ("T0", "T1") if role in free]
        # Beside a T1 we cannot know what paramA and paramB do, so they are left as plain numbers.
        shape = {} if "T1" in by_role else {r: by_role[r] for r in _DROP_PER if r in by_role}
        self._fixed_shape = {role: p.default for role, p in shape.items() if p.fixed}
        self._shape = {role: p for role, p in shape.items() if not p.fixed}
        self.parameters = [*self._ends, *self._shape.values()]
        self._guess = {p.name: p.default for p in self.parameters}
        if "T1" in free and not free["T1"].default:  # Zero says nothing of the useful temperatures.
            hottest = by_role["T0"].default if "T0" in by_role else 1.0
            self._guess[free["T1"].name] = hottest * math.exp(-_USUAL_DROP / 0.6)

    def _name(self, coordinate: str) -> str:
        return f"{coordinate}:{self._phase}"

    def _mid_run(self, shape: dict[str, Any]) -> float:
        """Return ln(T at mid-run / T0)."""
        both = {"paramA": 0.0, "paramB": 0.0, **self._fixed_shape, **shape}
        return _log(temperature(0.5, 1.0, **both))

    def axes(self) -> list[Axis]:
        start = self.encode(self._guess)
        interaction_group = self._name("schedule")
        axes = []
        if self._ends:
            heat = start[self._name(LOG_TEMPERATURE)]
            floor, ceiling = self._heat_limits()
            axis = Axis(
                self._name(LOG_TEMPERATURE),
                floor=floor,
                ceiling=ceiling,
                interaction_group=interaction_group,
                weight=2.2,
                prior_curvature=4.0,
            )
            axes.append(centred(axis, heat))
        if (drop := start.get(self._name("drop"))) is not None:
            given = sum(_DROP_PER[role] * value for role, value in self._fixed_shape.items())
            low, usual, high = (
                math.sqrt(max(total - given, least))
                for total, least in ((_GENTLEST, 0.0), (_USUAL_DROP, 0.3), (_STEEPEST, 2.0))
            )
            low, high, top = min(low, drop), max(high, drop), max(math.sqrt(_MAX_DROP), drop)
            name = self._name("drop")
            axes.append(
                Axis(
                    name,
                    low,
                    high,
                    usual,
                    floor=0.0,
                    ceiling=top,
                    interaction_group=interaction_group,
                    weight=0.7,
                    prior_curvature=5.5,
                    trusted_centre=True,
                )
            )
        if len(self._shape) == 2:
            axes.append(
                Axis(
                    self._name("share"),
                    centre=_USUAL_SHARE,
                    interaction_group=interaction_group,
                    weight=0.5,
                    prior_curvature=2.5,
                    trusted_centre=True,
                )
            )
        return axes

    def _heat_limits(self) -> tuple[float, float]:
        least = [p.low or _least(p) for p in self._ends]
        lows = [_log(low) if low else -_MAX_HEAT for low in least]
        highs = [_log(p.high) if p.high else _MAX_HEAT for p in self._ends]
        steep = self._mid_run({role: _STEEPEST / _DROP_PER[role] / 2 for role in self._shape})
        return sum(lows) / len(lows) + steep, sum(highs) / len(highs) + self._mid_run({})

    def encode(self, params: Params) -> Point:
        point: Point = {}
        shape = {role: float(params[p.name]) for role, p in self._shape.items()}
        logs = [_log(float(params[p.name]) or _least(p)) for p in self._ends]
        if len(logs) == 2:
            logs[1] = max(logs[1], logs[0] - 16)  # T1 = 0 is as good as very cold.
            point[self._name("drop")] = math.sqrt(max(0.6 * (logs[0] - logs[1]), 0.0))
        if logs:
            point[self._name(LOG_TEMPERATURE)] = sum(logs) / len(logs) + self._mid_run(shape)
        if shape:
            drops = {role: _DROP_PER[role] * max(value, 0.0) for role, value in shape.items()}
            total = sum(drops.values())
            point[self._name("drop")] = math.sqrt(total)
            if len(shape) == 2:
                point[self._name("share")] = drops["paramA"] / total if total else _USUAL_SHARE
        return point

    def decode(self, point: Point) -> Params:
        drop = point.get(self._name("drop"), 0.0) ** 2
        share = point.get(self._name("share"))
        parts = {"paramA": 1.0, "paramB": 1.0}
        if share is not None:
            parts = {"paramA": share, "paramB": 1 - share}
        shape = {r: p.tidy(drop * parts[r] / _DROP_PER[r]) for r, p in self._shape.items()}
        params = {self._shape[role].name: value for role, value in shape.items()}
        offsets = [drop / 1.2, -drop / 1.2] if len(self._ends) == 2 else [-self._mid_run(shape)]
        for parameter, offset in zip(self._ends, offsets, strict=False):
            params[parameter.name] = parameter.tidy(
                math.exp(point[self._name(LOG_TEMPERATURE)] + offset)
            )
        return params


def is_log_temperature(axis: Axis) -> bool:
    return axis.name.startswith(f"{LOG_TEMPERATURE}:")


def centred(axis: Axis, heat: float) -> Axis:
    """Return a heat axis placed around `heat`, as far as the user's limits allow."""
    assert axis.floor is not None and axis.ceiling is not None
    heat = min(max(heat, axis.floor), axis.ceiling)
    low, high = max(heat - _HEAT_REACH, axis.floor), min(heat + _HEAT_REACH, axis.ceiling)
    return replace(axis, low=low, high=high, centre=heat)
