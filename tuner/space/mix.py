"""The coordinates of a mix of moves."""

import math

from tuner.core.parameters import Parameter, defaults_of, shares
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space import constants


def simplex_axes(simplex: str, start: Point) -> list[Axis]:
    """Return an axis for the square root of each share of a mix, centred on `start`."""
    return [
        Axis(name, centre=root, simplex=simplex, prior_curvature=constants.MIX_CURVATURE)
        for name, root in start.items()
    ]


class Mix:
    """Coordinates x_i = sqrt(weight_i / total), so that small weights and zero can be reached.

    The total is what the fixed weights leave. With fewer than two free weights, nothing is tuned.

    Parameters
    ----------
    phase
        The phase of the solver to which the mix belongs.
    members
        Its weights, fixed ones included.
    """

    def __init__(self, phase: str, members: list[Parameter]) -> None:
        self._phase = phase
        self._total = 1.0 - sum(p.default for p in members if p.fixed)
        free = [p for p in members if not p.fixed]
        self.parameters = free if len(free) > 1 and self._total > 1e-9 else []

    def axes(self) -> list[Axis]:
        return simplex_axes(self._phase, self.encode(defaults_of(self.parameters)))

    def encode(self, params: Params) -> Point:
        return {
            p.name: min(math.sqrt(float(params[p.name]) / self._total), 1.0)
            for p in self.parameters
        }

    def decode(self, point: Point) -> Params:
        weights = {p.name: point[p.name] ** 2 for p in self.parameters}
        if not weights:
            return {}
        return dict(shares(weights, self._total))
