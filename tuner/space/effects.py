"""What each parameter does to the score, by the model, with the others held at the candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuner.core.parameters import MIX_ROLE, Parameter
from tuner.core.runs import Params
from tuner.search.axes import Array
from tuner.search.constants import MARGIN
from tuner.search.losses import unwarp
from tuner.search.surrogate import Surrogate
from tuner.space.space import ParameterSpace
from tuner.stats.gain import PERCENT, SCORE

_STEPS = 61
_AS_GOOD = 0.25  # of the standard deviation of one run


@dataclass(frozen=True)
class Effect:
    """`loss` is the score lost against the candidate at each of `values`, with 95% limits."""

    name: str
    values: list[Any]
    loss: Array
    low: Array
    high: Array
    unit: str  # PERCENT or SCORE
    log: bool
    is_choice: bool
    as_good: list[Any]  # [lowest, highest], or the choices, that are as good as the best
    matters: bool  # False if every value searched is as good

    @property
    def as_good_text(self) -> str:
        if self.is_choice:
            text = ", ".join(map(str, self.as_good))
        else:
            text = " to ".join(f"{float(f'{end:.3g}'):g}" for end in self.as_good)
        return text if self.matters else f"{text} (its whole search range)"


def in_score_units(model: Surrogate, losses: Array) -> Array:
    """Turn the model's losses into percent of the score, or into the score's own units."""
    return unwarp(losses) * model.unit * (100 if model.relative else 1)


def rows_of(
    model: Surrogate, space: ParameterSpace, configurations: Sequence[Params]
) -> tuple[Array, Any]:
    """Return the configurations' places in the model's search_space, and which of them lie inside it."""
    rows = model.search_space.to_unit([space.encode(params) for params in configurations])
    return np.clip(rows, -MARGIN, 1 + MARGIN), (np.abs(rows - 0.5) <= 0.5 + 1e-3).all(axis=1)


def effects_of(model: Surrogate, space: ParameterSpace, candidate: Params) -> list[Effect]:
    corners = np.random.default_rng(0).integers(0, 2, (64, len(model.search_space))).astype(float)
    extremes = [
        space.decode(model.search_space.from_unit(row)) for row in model.search_space.snap(corners)
    ]
    return [
        _effect(model, space, candidate, parameter, [params[parameter.name] for params in extremes])
        for parameter in space.tuned
    ]


def _effect(
    model: Surrogate,
    space: ParameterSpace,
    candidate: Params,
    parameter: Parameter,
    extremes: list[Any],
) -> Effect:
    name = parameter.name
    chosen: Any = candidate[name]
    is_choice = parameter.kind == "choice"
    log = False
    values: list[Any] = list(parameter.choices)
    if not is_choice:
        low, high = min(*extremes, chosen), max(*extremes, chosen)
        log = low > 0 and high > 15 * low and parameter.role in (None, "T0", "T1")
        if parameter.role == MIX_ROLE:
            grid = np.linspace(0, 1, _STEPS) ** 2 * high
        else:
            grid = (np.geomspace if log else np.linspace)(low, high, _STEPS)
        values = sorted({chosen, *(parameter.tidy(value) for value in grid.tolist())})
    rows, inside = rows_of(model, space, [space.with_value(candidate, name, v) for v in values])
    inside[values.index(chosen)] = True
    values = [value for value, kept in zip(values, inside, strict=True) if kept]
    here = values.index(chosen)
    loss, doubt = model.excess(rows[inside], rows[inside][here])

    # As good: the likely loss is small beside one run's noise, give or take as much for our doubt.
    slight = _AS_GOOD * model.noise
    good = (loss <= slight + np.minimum(doubt, slight)) & ~model.is_risky(rows[inside])
    good[here] = True
    if is_choice:
        as_good = [value for value, kept in zip(values, good, strict=True) if kept]
    else:
        bad = np.flatnonzero(~good)
        first, last = max(bad[bad < here], default=-1), min(bad[bad > here], default=len(values))
        as_good = [values[first + 1], values[last - 1]]
    mean, lower, upper = (in_score_units(model, loss + z * doubt) for z in (0, -1.96, 1.96))
    unit = PERCENT if model.relative else SCORE
    return Effect(name, values, mean, lower, upper, unit, log, is_choice, as_good, not good.all())
