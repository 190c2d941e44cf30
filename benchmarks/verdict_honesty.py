"""False `improved` verdicts and the interval's coverage, over whole studies of simulated solvers.

python -m benchmarks.verdict_honesty [--studies N] [--runs N] [--sampler NAME] [--only PART]
"""

import argparse
import math
from contextlib import suppress
from itertools import count

import numpy as np

from benchmarks.common import Targets
from benchmarks.simulated import INSTANCES, ONE_PARAMETER, SCHEDULE, Simulated, simulate
from tuner.stages.probe import DefaultsFailError

# Noise in the logarithm of a score.
NOISES = {
    "normal": lambda rng, n=None: 0.03 * rng.normal(size=n),
    "heavy-tailed": lambda rng, n=None: 0.02 * rng.standard_t(2.5, n),
    "skewed": lambda rng, n=None: 0.02 * (rng.lognormal(size=n) - math.exp(0.5)),
    "rare disasters": lambda rng, n=None: (
        0.02 * rng.normal(size=n) + 0.5 * ((rng.random(n) < 0.05) - 0.05)
    ),
}
# Of the coverage, 92% is two standard errors of 200 studies below 95%.
FALSE_WINS, COVERAGE = 5, 92
PAIRS_FOR_THE_TRUTH = 100_000
DRIFT = 0.02  # over a whole study


def excess(params):
    return (params["x"] - 0.7) ** 2


def studies(formula, arguments, instances=INSTANCES, reads_seed=True):
    for seed in range(arguments.studies):
        # Each study has instances of its own, or a solver without a seed would repeat its luck.
        def salted(params, instance, rng, seed=seed):
            rng.bit_generator.advance(seed << 64)
            return formula(params, instance, rng)

        options = {"runs": arguments.runs, "sampler": arguments.sampler, "seed": seed}
        with suppress(DefaultsFailError):  # A flaky solver may fail all its first runs.
            yield simulate(Simulated(salted, reads_seed), ONE_PARAMETER, instances, **options)


def false_wins(targets, arguments):
    idle = {
        "normal": lambda p, instance, rng: 10.0 ** (instance % 4) * math.exp(NOISES["normal"](rng)),
        "skewed": lambda p, instance, rng: 100 * math.exp(NOISES["skewed"](rng)),
        "whole": lambda p, instance, rng: 50 + rng.integers(3),
        "flaky": lambda p, instance, rng: None if rng.random() < 0.1 else 100 + rng.normal(),
    }
    for name, formula in idle.items():
        for reads_seed in (True, False):
            for size in (1, 4, 100):
                results = studies(formula, arguments, range(size), reads_seed)
                wins = [result.verdict == "improved" for result in results]
                share = 100 * sum(wins) / len(wins)
                label = f"improved: {name}, {'obeys' if reads_seed else 'ignores'} SEED, {size}"
                targets.at_most(f"{label} inst.", share, FALSE_WINS, "%")


def without_a_budget(targets, arguments):
    """The check is then judged several times, and ends when its answer is clear."""
    for name in ("normal", "skewed"):
        solver = Simulated(lambda p, i, rng, name=name: 100 * math.exp(NOISES[name](rng)))
        results = (simulate(solver, ONE_PARAMETER, seed=n) for n in range(arguments.studies))
        share = 100 * sum(result.verdict == "improved" for result in results) / arguments.studies
        targets.at_most(f"improved: {name}, no budget", share, FALSE_WINS, "%")


def drift(targets, arguments):
    """No parameter matters, but the machine becomes faster or slower during the study."""
    for name, change in (("faster", -DRIFT), ("slower", DRIFT)):
        wins = 0
        for seed in range(arguments.studies):

            def formula(params, instance, rng, runs=count(), change=change):  # noqa: B008
                return 100 * (1 + change * next(runs) / arguments.runs + 0.002 * rng.normal())

            result = simulate(Simulated(formula), SCHEDULE, runs=arguments.runs, seed=seed)
            wins += result.verdict == "improved"
        share = 100 * wins / arguments.studies
        targets.at_most(f"improved: the machine becomes {name}", share, FALSE_WINS, "%")


def true_gain(log_cost, result):
    """Return the gain in the mean ratio to the better run of a pair, over very many pairs."""
    rng = np.random.default_rng(0)
    sides = (result.defaults, result.candidate)
    costs = np.exp([log_cost(params, rng, PAIRS_FOR_THE_TRUTH) for params in sides])
    old, new = (costs.min(axis=0) / costs).mean(axis=1)
    return 0.0 if result.candidate == result.defaults else 100 * (1 - old / new)


def coverage(targets, arguments):
    for name, noise in NOISES.items():
        for uneven in (False, True):

            def log_cost(params, rng, n=None, noise=noise, uneven=uneven):
                # Where only poor settings are noisy, the paired differences are skewed too.
                size = 0.2 + 4 * excess(params) if uneven else 1
                return excess(params) + size * noise(rng, n)

            def formula(params, instance, rng, log_cost=log_cost):
                return 10.0 ** (instance % 4) * math.exp(log_cost(params, rng))

            covered = 0
            for result in studies(formula, arguments):
                covered += result.gain.low <= true_gain(log_cost, result) <= result.gain.high
            label = f"covered: {name}{', mostly in the defaults' * uneven}"
            targets.at_least(label, 100 * covered / arguments.studies, COVERAGE, "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--sampler", default="block")
    parts = {part.__name__: part for part in (drift, without_a_budget, coverage, false_wins)}
    parser.add_argument("--only", choices=parts, action="append")
    arguments, targets = parser.parse_args(), Targets()
    for name in arguments.only or parts:
        parts[name](targets, arguments)
    targets.finish()


if __name__ == "__main__":
    main()
