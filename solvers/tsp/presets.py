"""The default settings, and how they follow a run's length."""

from solvers.parameters.settings import Budget

CANDIDATES, DEPTH, REACH = 6, 30, 300
USUAL_RUN = Budget(seconds=10.0)
DEFAULTS = {
    "T0": 2.3,  # for a run of one second
    "paramA": 1.0,
    "paramB": 1.0,
    "mix_two_opt": 0.005,
    "mix_or_opt": 0.003,
    "mix_three_opt": 0.001,
    "mix_swap": 0.001,
    "mix_kick": 0.99,
}
_SIMPLE_DEFAULTS = {
    "T0": 1.5,
    "paramA": 1.0,
    "paramB": 4.0,
    "mix_two_opt": 0.55,
    "mix_or_opt": 0.3,
    "mix_three_opt": 0.13,
    "mix_swap": 0.02,
    "mix_kick": 0.0,
}
# The heat that pays grows with the seconds for each city: `defaults` has the seconds' part of
# this power law, and `scale` the cities'.
HEAT_POWER, USUAL_SIZE = 0.5, 1000
_HOTTEST_RUN = 60.0
_SECONDS_A_TRY = 4e-5


def seconds_of(budget: Budget) -> float:
    """Return about how long a run of kicks takes."""
    return budget.in_seconds(_SECONDS_A_TRY)


def defaults(budget: Budget, candidates: int = CANDIDATES) -> dict[str, float]:
    if not candidates:
        return _SIMPLE_DEFAULTS
    T0 = DEFAULTS["T0"] * min(seconds_of(budget), _HOTTEST_RUN) ** HEAT_POWER
    return {"T0": float(f"{T0:.3g}")}
