"""A solver's parameters, as the user sees them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from solvers.parameters.settings import MIX
from tuner.core.runs import Params, Value

SCHEDULE_ROLES = ("T0", "T1", "paramA", "paramB")
MIX_ROLE = "mix"
RATE = "rate"  # of geometric cooling
THRESHOLD, WEIGHT = SPLIT_ROLES = ("threshold", "weight")  # of a mix in the solver's own units
RATE_LIMITS = (1e-6, 1 - 1e-11)
MAX_PARAMETERS = 200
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
        The user's own limits. None leaves the range to the search. For a threshold or a weight,
        `high` is the total of its mix.
    log
        Whether to search on a log scale.
    role
        One of `SCHEDULE_ROLES` or `SPLIT_ROLES`, `RATE`, `MIX_ROLE`, or None for a plain parameter.
    phase
        Which schedule or mix it belongs to, where a solver has several.
    fixed
        A fixed parameter is passed to the solver, but not tuned.
    cooling
        For an end of a schedule: "linear" or "exponential", if that is known.
    shared
        For a temperature of several phases: its role and the phase, in each but the first.
    when
        The condition under which the solver uses it. Where that is false, it has its default.
    constraints
        Those of the study that name it.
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
    shared: tuple[tuple[str, str], ...] = ()
    when: str | None = None
    constraints: tuple[str, ...] = ()

    @property
    def places(self) -> tuple[tuple[str, str], ...]:
        """Its role and the phase, in each schedule that it belongs to."""
        if self.role is None or self.role not in SCHEDULE_ROLES:
            return ()
        return ((self.role, self.phase), *self.shared)

    def tidy(self, value: Any) -> Any:
        """Return the nearest allowed value that is also short enough to copy."""
        if self.kind == "choice":
            return value
        digits = _DIGITS
        if self.low is not None and self.high is not None:  # A narrow range needs more digits.
            digits += len(str(int(abs(self.high) / (self.high - self.low)))) - 1
        if self.role == RATE:
            value = min(max(value, RATE_LIMITS[0]), RATE_LIMITS[1])
        if self.role == RATE or (not self.role and self.high == 1 and nines(self.default)):
            digits = max(digits, _DIGITS + nines(value))
        value = float(f"{value:.{digits}g}") if self.kind == "real" else round(value)
        if self.kind == "int" and (self.cooling == "exponential" or "T0" in dict(self.places)):
            value = max(value, 1)  # A solver divides by it.
        if self.low is not None:
            value = max(value, self.low)
        if self.high is not None:
            value = min(value, self.high)
        return float(value) if self.kind == "real" else int(value)


def nines(value: float) -> int:
    """Return the number of nines after the point: 3 for 0.9995. They are no significant digits."""
    return math.floor(1e-3 - math.log10(1 - value)) if 0 < value < 1 else 0


def schedules(parameters: Iterable[Parameter]) -> dict[str, dict[str, Parameter]]:
    """Return each phase's parameters by role. A shared one has its role in that phase."""
    phases: dict[str, dict[str, Parameter]] = {}
    for p in parameters:
        for role, phase in p.places:
            others = tuple(place for place in p.places if place != (role, phase))
            phases.setdefault(phase, {})[role] = replace(p, role=role, phase=phase, shared=others)
    return phases


def linked_phases(parameters: Iterable[Parameter]) -> dict[str, str]:
    """Return for each schedule's phase one that stands for all that it shares temperatures with."""
    first: dict[str, str] = {}
    for parameter in parameters:
        leaders = [first.setdefault(phase, phase) for _, phase in parameter.places]
        first = {phase: leaders[0] if old in leaders else old for phase, old in first.items()}
    return first


def splits(parameters: Iterable[Parameter]) -> list[list[Parameter]]:
    """Return the members of each mix of thresholds, and of each mix of weights."""
    found = defaultdict(list)
    for parameter in parameters:
        if parameter.role in SPLIT_ROLES:
            found[parameter.role, parameter.phase].append(parameter)
    return list(found.values())


def in_order(thresholds: Iterable[Parameter]) -> list[Parameter]:
    """Return thresholds from the lowest. Equal ones stay in the order of their declarations."""
    return sorted(thresholds, key=lambda parameter: parameter.default)


def is_linear(schedule: Iterable[Parameter]) -> bool:
    """Return whether any parameter of a schedule says that it cools in a straight line."""
    return any(parameter.cooling == "linear" for parameter in schedule)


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
