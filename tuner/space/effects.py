"""What each parameter does to the score, with the others held at the candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tuner.core.parameters import RATE, Parameter
from tuner.core.runs import Params
from tuner.core.text import range_text, shown
from tuner.search.axes import Array
from tuner.search.constants import MARGIN
from tuner.search.losses import unwarp
from tuner.search.surrogate import Surrogate
from tuner.space.constants import LOG_SCALE_RATIO
from tuner.space.space import ParameterSpace
from tuner.space.support import constants
from tuner.space.support.cells import Mask
from tuner.space.support.checked_model import CheckedModel, Reading
from tuner.stats.contest import PERCENT, SCORE


@dataclass(frozen=True)
class Effect:
    """What the runs show of one parameter.

    Attributes
    ----------
    values
        The candidate's value, and some that successful runs had. Numbers are in rising order.
    loss, low, high
        The score lost against the candidate at each of them, and a band that holds all along.
    unit
        PERCENT or SCORE.
    log
        Whether the values suit a log scale.
    stretches
        For each value, a number that changes where values between it and the last are left out.
    failing
        Values at which runs fail or take too long.
    as_good
        [lowest, highest], or the choices, that are as good as the best. None if that is not known.
    better
        A value that is clearly better than the candidate's, or None.
    matters
        Whether some value is clearly worse or better than the candidate's.
    gained
        The model's loss at the default. It serves only to put parameters in order.
    """

    name: str
    values: list[Any]
    loss: Array
    low: Array
    high: Array
    unit: str
    log: bool
    is_choice: bool
    stretches: list[int]
    failing: list[Any]
    as_good: list[Any] | None
    better: Any
    matters: bool
    gained: float

    @property
    def as_good_text(self) -> str:
        if self.as_good is None:
            return ""
        if self.is_choice:
            return ", ".join(map(str, self.as_good))
        low, high = self.as_good
        return shown(low) if low == high else range_text(low, high)


def in_score_units(model: Surrogate, losses: Array) -> Array:
    """Turn the model's losses into percent of the score, or into the score's own units."""
    return unwarp(losses) * model.unit * (100 if model.relative else 1)


def rows_of(
    model: Surrogate, space: ParameterSpace, configurations: Sequence[Params]
) -> tuple[Array, Any]:
    """Find configurations in the model's unit cube.

    Parameters
    ----------
    model, space
        The fitted model, and the mapping from parameters to its points.
    configurations
        Parameters of a typical instance.

    Returns
    -------
    rows
        Shape (configurations, axes), clipped to where the model is defined.
    inside
        Whether each lies in the range that was searched, and may run; shape (configurations,).
    """
    rows = model.search_space.to_unit([space.encode(params) for params in configurations])
    allowed = np.array([space.rules.allow(params) for params in configurations], dtype=bool)
    inside = (np.abs(rows - 0.5) <= 0.5 + 1e-3).all(axis=1) & allowed
    return np.clip(rows, -MARGIN, 1 + MARGIN), inside


def effects_of(
    model: CheckedModel, space: ParameterSpace, candidate: Params, tried: Sequence[Params]
) -> list[Effect]:
    """Read the model along each tuned parameter.

    Parameters
    ----------
    model, space
        The model, and the mapping from parameters to its points.
    candidate
        The values at which the other parameters are held.
    tried
        The parameters of the runs, for a typical instance.

    Returns
    -------
    list of Effect
        One for each of `space.tuned` that is active in the candidate. Those that matter come
        first, by what they gained and then by what they can lose.
    """
    inactive = space.rules.inactive(candidate)
    effects = [
        _effect(model, space, candidate, parameter, {params[parameter.name] for params in tried})
        for parameter in space.tuned
        if parameter.name not in inactive
    ]
    return sorted(effects, key=lambda e: (not e.matters, -max(e.gained, 0), -e.loss.max()))


def _picked(parameter: Parameter, tried: set[Any], chosen: Any) -> list[Any]:
    """Return the chosen value, the default and some tried ones: spread out, and where most are."""
    if parameter.kind == "choice":
        return [
            choice for choice in parameter.choices if choice in {*tried, chosen, parameter.default}
        ]
    ordered = sorted(tried)
    if len(ordered) > constants.CELLS:
        scaled = np.array(ordered, dtype=float)
        if parameter.role == RATE:
            scaled = -np.log(np.maximum(1 - scaled, 1e-16))
        elif _suits_log_scale(parameter, ordered):
            scaled = np.log(scaled)
        by_size = np.searchsorted(scaled, np.linspace(scaled[0], scaled[-1], constants.CELLS))
        by_rank = np.linspace(0, len(ordered) - 1, constants.CELLS // 2).astype(int)
        ordered = [ordered[place] for place in {*by_size, *by_rank}]
    return sorted({*ordered, chosen, parameter.default})


def _suits_log_scale(parameter: Parameter, ordered: list[Any]) -> bool:
    if parameter.kind == "choice" or (parameter.role == "T1" and parameter.cooling == "linear"):
        return False
    wide = ordered[0] > 0 and ordered[-1] > LOG_SCALE_RATIO * ordered[0]
    return bool(wide and parameter.role in (None, "T0", "T1"))


def _read_along(
    model: CheckedModel, space: ParameterSpace, candidate: Params, name: str, values: list[Any]
) -> tuple[list[Any], Reading]:
    """Return those of the values that may run with the candidate's others, and their reading."""
    point, points = space.encode(candidate), {}
    for value in values:
        params = candidate
        if value != candidate[name]:
            params = space.with_value(candidate, name, value)
        if params is candidate or (params[name] == value and space.rules.allow(params)):
            points[value] = dict(point)
            for part in {space.part_of(other) for other, _ in params.items() - candidate.items()}:
                points[value].update(part.encode(params) if part else {})
    return list(points), model.read(model.model.search_space.to_unit(list(points.values())))


