"""A solver's parameters, as the user sees them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from solvers.parameters.settings import MIX
from tuner.core.runs import Params, Value

SCHEDULE_ROLES = ("T0", "T1", "paramA", "paramB")
MIX_ROLE = "mix"
MAX_PARAMETERS = 64
_DIGITS = 4


@dataclass(frozen=True)
class Parameter:
    """One setting of a solver.

    Attributes
    ----------
    default
        The value that the solver uses today.
    kind
        "real", "int" or "choice".
    low, high
        The user's own limits. None leaves the range to the search.
    log
        Whether to search on a log scale.
    role
        One of `SCHEDULE_ROLES`, or `MIX_ROLE`, or None for a plain parameter.
    phase
        Which schedule or mix it belongs to, where a solver has several.
    fixed
        A fixed parameter is passed to the solver, but not tuned.
    cooling
        For an end of a schedule: "linear" or "exponential", if that is known.
    """

    name: str
    default: Any
    kind: str = "real"
    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: tuple[Value, ...] = ()
    role: str | None = None
    phase: str = ""
    fixed: bool = False
    cooling: str | None = None

    def tidy(self, value: Any) -> Any:
        """Return the nearest allowed value that is also short enough to copy."""
        if self.kind == "choice":
            return value
        digits = _DIGITS
        if self.low is not None and self.high is not None:  # A narrow range needs more digits.
            digits += len(str(int(abs(self.high) / (self.high - self.low)))) - 1
        value = float(f"{value:.{digits}g}") if self.kind == "real" else round(value)
        if self.kind == "int" and self.role == "T0":
            value = max(value, 1)  # A solver divides by it.
        if self.low is not None:
            value = max(value, self.low)
        if self.high is not None:
            value = min(value, self.high)
        return float(value) if self.kind == "real" else int(value)


def parse_value(text: str) -> Any:
    """Read a whole number, a real number, true or false. Anything else stays text."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def defaults_of(parameters: Iterable[Parameter]) -> Params:
    """Return each parameter's default, by its name."""
    return {parameter.name: parameter.default for parameter in parameters}


def differing(own: Mapping[str, Any], params: Params) -> frozenset[str]:
    """Return the names for which a solver's `own` values are not those of `params`.

    Weights are compared as shares of their mix, and a mix that differs is returned whole.
    """
    names = {name for name in own.keys() & params.keys() if isinstance(own[name], Real | str)}
    weights = {name: own[name] for name in names if name.startswith(MIX)}
    found = {name for name in names - weights.keys() if own[name] != params[name]}
    whole_mix = weights.keys() == {name for name in params if name.startswith(MIX)}
    if weights and whole_mix and not any(isinstance(w, str) for w in weights.values()):
        given = shares({name: float(params[name]) for name in weights})
        if any(abs(share - given[name]) > 1e-3 for name, share in shares(weights).items()):
            found |= weights.keys()
    return frozenset(found)


def merged(parameters: Iterable[Parameter]) -> list[Parameter]:
    """Return one parameter for each name. If it is a choice anywhere, it lists every choice."""
    by_name: dict[str, Parameter] = {}
    for parameter in parameters:
        known = by_name.setdefault(parameter.name, parameter)
        if parameter.kind == "choice":
            choices = tuple(dict.fromkeys((*known.choices, *parameter.choices)))
            by_name[parameter.name] = replace(parameter, choices=choices)
    return list(by_name.values())


def shares(weights: dict[str, float], total: float = 1.0) -> dict[str, float]:
    """Scale weights to sum to `total`, in four decimals; the largest takes the rounding error."""
    if not any(weights.values()):
        weights = dict.fromkeys(weights, 1.0)
    whole = sum(weights.values())
    scaled = {name: round(total * weight / whole, _DIGITS) for name, weight in weights.items()}
    largest = max(scaled, key=lambda name: scaled[name])
    scaled[largest] = round(scaled[largest] + total - sum(scaled.values()), 12)
    return scaled
