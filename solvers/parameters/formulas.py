"""Parameters as formulas of an instance's features, in the form that `best.json` holds them.

Each feature is clamped to the range that the study saw. Its term is its logarithm if that range is
above zero, and otherwise the feature itself. Then

    power    value = coefficient * exp(sum of slope * term)     T0 = 3.1 * N^0.52
    linear   value = coefficient + sum of slope * term          bias = -2 + 0.4 * ln(N)

The value is clamped to the parameter's limits and rounded half up if it is an integer. Last, a mix
with a formula among its weights is scaled to sum to 1.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

from solvers.common.errors import InputError
from solvers.parameters.settings import END_MIX, MIX, is_finite

POWER, LINEAR = "power", "linear"


def check_feature_name(name: Any, where: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        cause = "may hold only letters, digits and _, and no digit first"
        raise InputError(f"{where}: the name of the feature {name!r} {cause}")


def checked_features(features: Any, where: str) -> dict[str, float]:
    """Return `features` if it maps names to finite numbers."""
    if not isinstance(features, Mapping):
        raise InputError(f"{where}: expected a dict of numbers, not a {type(features).__name__}")
    for name, value in features.items():
        check_feature_name(name, where)
        if not isinstance(value, Real) or not is_finite(value):
            raise InputError(f"{where}: the feature {name} is {value!r}, not a finite number")
    return {name: float(value) for name, value in features.items()}


@dataclass(frozen=True)
class FeatureRange:
    low: float
    high: float

    @property
    def log(self) -> bool:
        return self.low > 0

    def term(self, value: float) -> float:
        clamped = min(max(value, self.low), self.high)
        return math.log(clamped) if self.log else clamped


@dataclass(frozen=True)
class Formula:
    form: str
    coefficient: float
    slopes: dict[str, float]  # by feature
    low: float | None = None
    high: float | None = None
    integer: bool = False


@dataclass(frozen=True)
class Formulas:
    by_parameter: dict[str, Formula]
    ranges: dict[str, FeatureRange]  # of the features that the formulas use

    def __bool__(self) -> bool:
        return bool(self.by_parameter)

    def apply(self, constants: Mapping[str, Any], features: Mapping[str, float]) -> dict[str, Any]:
        """Return `constants` with each formula's value in its parameter's place."""
        if missing := [name for name in self.ranges if name not in features]:
            raise InputError(f"the formulas need the feature {missing[0]}, which was not given")
        terms = {name: span.term(float(features[name])) for name, span in self.ranges.items()}
        params = dict(constants)
        for name, formula in self.by_parameter.items():
            total = sum(slope * terms[feature] for feature, slope in formula.slopes.items())
            power = formula.form == POWER
            value = formula.coefficient * math.exp(total) if power else formula.coefficient + total
            value = value if formula.low is None else max(value, formula.low)
            value = value if formula.high is None else min(value, formula.high)
            params[name] = math.floor(value + 0.5) if formula.integer else value
        for names in self.mixes(params):
            whole = sum(params[name] for name in names)
            if not whole:
                raise InputError(f"the formulas make every weight 0: {', '.join(names)}")
            params.update({name: params[name] / whole for name in names})
        return params

    def mixes(self, constants: Mapping[str, Any]) -> list[list[str]]:
        """Return the weights' names in each mix that has a formula, and so must be rescaled."""
        mixes = ([name for name in constants if name.startswith(p)] for p in (MIX, END_MIX))
        return [names for names in mixes if self.by_parameter.keys() & names]

    def text(self, name: str) -> str:
        formula = self.by_parameter[name]
        text = f"{formula.coefficient:.10g}"
        for feature, slope in formula.slopes.items():
            log = self.ranges[feature].log
            if formula.form == POWER:
                text += f" * {feature}^{slope:g}" if log else f" * exp({slope:g} * {feature})"
            else:
                term = f"ln({feature})" if log else feature
                text += f" {'-' if slope < 0 else '+'} {abs(slope):g} * {term}"
        return text

    def to_json(self) -> dict[str, Any]:
        """Return the keys "formulas" and "features" of best.json."""
        return {
            "formulas": {
                name: {"text": self.text(name), **asdict(formula)}
                for name, formula in self.by_parameter.items()
            },
            "features": {name: asdict(span) for name, span in self.ranges.items()},
        }

    @classmethod
    def from_json(
        cls, content: Mapping[str, Any], constants: Mapping[str, Any] | None = None
    ) -> "Formulas":
        """Read a best.json's formulas, which may be none, and try them on its `constants`."""
        try:
            ranges = {k: FeatureRange(**span) for k, span in content.get("features", {}).items()}
            by_parameter = {
                name: Formula(**{key: value for key, value in entry.items() if key != "text"})
                for name, entry in content.get("formulas", {}).items()
            }
            used = {name for formula in by_parameter.values() for name in formula.slopes}
            formulas = cls(by_parameter, {k: span for k, span in ranges.items() if k in used})
            formulas._check(constants)
        except (AttributeError, ArithmeticError, KeyError, TypeError, ValueError):
            raise InputError("its formulas are not in the form that `tune` writes") from None
        return formulas

    def _check(self, constants: Mapping[str, Any] | None) -> None:
        """A file may have been edited by hand, and its numbers and names end up in code."""
        numbers: list[float] = []
        for name, span in self.ranges.items():
            check_feature_name(name, "features")
            numbers += [span.low, span.high]
            if span.low > span.high:
                raise ValueError(name)
        for name, formula in self.by_parameter.items():
            limits = [limit for limit in (formula.low, formula.high) if limit is not None]
            numbers += [formula.coefficient, *formula.slopes.values(), *limits]
            if formula.form not in (POWER, LINEAR) or (constants and name not in constants):
                raise ValueError(name)
        for end in ("low", "high"):
            self.apply(constants or {}, {k: getattr(span, end) for k, span in self.ranges.items()})
        if not all(map(is_finite, numbers)):
            raise ValueError(numbers)


NO_FORMULAS = Formulas({}, {})
