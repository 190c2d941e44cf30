"""Studies of a formula, through the public calls and in this process. One takes under a second.

result = simulate(runs=100)                                   # no files
result = simulate(Simulated(noise_only), runs=100, out=folder)  # with them; call it again to resume
result = simulate(job=tuner.compare, runs=100)
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import tuner
from solvers.parameters.schedule import temperature

SCHEDULE = {"T0": 1.0, "paramA": 1.0, "paramB": 4.0, "mix_flip": 0.5, "mix_swap": 0.5}
ONE_PARAMETER = {"x": {"default": 0.2, "low": 0.0, "high": 1.0}}


def annealer(params, instance, rng):
    """For SCHEDULE: flat when too cold, best at ten times the default T0, steep when too hot."""
    middle = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
    too_hot = math.log(max(middle, 1e-300) / temperature(0.5, 10.0, 1.0, 4.0))
    excess = 0.1 * (1 - math.exp(-(too_hot**2) / 2)) + 0.5 * math.tanh(max(too_hot, 0) / 3) ** 2
    excess += 0.05 * (params["mix_flip"] - 0.8) ** 2
    return 1000 * (1 + instance % 7) * (1 + excess) * math.exp(0.01 * rng.normal())


def bowl(params, instance, rng):
    """For ONE_PARAMETER: the best x is 0.7, which gains 20% over the default."""
    return 100 * (1 + instance % 7) * (1 + (params["x"] - 0.7) ** 2) * math.exp(0.01 * rng.normal())


def noise_only(params, instance, rng):
    return 100 * (1 + instance % 7) * math.exp(0.05 * rng.normal())


@dataclass
class Simulated:
    """A solver. `formula(params, instance, rng)` gives a score, an Outcome, or None for a crash.

    The instances are the numbers below `count`. As in an annealer, any change of parameters gives
    other random numbers. A run's length is among the `params`, as `iterations` or `run_time`.
    `features(instance)` is given to the job; with `features_from_runs`, only a run tells them.
    """

    formula: Callable = annealer
    count: int = 200
    direction: str = "minimize"
    reads_seed: bool = True
    seconds: float = 0.05  # as reported: no time passes
    version: str = ""
    calls: int = 0
    features: Callable | None = None
    features_from_runs: bool = False

    def __call__(self, instance, seed, **params):
        self.calls += 1
        entropy = [instance, seed if self.reads_seed else 0]
        entropy.append(int.from_bytes(repr(sorted(params.items())).encode()))
        score = self.formula(params, instance, np.random.default_rng(entropy))
        if score is None:
            return tuner.Outcome("crash", seconds=self.seconds, reason="the formula gave no score")
        if isinstance(score, tuner.Outcome):
            return score
        features = self.features(instance) if self.features_from_runs else None
        return tuner.Outcome("ok", float(score), self.seconds, features=features)

    def __getstate__(self):
        """Only `version` makes it another solver, so a formula may count its calls."""
        return {"version": self.version}


def simulate(solver=None, params=SCHEDULE, *, job=tuner.tune, out=False, **options):
    """Run a job with its usual options. A KeyboardInterrupt in a formula or callback is Ctrl-C."""
    solver = solver or Simulated()
    instances = {f"case{number}": number for number in range(solver.count)}
    options = {"params": params, "direction": solver.direction, "in_process": True, **options}
    features = list(solver.features(0)) if solver.features_from_runs else solver.features
    options.setdefault("features", features)
    return job(solver, instances, out=out, **options)
