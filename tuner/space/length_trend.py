"""The best T0 at each length, and how it moves.

A hotter T0 with a steeper fall is nearly the same schedule, so the tuned T0 of two lengths cannot
be compared. Each length's model is instead asked for its best T0 under one common shape, the median
of the tuned ones. Then ``ln T0 = a + b * log2(length)`` is fitted by weighted least squares.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tuner.core.parameters import SCHEDULE_ROLES, Parameter
from tuner.core.runs import Params
from tuner.search.axes import Array
from tuner.search.surrogate import Surrogate
from tuner.space.effects import in_score_units, rows_of
from tuner.space.schedule import LOG_TEMPERATURE
from tuner.space.space import ParameterSpace

_STEPS, _DRAWS = 61, 400
_OWN_DEGREES = 6  # how many residuals the models' own uncertainty is worth


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    mean: float
    low: float
    high: float

    def text(self, form: str = ".3g") -> str:
        return f"{self.mean:{form}} ({self.low:{form}} to {self.high:{form}})"


@dataclass(frozen=True)
class Profile:
    """One length's loss along T0, under the common shape."""

    T0: Array
    loss: Array  # against the best, in percent if `relative`
    relative: bool
    best: Estimate
    error: float  # the standard error of ln(best T0)
    shape: Params  # the schedule's other parameters, at the best T0


@dataclass(frozen=True)
class Trend:
    factor: Estimate  # by which the best T0 changes when the length doubles
    length: float  # a point that the line passes through, with `T0`
    T0: float

    def at(self, lengths: Sequence[float]) -> Array:
        return self.T0 * self.factor.mean ** np.log2(np.array(lengths) / self.length)


def starting_temperature(space: ParameterSpace) -> Parameter | None:
    """Return the T0 that is followed: the first that is tuned as part of a schedule."""
    return next((p for p in space.tuned if p.role == "T0" and p.kind != "choice"), None)


def profiles(
    space: ParameterSpace, T0: Parameter, models: Sequence[Surrogate], candidates: Sequence[Params]
) -> list[Profile]:
    heat = f"{LOG_TEMPERATURE}:{T0.phase}"
    interaction_group = next(axis.interaction_group for axis in space.axes() if axis.name == heat)
    points = [space.encode(candidate) for candidate in candidates]
    shared = [axis.name for axis in space.axes() if axis.interaction_group == interaction_group]
    shape = {name: median(point[name] for point in points) for name in shared}
    found = []
    for model, point in zip(models, points, strict=True):
        axis = next(axis for axis in model.search_space.axes if axis.name == heat)
        heats = np.linspace(axis.low, axis.high, _STEPS).tolist()
        grid = [space.decode({**point, **shape, heat: value}) for value in heats]
        found.append(_profile(space, T0, model, grid))
    return found


def _profile(
    space: ParameterSpace, T0: Parameter, model: Surrogate, grid: Sequence[Params]
) -> Profile:
    rows, _ = rows_of(model, space, grid)
    values = np.array([params[T0.name] for params in grid], dtype=float)
    logs = np.log(values)
    optima = logs[model.draws(rows, np.random.default_rng(0), _DRAWS).argmin(axis=0)]
    low, middle, high = np.quantile(optima, [0.025, 0.5, 0.975]).tolist()
    error = max(float(optima.std()), float(np.ptp(logs)) / _STEPS, 1e-6)
    best = Estimate(*np.exp([middle, low, high]).tolist())
    mean, chosen = model.mean(rows), grid[int(np.abs(logs - middle).argmin())]
    schedule = (p for p in space.parameters if p.role in SCHEDULE_ROLES and p.phase == T0.phase)
    shape = {p.name: chosen[p.name] for p in schedule if p is not T0}
    loss = in_score_units(model, mean - mean.min())
    return Profile(values, loss, model.relative, best, error, shape)


def fit_trend(lengths: Sequence[float], found: Sequence[Profile]) -> Trend:
    """Where the points scatter about the line more than their errors allow, the interval widens."""
    x, y = np.log2(lengths), np.log([profile.best.mean for profile in found])
    weights = np.array([profile.error for profile in found]) ** -2.0
    centre, level = np.average(x, weights=weights), np.average(y, weights=weights)
    leverage = float(weights @ (x - centre) ** 2)
    slope = float(weights @ ((x - centre) * y)) / leverage
    misfit = float(weights @ (y - level - slope * (x - centre)) ** 2)
    spare = len(found) - 2
    scatter = max(misfit / spare, 1.0) if spare else 1.0
    reach = stdtrit(spare + _OWN_DEGREES, 0.975) * math.sqrt(scatter / leverage)
    ends = np.exp(np.clip([slope, slope - reach, slope + reach], -700, 700))
    return Trend(Estimate(*ends.tolist()), float(2**centre), math.exp(level))