def _effect(
    model: CheckedModel,
    space: ParameterSpace,
    candidate: Params,
    parameter: Parameter,
    tried: set[Any],
) -> Effect:
    name, is_choice = parameter.name, parameter.kind == "choice"
    chosen: Any = candidate[name]
    wanted = _picked(parameter, tried, chosen)
    if parameter.kind == "int":  # Its neighbours have every remainder, so a range must pass them.
        near = range(chosen - constants.PERIOD // 2, chosen + constants.PERIOD // 2 + 1)
        wanted = sorted({*wanted, *(value for value in near if wanted[0] <= value <= wanted[-1])})
    values, reading = _read_along(model, space, candidate, name, wanted)
    here = values.index(chosen)
    was_tried = np.array([value in tried for value in values])
    vague = reading.std > np.maximum(
        constants.DRAWN_TOLERANCES * model.tolerance, constants.DRAWN_SHARE * np.abs(reading.loss)
    )
    kept = reading.seen & was_tried & ~vague
    kept[here] = True
    drawn = [value for value, own in zip(values, kept, strict=True) if own]

    low, high = _band(reading, parameter.kind != "real" and len(tried) <= constants.CELLS)
    loss, low, high = (model.in_score_units(own[kept]) for own in (reading.loss, low, high))
    failing = [value for value, fails in zip(values, reading.fails, strict=True) if fails]
    failing = [value for value in failing if value in tried and value != chosen]
    clear = was_tried & (np.abs(reading.z) > model.clear_z)
    best = int(np.where(kept, reading.z, 0).argmin())
    if is_choice:
        default = values.index(parameter.default) if parameter.default in values else here
    else:  # With the candidate's other values, the default itself may not be allowed.
        default = min(range(len(values)), key=lambda place: abs(values[place] - parameter.default))
    return Effect(
        name=name,
        values=drawn,
        loss=loss,
        low=low,
        high=high,
        unit=PERCENT if model.model.relative else SCORE,
        log=_suits_log_scale(parameter, drawn),
        is_choice=is_choice,
        stretches=np.cumsum(~reading.seen | vague)[kept].tolist(),
        failing=failing,
        as_good=_as_good(model, parameter, values, here, reading, kept),
        better=values[best] if clear[best] and reading.loss[best] < -model.tolerance else None,
        matters=bool(failing or clear.any() or reading.z[default] > constants.CHANGE_Z),
        gained=float(reading.loss[default]),
    )


def _band(reading: Reading, by_value: bool) -> tuple[Array, Array]:
    """Return the ends of the band. Unless `by_value`, it allows for a step between neighbours."""
    margin, rows = constants.BAND_Z * reading.std, reading.rows
    low, high = reading.loss - margin, reading.loss + margin
    low = np.minimum(low, constants.PEAK_FACTOR * low)
    high = np.maximum(high, constants.PEAK_FACTOR * high)
    if by_value:
        return low, high
    along = np.cumsum([0, *np.linalg.norm(np.diff(rows, axis=0), axis=1)])
    places = np.arange(len(rows))
    near = np.abs(along[:, None] - along) <= constants.STEP_DOUBT
    near |= np.abs(places[:, None] - places) <= 1
    return np.where(near, low, np.inf).min(axis=1), np.where(near, high, -np.inf).max(axis=1)


def _as_good(
    model: CheckedModel,
    parameter: Parameter,
    values: list[Any],
    here: int,
    reading: Reading,
    tried: Mask,
) -> list[Any] | None:
    """Return the values around the candidate's, at `here`, that lose less than the tolerance."""
    best = min(reading.loss[tried].min(), 0.0)
    if model.refuted or best < -model.tolerance:
        return None
    good = reading.loss - best + constants.AS_GOOD_Z * reading.std <= model.tolerance
    good &= reading.seen & reading.joined
    good[here] = True
    worse = reading.fails | (reading.seen & (reading.z > model.clear_z))
    if parameter.kind == "choice":
        choices = [value for value, own in zip(values, good, strict=True) if own]
        return choices if len(choices) > 1 or worse.any() else None
    bad = np.flatnonzero(~good)
    before, after = max(bad[bad < here], default=-1), min(bad[bad > here], default=len(values))
    inside = [place for place in range(before + 1, after) if tried[place]]
    first, last = inside[0], inside[-1]
    if parameter.kind == "int":
        neighbours = [place for place in (before, after) if 0 <= place < len(values)]
        telling = first < last or (neighbours and worse[neighbours].all())
    else:
        width = np.linalg.norm(reading.rows[last] - reading.rows[first])
        telling = width >= constants.NARROWEST_RANGE
    return [values[first], values[last]] if telling else None
