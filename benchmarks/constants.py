"""Which of the search's constants matter: halve and double each, and search simulated problems.

    python -m benchmarks.constants [NAME ...] [--seeds 4] [--first-seed 0] [--runs 80]

The figure is the share of the possible gain that `BlockSampler.recommend` wins over the middle of
the ranges, in percent. Each change is paired with the unchanged search on the same problems and
seeds, and comes with its standard error. A star marks a change of over three standard errors.
"""

import argparse
import time
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import optuna
from threadpoolctl import threadpool_limits

import tuner
from tuner.search import constants
from tuner.search.axes import Axis

# `BlockSampler` does not read these. They act in the loop that calls it.
OUTSIDE_THE_SAMPLER = (
    "EDGE_WIDTH",
    "WIDENING_STEP",
    "WIDENING_Z",
    "RUNS_BEFORE_WIDENING",
    "WIDENING_INTERVAL_DIVISOR",
    "FAILED_COST",
)


class Problem(NamedTuple):
    """A rotated quadratic whose curvatures fall as 1/k. The middle of the ranges loses 1."""

    dimensions: int
    noise: float  # the standard deviation of one run
    fails: bool  # whether runs fail a little beyond the optimum


PROBLEMS = (Problem(3, 0.5, False), Problem(8, 0.25, False), Problem(4, 0.25, True))


def share_won(problem: Problem, seed: int, runs: int) -> float:
    rng = np.random.default_rng([seed, problem.dimensions])
    size = problem.dimensions
    optimum = 0.5 + rng.choice([-1, 1], size) * rng.uniform(0.1, 0.35, size)
    rotation = np.linalg.qr(rng.normal(size=(size, size)))[0]
    axes = [Axis(f"x{number}") for number in range(size)]
    distributions = {axis.name: axis.distribution() for axis in axes}

    def quadratic(x: np.ndarray) -> float:
        return float((rotation @ (x - optimum)) ** 2 @ (1 / np.arange(1, size + 1)))

    def loss(params: dict[str, float]) -> float | None:
        x = np.array([params[axis.name] for axis in axes])
        if problem.fails and (x[0] - optimum[0]) * np.sign(optimum[0] - 0.5) > 0.1:
            return None
        return quadratic(x) / quadratic(np.full(size, 0.5))

    sampler = tuner.BlockSampler(seed, axes)
    study = optuna.create_study(sampler=sampler)
    for number, noise in enumerate(rng.normal(0, problem.noise, runs)):
        trial = study.ask(distributions)
        block = number // constants.BLOCK_RUNS
        trial.set_user_attr("block", block)
        value = loss(trial.params)
        if value is None:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            study.tell(trial, 10 ** (block % 4) * (100 + value + noise))
    value = loss(sampler.recommend(study))
    return 0.0 if value is None else 100 * (1 - value)


def scaled(value: float | tuple[float, ...], factor: float) -> float | tuple[float, ...]:
    if isinstance(value, tuple):
        return tuple(item * factor for item in value)
    if isinstance(value, int):
        return int(value * factor)
    return value * factor


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def describe(changes: np.ndarray) -> str:
    if not changes.any():
        return "same"
    error = standard_error(changes)
    star = " *" if abs(changes.mean()) > 3 * error else ""
    return f"{changes.mean():+.1f} ± {error:.1f}{star}"


def main() -> None:
    names = [n for n in vars(constants) if n.isupper() and n not in OUTSIDE_THE_SAMPLER]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", default=names)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=80)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"not a constant of the sampler: {', '.join(sorted(unknown))}")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)

    def shares() -> np.ndarray:
        return np.array([share_won(p, seed, arguments.runs) for p in PROBLEMS for seed in seeds])

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    tuner.BlockSampler()  # loads SciPy, so that the limit below covers its threads too
    threadpool_limits(1)
    unchanged = shares()
    print(f"Unchanged: {unchanged.mean():.1f} ± {standard_error(unchanged):.1f}% of the gain")
    print(f"{'Constant':28}{'Halved':18}Doubled")
    for name in arguments.names:
        cells = []
        for factor in (0.5, 2):
            with patch.object(constants, name, scaled(getattr(constants, name), factor)):
                cells.append(describe(shares() - unchanged))
        print(f"{name:28}{cells[0]:18}{cells[1]}", flush=True)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
