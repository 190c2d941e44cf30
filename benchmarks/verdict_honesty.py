"""False `improved` verdicts and the interval's coverage, over whole studies of simulated solvers.

python -m benchmarks.verdict_honesty [--studies N] [--runs N] [--sampler NAME]
"""

import argparse
import math
from contextlib import suppress

from benchmarks.common import Targets
from benchmarks.simulated import INSTANCES, ONE_PARAMETER, Simulated, simulate
from tuner.stages.probe import DefaultsFailError

# Noise in the logarithm of a score.
NOISES = {
    "normal": lambda rng: 0.03 * rng.normal(),
    "heavy-tailed": lambda rng: 0.02 * rng.standard_t(2.5),
    "skewed": lambda rng: 0.02 * (rng.lognormal() - math.exp(0.5)),
    "rare disasters": lambda rng: 0.02 * rng.normal() + 0.5 * ((rng.random() < 0.05) - 0.05),
}
# Of the coverage, 92% is two standard errors of 200 studies below 95%.
FALSE_WINS, COVERAGE = 5, 92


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
            for count in (1, 4, 100):
                results = studies(formula, arguments, range(count), reads_seed)
                wins = [result.verdict == "improved" for result in results]
                share = 100 * sum(wins) / len(wins)
                label = f"improved: {name}, {'obeys' if reads_seed else 'ignores'} SEED, {count}"
                targets.at_most(f"{label} inst.", share, FALSE_WINS, "%")


def coverage(targets, arguments):
    """Noise has mean zero, so a candidate's true gain follows from the formula."""
    for name, noise in NOISES.items():
        for uneven in (False, True):

            def formula(params, instance, rng, noise=noise, uneven=uneven):
                # Where only poor settings are noisy, the paired differences are skewed too.
                size = 0.2 + 4 * excess(params) if uneven else 1
                return 10.0 ** (instance % 4) * math.exp(excess(params) + size * noise(rng))

            covered = 0
            for result in studies(formula, arguments):
                truth = -100 * math.expm1(excess(result.candidate) - excess(result.defaults))
                covered += result.gain.low <= truth <= result.gain.high
            label = f"covered: {name}{', mostly in the defaults' * uneven}"
            targets.at_least(label, 100 * covered / arguments.studies, COVERAGE, "%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--sampler", default="block")
    arguments, targets = parser.parse_args(), Targets()
    false_wins(targets, arguments)
    coverage(targets, arguments)
    targets.finish()


if __name__ == "__main__":
    main()
