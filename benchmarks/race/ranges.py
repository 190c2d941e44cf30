"""The ranges that a sensible user would give a peer, and the way back to the solver's parameters.

    from a far start    temperatures within a factor of 100; the solver's own ranges for the rest
    from a near start   every number within a factor of 5, and inside the solver's own limits;
                        a range that reaches the upper limit also goes down to the lower one
    in a study          the same, but temperatures within a factor of 10, as its runs may be shorter
                        than its author's

A peer's first step is a share of its range, so a narrow range also gives it small steps.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tuner.core.parameters import (
    MIX_ROLE,
    RATE,
    THRESHOLD,
    Parameter,
    in_order,
    shares,
    splits,
)
from tuner.core.runs import Params, Value
from tuner.space.space import ParameterSpace
from tuner.space.split import split_parts

TEMPERATURES = ("T0", "T1")
FAR_REACH, NEAR_REACH, STUDY_REACH = 100, 5, 10
_FAR_SHAPES = {"paramA": (0.0, 3.0), "paramB": (0.0, 10.0)}
_NEAR_SHAPES = {"paramA": 1.0, "paramB": 4.0}  # how far from the default
_RATE_REACH = 2  # on 1 - rate, which is proportional to the log of the whole fall in temperature
_LARGEST_WEIGHT = 0.75  # of a mix, in ranges from 0 to 1


def far_range(p: Parameter) -> Parameter:
    if p.role in TEMPERATURES:
        return replace(p, low=p.default / FAR_REACH, high=p.default * FAR_REACH, log=True)
    if p.role in _FAR_SHAPES:
        low, high = _FAR_SHAPES[p.role]
        return replace(p, low=low, high=high)
    if p.role == MIX_ROLE:
        return replace(p, default=0.5)  # An equal mix, in the middle of the ranges.
    return p


def near_range(p: Parameter, tuned: Sequence[Parameter], temperature_reach: float) -> Parameter:
    if p.kind == "choice":
        return p
    if p.role == MIX_ROLE:
        largest = max(q.default for q in tuned if (q.role, q.phase) == (p.role, p.phase))
        default = round(_LARGEST_WEIGHT * p.default / largest, 4)
        return replace(p, default=default, low=0.0, high=1.0, log=False)
    reach = temperature_reach if p.role in TEMPERATURES else NEAR_REACH
    wanted_low, wanted_high = _around_default(p, tuned, reach)
    low = wanted_low if p.low is None else max(wanted_low, p.low)
    high = wanted_high if p.high is None else min(wanted_high, p.high)
    if high < wanted_high and p.low is not None:
        low = p.low
    if p.kind == "int":
        low, high = max(round(low), 1) if low > 0 else round(low), round(high)
    by_factor = p.role not in (RATE, *_NEAR_SHAPES) and high >= wanted_high
    default = min(max(p.default, low), high)
    return replace(p, default=default, low=low, high=high, log=low > 0 and (p.log or by_factor))


def _around_default(p: Parameter, tuned: Sequence[Parameter], reach: float) -> tuple[float, float]:
    if p.role in _NEAR_SHAPES:
        return max(p.default - _NEAR_SHAPES[p.role], 0.0), p.default + _NEAR_SHAPES[p.role]
    if p.role == RATE:
        fall = 1 - p.default
        return max(1 - fall * _RATE_REACH, p.default / 2), 1 - fall / _RATE_REACH
    if p.default:
        low, high = sorted((p.default / reach, p.default * reach))
        return low, high
    # A default of 0 has no size, so take it from the limits, or from the schedule's other end.
    starts = [q.default for q in tuned if p.role == "T1" and (q.role, q.phase) == ("T0", p.phase)]
    size = (
        p.high or -(p.low or 0) or max(starts, default=0) or (NEAR_REACH if p.kind == "int" else 1)
    )
    return (0.0 if p.low is None and p.high != 0 else -size), size


def as_params(
    point: Mapping[str, Value], ranges: Sequence[Parameter], space: ParameterSpace
) -> Params:
    """Return the solver's parameters at a point: rounded, with valid mixes, obeying the rules."""
    params = space.defaults | {p.name: p.tidy(point[p.name]) for p in ranges}
    mixes: dict[str, dict[str, float]] = defaultdict(dict)
    for p in ranges:
        if p.role == MIX_ROLE:
            mixes[p.phase][p.name] = float(point[p.name])
    for weights in mixes.values():
        params |= shares(weights)
    for members in splits(space.parameters):
        for part in split_parts(members):
            if members[0].role == THRESHOLD:
                names = [p.name for p in in_order(part.parameters)]
                params |= zip(names, sorted(params[name] for name in names), strict=True)
            params |= part.decode(part.encode(params))
    return space.repaired(params)
