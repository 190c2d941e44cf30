"""What each part of a parameter space offers."""

from typing import Protocol

from tuner.core.parameters import Parameter
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point


class Coordinates(Protocol):
    """Some parameters, their axes, and the mapping between the two in both directions."""

    parameters: list[Parameter]

    def axes(self) -> list[Axis]: ...
    def encode(self, params: Params) -> Point: ...
    def decode(self, point: Point) -> Params: ...
