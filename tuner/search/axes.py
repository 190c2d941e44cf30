"""The search_space that a search works in, and its mapping to the unit cube."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

Array = NDArray[np.float64]
Point = dict[str, Any]
_EDGE = 0.08  # An optimum within this share of the range presses on its end.
_GROWTH = 0.4


@dataclass(frozen=True)
class Axis:
    """One coordinate. On a choice, `low` and `high` are unused."""

    name: str
    low: float = 0.0
    high: float = 1.0
    centre: Any = None  # the best guess before any run
    log: bool = False
    step: float | None = None
    integer: bool = False
    choices: tuple[Any, ...] = ()
    floor: float | None = None  # how far the range may widen; None for not at all
    ceiling: float | None = None
    simplex: str | None = None  # Axes of one simplex are the square roots of shares of a whole.
    interaction_group: str | None = None  # Axes of one interaction_group are expected to interact.
    weight: float = 1.0  # how much it is expected to matter
    prior_curvature: float = 1.0  # how sure we are of `centre`
    trusted_centre: bool = False  # `centre` has done well before, so leaving it takes evidence

    @classmethod
    def from_distribution(cls, name: str, distribution: BaseDistribution) -> "Axis":
        if isinstance(distribution, CategoricalDistribution):
            return cls(name, choices=tuple(distribution.choices))
        assert isinstance(distribution, FloatDistribution | IntDistribution)
        return cls(
            name,
            distribution.low,
            distribution.high,
            log=distribution.log,
            step=distribution.step,
            integer=isinstance(distribution, IntDistribution),
        )

    def distribution(self) -> BaseDistribution:
        if self.choices:
            return CategoricalDistribution(self.choices)
        if self.integer:
            return IntDistribution(int(self.low), int(self.high), self.log, int(self.step or 1))
        return FloatDistribution(self.low, self.high, self.log, self.step)

    def _ends(self) -> tuple[float, float]:
        half = (self.step or 0.0) / 2  # The end values get as wide a cell as the others.
        low, high = self.low - half, self.high + half
        return (math.log(low), math.log(high)) if self.log else (low, high)

    def to_unit(self, values: Sequence[Any] | Array) -> Array:
        """Values outside the range fall outside [0, 1]."""
        if self.choices:
            place = {choice: number for number, choice in enumerate(self.choices)}
            return (np.array([place.get(value, -9) for value in values]) + 0.5) / len(self.choices)
        low, high = self._ends()
        numbers = np.asarray(values, dtype=float)
        return ((np.log(np.maximum(numbers, 1e-300)) if self.log else numbers) - low) / (high - low)

    def _numbers(self, units: Array) -> Array:
        low, high = self._ends()
        numbers = low + units * (high - low)
        numbers = np.exp(numbers) if self.log else numbers
        if self.step:
            numbers = self.low + np.round((numbers - self.low) / self.step) * self.step
        return numbers

    def cells(self, units: Array) -> NDArray[np.intp]:
        """Return the numbers of the choices at these positions."""
        return np.clip((units * len(self.choices)).astype(np.intp), 0, len(self.choices) - 1)

    def from_unit(self, unit: float) -> Any:
        if self.choices:
            return self.choices[self.cells(np.array(unit))]
        number = min(max(float(self._numbers(np.array(unit))), self.low), self.high)
        return round(number) if self.integer else float(number)

    def snap(self, units: Array) -> Array:
        """Move positions to those of the nearest values that exist."""
        if self.choices:
            return (self.cells(units) + 0.5) / len(self.choices)
        if self.step:
            return self.to_unit(np.clip(self._numbers(units), self.low, self.high))
        return units

    def widened(self, value: Any) -> "Axis":
        """Return this axis, grown on the side where `value` presses, if it may grow there."""
        if self.choices:
            return self
        unit = self.to_unit([value])[0]
        below, above = self._numbers(np.array([-_GROWTH, 1 + _GROWTH])).tolist()
        if self.floor is not None and (unit < _EDGE or value <= self.low):
            return replace(self, low=max(below, self.floor))
        if self.ceiling is not None and (unit > 1 - _EDGE or value >= self.high):
            return replace(self, high=min(above, self.ceiling))
        return self

    def reaching(self, value: float) -> "Axis":
        """Return this axis, widened as far as it may be until `value` is well inside it."""
        axis = self
        while (wider := axis.widened(value)) != axis:
            axis = wider
        return axis


class SearchSpace:
    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = tuple(axes)
        groups = dict.fromkeys(axis.simplex for axis in axes if axis.simplex is not None)
        self._simplices = [[i for i, a in enumerate(axes) if a.simplex == name] for name in groups]
        self._discrete = [i for i, axis in enumerate(axes) if axis.choices or axis.step]
        middle = [0.5 if a.centre is None else a.to_unit([a.centre])[0] for a in axes]
        self.centre = self.snap(np.array([middle]))[0]

    def __len__(self) -> int:
        return len(self.axes)

    def to_unit(self, points: Sequence[Mapping[str, Any]]) -> Array:
        columns = [axis.to_unit([point[axis.name] for point in points]) for axis in self.axes]
        return self._normalised(np.column_stack(columns))

    def from_unit(self, row: Array) -> Point:
        return {axis.name: axis.from_unit(unit) for axis, unit in zip(self.axes, row, strict=True)}

    def snap(self, rows: Array) -> Array:
        """Return the nearest points that are in the search_space and exist."""
        rows = np.clip(rows, 0.0, 1.0)
        for index in self._discrete:
            rows[:, index] = self.axes[index].snap(rows[:, index])
        return self._normalised(rows)

    def _normalised(self, rows: Array) -> Array:
        for columns in self._simplices:
            roots = rows[:, columns]
            roots[~roots.any(axis=1)] = 1.0
            rows[:, columns] = roots / np.linalg.norm(roots, axis=1, keepdims=True)
        return rows
