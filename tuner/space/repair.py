"""Making values obey the rules, by moving them toward the defaults, which do."""

from collections.abc import Mapping
from typing import Any

from tuner.core.expressions import parsed
from tuner.core.rules import Rules
from tuner.core.runs import Params
from tuner.space import constants
from tuner.space.coordinates import Coordinates


def repaired(
    params: Params, rules: Rules, defaults: Params, part_of: Mapping[str, Coordinates]
) -> Params:
    """Return values that may run, near to these.

    Only the parts that a violated constraint names are moved. They move in a straight line in their
    own coordinates, so a mix stays a mix, and bisection finds where the line meets the boundary.

    Parameters
    ----------
    params
        All parameters. They are returned as they are, if they obey the rules.
    rules, defaults
        The rules, and values that obey them.
    part_of
        The part of each parameter that is tuned.
    """
    best = params = params | rules.inactive(params)
    moved: list[Coordinates] = []
    while broken := rules.broken(best):
        named = (part_of[name] for text in broken for name in parsed(text).names if name in part_of)
        more = [part for part in dict.fromkeys(named) if part not in moved]
        assert more, "the defaults obey every constraint"
        moved += more
        best = params | {p.name: defaults[p.name] for part in moved for p in part.parameters}
        best |= rules.inactive(best)
    if not moved:
        return params

    choices = {p.name for part in moved for p in part.parameters if p.kind == "choice"}
    ends = [(part, part.encode(defaults), part.encode(params)) for part in moved]

    def at(share: float) -> Params:
        values = dict(params)
        for part, near, far in ends:
            point: dict[str, Any] = {
                name: far[name] if name in choices else start + share * (far[name] - start)
                for name, start in near.items()
            }
            values |= part.decode(point)
        return values | rules.inactive(values)

    low, high = 0.0, 1.0
    for _ in range(constants.REPAIR_BISECTIONS):
        values = at(middle := (low + high) / 2)
        if rules.broken(values):
            high = middle
        else:
            low, best = middle, values
    return best
