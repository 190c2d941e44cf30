"""A solver's parameters, as the user sees them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tuner.core.runs import Params, Value

SCHEDULE_ROLES = ("T0", "T1", "paramA", "paramB")
MIX_ROLE = "mix"
MAX_PARAMETERS = 64
_DIGITS = 4


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    kind: str = "real"  # "real", "int" or "choice"
    low: float | None = None  # only ever the user's own limits; None leaves the range to us
    high: float | None = None
    log: bool = False
    choices: tuple[Value, ...] = ()
    role: str | None = None  # one of SCHEDULE_ROLES, or MIX_ROLE
    phase: str = ""  # which schedule or mix it belongs to, where a solver has several
    fixed: bool = False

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
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def defaults_of(parameters: list[Parameter]) -> Params:
    return {parameter.name: parameter.default for parameter in parameters}


def shares(weights: dict[str, float], total: float = 1.0) -> dict[str, float]:
    """Scale weights to sum to `total`, in four decimals; the largest takes up the rounding."""
    if not any(weights.values()):
        weights = dict.fromkeys(weights, 1.0)
    whole = sum(weights.values())
    scaled = {name: round(total * weight / whole, _DIGITS) for name, weight in weights.items()}
    largest = max(scaled, key=lambda name: scaled[name])
    scaled[largest] = round(scaled[largest] + total - sum(scaled.values()), 12)
    return scaled
