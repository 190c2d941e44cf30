"""Solvers that are only formulas: their best parameters are known, and a run costs nothing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import tuner
from benchmarks.common import IN_MEMORY
from solvers.parameters.schedule import temperature

SCHEDULE = {"T0": 1.0, "paramA": 1.0, "paramB": 4.0, "mix_flip": 0.5, "mix_swap": 0.5}
ONE_PARAMETER = {"x": {"default": 0.2, "low": 0.0, "high": 1.0}}
INSTANCES = range(200)
REPORTED_SECONDS = 0.05
# From the parameters, the instance and a generator to a cost, or to None for a crash.
Formula = Callable[[dict[str, Any], int, Any], float | None]
_BEST_MID_RUN = temperature(0.5, 10.0, 1.0, 4.0)


def annealer(params: dict[str, Any], instance: int, rng: Any) -> float:
    """A formula for SCHEDULE. It is flat when too cold, and steep when too hot."""
    mid_run = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
    error = math.log(max(mid_run, 1e-300) / _BEST_MID_RUN)
    excess = 0.1 * (1 - math.exp(-(error**2) / 2)) + 0.5 * math.tanh(max(error, 0) / 3) ** 2
    excess += 0.05 * (params["mix_flip"] - 0.8) ** 2
    return 1000 * (1 + instance % 7) * (1 + excess) * math.exp(0.01 * rng.normal())


@dataclass
class Simulated:
    """A formula as a solver. As in an annealer, other parameters give other random numbers."""

    formula: Formula = annealer
    reads_seed: bool = True

    def __call__(self, instance: int, seed: int, **params: Any) -> tuner.Outcome:
        of_params = int.from_bytes(repr(sorted(params.items())).encode())
        rng = np.random.default_rng([instance, seed if self.reads_seed else 0, of_params])
        cost = self.formula(params, instance, rng)
        if cost is None:
            return tuner.Outcome("crash", seconds=REPORTED_SECONDS, reason="a simulated crash")
        return tuner.Outcome("ok", float(cost), REPORTED_SECONDS)


def simulate(
    solver: Simulated, params: Mapping[str, Any], instances: range = INSTANCES, **options: Any
) -> tuner.TuneResult:
    """Call `tuner.tune`, by default in this process and without files."""
    result = tuner.tune(
        solver, instances, params=params, direction="minimize", **IN_MEMORY | options
    )
    if result.interrupted:
        raise KeyboardInterrupt
    return result
