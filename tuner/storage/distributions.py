"""The ranges of a study's parameters, as Optuna's distributions. The dashboard's plots use them."""

from dataclasses import replace
from typing import Any

from optuna.distributions import BaseDistribution

from tuner.core.parameters import Parameter
from tuner.core.runs import Config
from tuner.core.study import StudyInfo
from tuner.core.trials import TrialKey
from tuner.search.axes import Axis
from tuner.space.space import Plain

# A schedule is searched in other coordinates, so its parameters have no range of their own. These
# ranges hold the pilot's scans and the shapes that the search starts with.
_TEMPERATURE_FACTOR = 1e6
_STEEPEST = {"paramA": 4.0, "paramB": 12.0}


class Distributions:
    """Each parameter keeps one distribution, until the search goes beyond a range that we chose."""

    def __init__(self, info: StudyInfo) -> None:
        self._axes = {parameter.name: _first_range(parameter) for parameter in info.parameters}
        self._extra: dict[str, Axis] = {}
        if info.strategies:
            names = tuple(strategy.name for strategy in info.strategies)
            self._extra["strategy"] = Axis("strategy", choices=names)
        if info.lengths:  # A sweep also runs for twice its longest length.
            shortest, longest = info.lengths[0].amount, 2 * info.lengths[-1].amount
            self._extra["run_length"] = Axis("run_length", shortest, longest, log=True)
        self._distributions = {
            name: axis.distribution() for name, axis in (self._extra | self._axes).items()
        }

    def include(self, config: Config) -> None:
        """Widen the ranges, where that is needed to hold these values."""
        for name, value in config.params.items():
            axis = self._axes[name]
            if not _holds(axis, value):
                self._axes[name] = _widened(axis, value)
                self._distributions[name] = self._axes[name].distribution()

    def of(
        self, key: TrialKey, config: Config
    ) -> tuple[dict[str, Any], dict[str, BaseDistribution]]:
        """Return the `params` and the `distributions` of Optuna's trial."""
        self.include(config)
        about = {"strategy": key.arm, "run_length": config.length and config.length.amount}
        params = {
            name: about[name]
            for name, axis in self._extra.items()
            if name not in self._axes and about[name] and _holds(axis, about[name])
        }
        params |= config.params
        return params, {name: self._distributions[name] for name in params}


def _first_range(parameter: Parameter) -> Axis:
    if parameter.role in _STEEPEST and parameter.kind != "choice" and parameter.high is None:
        parameter = replace(parameter, high=max(_STEEPEST[parameter.role], 2 * parameter.default))
    [axis] = Plain(parameter).axes()
    if parameter.role in ("T0", "T1") and parameter.kind != "choice" and parameter.default > 0:
        low = parameter.low or parameter.default / _TEMPERATURE_FACTOR
        high = parameter.high or parameter.default * _TEMPERATURE_FACTOR
        axis = replace(axis, low=max(low, 1) if axis.integer else low, high=high, log=True)
    return axis if _holds(axis, parameter.default) else _widened(axis, parameter.default)


def _holds(axis: Axis, value: Any) -> bool:
    if axis.choices or isinstance(value, str):
        return value in axis.choices
    return bool(axis.low <= value <= axis.high) and not (axis.integer and value % 1)


def _widened(axis: Axis, value: Any) -> Axis:
    """Leave room beyond `value`, so that the range seldom changes again."""
    if axis.choices or isinstance(value, str):
        return replace(axis, choices=(*axis.choices, value))
    if value % 1:
        axis = replace(axis, integer=False, step=None)
    log = axis.log and value > 0
    if log and value < axis.low:
        lower = value**2 / axis.high or value
        return replace(axis, low=max(lower, 1) if axis.integer else lower)
    if log and value > axis.high:
        return replace(axis, high=min(value * (value / axis.low), max(value, 1e300)))
    low = axis.low if value >= axis.low else min(2 * value, 0)
    high = axis.high if value <= axis.high else max(2 * value, 0)
    return replace(axis, low=low, high=high, log=log)
