"""The coordinate of a geometric cooling rate, as in ``T *= 0.9995``."""

import math

from tuner.core.parameters import RATE_LIMITS, Parameter
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space import constants
from tuner.space.schedule import interaction_group


def _fall(rate: float) -> float:
    lowest, highest = RATE_LIMITS
    return -math.log(min(max(rate, lowest), highest))


class Rate:
    """The fall in ln T at each step, -ln(rate), on a log scale.

    So 0.99, 0.999 and 0.9999 are equally far apart.

    Parameters
    ----------
    parameter
        A number between 0 and 1.
    """

    def __init__(self, parameter: Parameter) -> None:
        self.parameters = [parameter]
        self._parameter = parameter

    def axes(self) -> list[Axis]:
        p, factor = self._parameter, constants.RATE_RANGE_FACTOR
        centre, floor, ceiling = _fall(p.default), _fall(p.high or 1.0), _fall(p.low or 0.0)
        axis = Axis(
            p.name,
            max(centre / factor, floor) if p.high in (None, 1) else floor,
            ceiling if p.low else min(centre * factor, ceiling),
            centre,
            log=True,
            floor=floor,
            ceiling=ceiling,
            interaction_group=interaction_group(p.phase),
        )
        return [axis]

    def encode(self, params: Params) -> Point:
        return {self._parameter.name: _fall(float(params[self._parameter.name]))}

    def decode(self, point: Point) -> Params:
        name = self._parameter.name
        return {name: self._parameter.tidy(math.exp(-point[name]))}
