"""The coordinates of a mix that is written in the solver's own units: thresholds, or weights.

Both cut an interval into one piece for each move. Thresholds are the cuts, and weights are the
pieces. As in `tuner.space.mix`, each coordinate is the square root of a piece's share.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from tuner.core.parameters import THRESHOLD, Parameter, defaults_of, in_order
from tuner.core.runs import Params
from tuner.search.axes import Axis, Point
from tuner.space import constants
from tuner.space.mix import simplex_axes

_EXACT = 1e-11  # of the whole interval: a value this near to its default is the default


class Thresholds:
    """Free thresholds that follow each other. They stay in order, from `start` to `end`.

    Parameters
    ----------
    parameters
        From the lowest to the highest.
    start, end
        The fixed thresholds on each side, or 0 and the total.
    """

    def __init__(self, parameters: list[Parameter], start: float, end: float) -> None:
        self.parameters, self._start, self._end = parameters, start, end
        self._names = [*(p.name for p in parameters), f"rest:{parameters[-1].name}"]
        self._default_cuts = self._cuts(defaults_of(parameters))
        self._exact = _EXACT * end
        # Four digits of the whole, and at least two of the smallest piece.
        pieces = self._pieces(self._default_cuts)
        smallest = min((piece for piece in pieces if piece > self._exact), default=end)
        self._decimals = -math.floor(math.log10(min((end - start) / 1e4, smallest / 10)))

    def _cuts(self, params: Params) -> list[float]:
        return [float(params[p.name]) for p in self.parameters]

    def _params(self, cuts: list[float]) -> Params:
        return {p.name: self._typed(p, cut) for p, cut in zip(self.parameters, cuts, strict=True)}

    @staticmethod
    def _typed(parameter: Parameter, value: float) -> float:
        return round(value) if parameter.kind == "int" else float(value)

    def _pieces(self, cuts: list[float]) -> list[float]:
        return [max(high - low, 0.0) for low, high in pairwise([self._start, *cuts, self._end])]

    def axes(self) -> list[Axis]:
        return simplex_axes(f"split:{self._names[0]}", self.encode(defaults_of(self.parameters)))

    def encode(self, params: Params) -> Point:
        pieces = dict(zip(self._names, self._pieces(self._cuts(params)), strict=False))
        whole = sum(pieces.values()) or 1.0
        return {name: math.sqrt(piece / whole) for name, piece in pieces.items()}

    def decode(self, point: Point) -> Params:
        shares = [point[name] ** 2 for name in self._names]
        sums = list(accumulate(shares if any(shares) else [1.0] * len(shares)))
        cuts = [self._start + (self._end - self._start) * part / sums[-1] for part in sums]
        return self._params(self._rounded(cuts[: len(self.parameters)]))

    def _rounded(self, cuts: list[float]) -> list[float]:
        """Round the cuts, and keep them in order."""
        highest = [self._end]
        for parameter in reversed(self.parameters):
            whole = parameter.kind == "int"
            highest.append(math.floor(highest[-1] + self._exact) if whole else highest[-1])
        rounded = [self._start]
        for parameter, cut, default in zip(self.parameters, cuts, self._default_cuts, strict=True):
            if parameter.kind == "int":
                cut = max(round(cut), math.ceil(rounded[-1]))
            elif abs(cut - default) <= self._exact:
                cut = default
            elif cut < self._end - self._exact:
                cut = round(cut, self._decimals)
            else:
                cut = self._end
            rounded.append(min(max(cut, rounded[-1]), highest.pop()))
        return rounded[1:]

    def values(self, params: Params, name: str) -> list[float]:
        """Return values from the lowest to the highest that one may take among `params`."""
        cuts, place = [self._start, *self._cuts(params), self._end], self._names.index(name)
        low, high, steps = cuts[place], cuts[place + 2], constants.PROFILE_POINTS - 1
        return [low + (high - low) * step / steps for step in range(steps + 1)]

    def with_value(self, params: Params, name: str, value: float) -> Params:
        """Move one threshold, but not past another."""
        cuts, place = [self._start, *self._cuts(params), self._end], self._names.index(name)
        low, high = cuts[place], cuts[place + 2]
        parameter = self.parameters[place]
        if parameter.kind == "int":
            low, high = math.ceil(low), math.floor(high)
        return {name: self._typed(parameter, min(max(round(value, self._decimals), low), high))}


class Weights(Thresholds):
    """Free weights, whose running sums are the cuts.

    Parameters
    ----------
    parameters
        In any order.
    total
        What they add up to, together with any implied last move.
    implied
        Whether there is such a move.
    """

    def __init__(self, parameters: list[Parameter], total: float, implied: bool) -> None:
        # With whole numbers first, their running sums are whole too.
        super().__init__(sorted(parameters, key=lambda p: p.kind != "int"), 0.0, total)
        if not implied:
            self._names.pop()

    def _cuts(self, params: Params) -> list[float]:
        return list(accumulate(super()._cuts(params)))

    def _params(self, cuts: list[float]) -> Params:
        params: Params = {}
        for p, piece in zip(self.parameters, self._pieces(cuts), strict=False):
            unchanged = abs(piece - p.default) <= self._exact
            params[p.name] = self._typed(p, p.default if unchanged else float(f"{piece:.12g}"))
        return params

    def values(self, params: Params, name: str) -> list[float]:
        steps = constants.PROFILE_POINTS - 1
        return [self._end * (step / steps) ** 2 for step in range(steps + 1)]

    def with_value(self, params: Params, name: str, value: float) -> Params:
        """Change one weight. The other moves are scaled to fit."""
        share = min(max(value / self._end, 0.0), 1.0)
        others = {key: root for key, root in self.encode(params).items() if key != name}
        if not any(others.values()):
            others = dict.fromkeys(others, 1.0)
        scale = math.sqrt(1 - share) / math.hypot(*others.values())
        point = {key: root * scale for key, root in others.items()}
        return self.decode(point | {name: math.sqrt(share)})


def split_parts(members: Sequence[Parameter]) -> list[Thresholds]:
    """Return the coordinates of one mix of thresholds or of weights.

    Parameters
    ----------
    members
        All of them, fixed ones included. A fixed threshold divides the others into two parts.

    Returns
    -------
    list of Thresholds
        Those that leave something to tune.
    """
    total = members[0].high
    if members[0].role == THRESHOLD:
        parts, start, free = [], 0.0, []
        for parameter in [*in_order(members), Parameter("total", total, fixed=True)]:
            if not parameter.fixed:
                free.append(parameter)
                continue
            if free and parameter.default > start:
                parts.append(Thresholds(free, start, parameter.default))
            start, free = parameter.default, []
        return parts
    free = [p for p in members if not p.fixed]
    if total is None:
        room = sum(p.default for p in free)
        return [Weights(free, room, implied=False)] if len(free) > 1 and room else []
    room = total - sum(p.default for p in members if p.fixed)
    return [Weights(free, room, implied=True)] if free and room > _EXACT * total else []
