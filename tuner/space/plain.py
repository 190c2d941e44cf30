"""The coordinate of a parameter that is in no schedule and no mix."""

import math
from typing import Any

from tuner.core.parameters import Parameter
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space import constants


class Plain:
    """A parameter that is its own coordinate.

    An end that the user left open starts near the default, and may widen.

    Parameters
    ----------
    parameter
        A number or a choice.
    """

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
        log = p.log or (p.low is None and p.high is None and p.default > 0)
        low, high = _open_range(p, log, constants.OPEN_RANGE_FACTOR)
        floor, ceiling = _open_range(p, log, constants.OPEN_LIMIT_FACTOR)
        if p.default == 0 and p.high == 0:
            low, floor = -high, -ceiling
        if p.low is not None:
            low = p.low
        if p.high is not None:
            high = p.high
        if high <= low:
            high = low + _size(p)
        origin, knee = (0.0, None) if log else _scale(p)
        return [
            Axis(
                p.name,
                low,
                high,
                self._off or p.default,
                log=log,
                step=1 if integer else None,
                integer=integer,
                floor=floor if p.low is None else None,
                ceiling=ceiling if p.high is None else None,
                origin=origin,
                knee=knee,
            )
        ]

    def encode(self, params: Params) -> Point:
        value: Any = params[self._parameter.name]
        if self._off:
            value = max(value, self._off)
        return {self._parameter.name: value}

    def decode(self, point: Point) -> Params:
        value = self._parameter.tidy(point[self._parameter.name])
        if value == self._off:
            value = 0.0
        return {self._parameter.name: value}


def _size(parameter: Parameter) -> float:
    return abs(parameter.default) or 1.0


def _scale(parameter: Parameter) -> tuple[float, float | None]:
    """Return `Axis.origin` and `Axis.knee`. If the range says little, the default is the unit."""
    if parameter.low is None or parameter.high is None:
        knee = _size(parameter) / constants.OPEN_RANGE_FACTOR
        return 0.0, max(knee, 1.0) if parameter.kind == "int" else knee
    if (parameter.low, parameter.high) == (0, 1):
        origin = float(round(parameter.default))
        if 0 < (distance := abs(parameter.default - origin)) < constants.RARE_PROBABILITY:
            return origin, distance / constants.OPEN_RANGE_FACTOR
    return 0.0, None


def _open_range(parameter: Parameter, log: bool, factor: float) -> tuple[float, float]:
    """Return a range within `factor` of the default. It never crosses zero."""
    size = _size(parameter)
    if log:
        low, high = size / factor, size * factor
    elif parameter.default >= 0:
        low, high = 0.0, size * factor
    else:
        low, high = -size * factor, 0.0
    if parameter.kind == "int":
        low, high = math.floor(low), math.ceil(high)
        if log:
            low = max(low, 1)
    return low, high
