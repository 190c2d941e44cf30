"""A run's parameters and budget, checked before it starts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from solvers.common.errors import InputError, unknown
from solvers.parameters.schedule import STARTING_SHAPE

MIX, END_MIX = "mix_", "end_mix_"
RULES = ("metropolis", "gibbs")
MAX_ITERATIONS = 1 << 62


def parameter_names(moves: Sequence[str]) -> list[str]:
    weights = [prefix + move for prefix in (MIX, END_MIX) for move in moves]
    return ["T0", *STARTING_SHAPE, "rule", "fade", *weights]


def is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:  # a whole number too large for a float
        return False


def checked_number(name: str, value: Any, high: float = math.inf, positive: bool = False) -> float:
    """Return `value` if it is a finite number from 0 to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and is_finite(value)
    if not is_number or not 0 <= value <= high or (positive and value == 0):
        allowed = "above 0" if positive else "of 0 or more"
        limit = f", at most {high:g}" if math.isfinite(high) else ""
        raise InputError(f"{name} must be a number {allowed}{limit}, not {value!r}")
    return float(value)


def checked_count(name: str, value: Any, low: int = 1, high: int = MAX_ITERATIONS) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Settings:
    T0: float | None  # None: pick one from the instance
    paramA: float
    paramB: float
    mix: tuple[float, ...]  # shares at the start, in the order of the problem's moves
    end_mix: tuple[float, ...]
    rule: str
    fade: float  # the acceptance rate below which a move fades out; 0 for never

    @classmethod
    def from_params(cls, params: Mapping[str, Any], moves: Sequence[str]) -> "Settings":
        """Read the flat names of `best.json`. A move with no weight given has weight 1."""
        known = parameter_names(moves)
        for name in params:
            if name not in known:
                raise InputError(unknown("parameter", name, known))
        given: dict[str, Any] = {**STARTING_SHAPE, "rule": RULES[0], "fade": 0.0, **params}
        if str(given["rule"]).lower() not in RULES:
            raise InputError(unknown("rule", str(given["rule"]), RULES))
        mix = _shares(MIX, given, dict.fromkeys(moves, 1.0))
        T0 = given.get("T0")
        return cls(
            T0=None if T0 is None else checked_number("T0", T0),
            paramA=checked_number("paramA", given["paramA"]),
            paramB=checked_number("paramB", given["paramB"]),
            mix=mix,
            end_mix=_shares(END_MIX, given, {m: given.get(MIX + m, 1.0) for m in moves}),
            rule=given["rule"].lower(),
            fade=checked_number("fade", given["fade"], high=1),
        )


def _shares(prefix: str, given: Mapping[str, Any], usual: Mapping[str, float]) -> tuple[float, ...]:
    weights = [checked_number(prefix + m, given.get(prefix + m, w)) for m, w in usual.items()]
    if not any(weights):
        raise InputError(f"every {prefix}<move> weight is 0; at least one move must be used")
    if math.isinf(sum(weights)):
        raise InputError(f"the {prefix}<move> weights are too large to add up")
    return tuple(weight / sum(weights) for weight in weights)


@dataclass(frozen=True)
class RunBudget:
    """The length of one run: tries, which is reproducible, or seconds of the thread's CPU time."""

    iterations: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if self.iterations is None and self.seconds is None:
            raise InputError("give a run either a time or a number of iterations")
        if self.iterations is not None and self.seconds is not None:
            raise InputError("give a run either a time or a number of iterations, not both")
        if self.iterations is not None:
            checked_count("iterations", self.iterations)
        else:
            checked_number("the time of a run", self.seconds, positive=True)

    def in_seconds(self, per_try: float) -> float:
        """Return about how long the run is, if a try takes `per_try` seconds."""
        return self.seconds or per_try * (self.iterations or 0)
