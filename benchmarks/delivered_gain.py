"""What `params` delivers, and how often a gain is proved, over whole studies of simulated solvers.

python -m benchmarks.delivered_gain [--studies N] [--only PART]
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from benchmarks.common import Targets
from benchmarks.simulated import SCHEDULE, Simulated, simulate
from solvers.parameters.schedule import temperature

NOISE = 0.5  # of one run, in percent
PAIRED_NOISE = math.sqrt(2) * NOISE


@dataclass(frozen=True)
class Shape:
    """A solver. `loss(params)` is in percent, and `risk(params)` is the chance of a failed run."""

    params: dict
    loss: Callable[[dict], float]
    risk: Callable[[dict], float] = lambda params: 0.0
    noise: float = NOISE

    def __call__(self, params, instance, rng):
        cost = (
            1000
            * (1 + instance % 7)
            * math.exp((self.loss(params) + self.noise * rng.normal()) / 100)
        )
        return None if rng.random() < self.risk(params) else cost

    def gain(self, params, over):
        return self.loss(over) - self.loss(params) + 100 * (self.risk(over) - self.risk(params))


def schedule(too_cold: float, best_mix: float) -> Shape:
    """The best T0 is `too_cold` times the default. Colder is flat, and hotter is steep."""
    best = temperature(0.5, too_cold, SCHEDULE["paramA"], SCHEDULE["paramB"])

    def loss(params):
        mid_run = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
        error = math.log(max(mid_run, 1e-300) / best)
        by_heat = 4 * (1 - math.exp(-(error**2) / 2)) + 20 * math.tanh(max(error, 0) / 3) ** 2
        return by_heat + 4 * (params["mix_flip"] - best_mix) ** 2

    return Shape(SCHEDULE, loss)


def bowl(size: int, possible_gain: float, curvature: float = 1.0) -> Shape:
    """A bowl in the logarithms of `size` parameters, whose curvatures fall as 1 / k."""
    weights = {f"p{k}": curvature / k for k in range(1, size + 1)}
    offset = math.sqrt(possible_gain / sum(weights.values())) if curvature else 0.0

    def loss(params):
        return sum(w * (math.log(params[name]) - offset) ** 2 for name, w in weights.items())

    return Shape(dict.fromkeys(weights, 1.0), loss)


def plateau(gain: float, risk: float = 0.0, noise: float = NOISE) -> Shape:
    """Any x well above the default gains the same, so the candidate's true gain is known."""

    def height(params):
        return min(max((params["x"] - 0.2) / 0.3, 0), 1)

    params = {"x": {"default": 0.2, "low": 0.0, "high": 1.0}}
    return Shape(params, lambda p: -gain * height(p), lambda p: risk * height(p), noise)


GOOD = {
    "schedule and mix": schedule(1.5, 0.7),
    "bowl of 3": bowl(3, 0.45),
    "noisier bowl": replace(bowl(3, 0.45), noise=0.75),
}
OPTIMAL = {
    "schedule and mix": schedule(1.0, 0.5),
    "bowl of 3": bowl(3, 0.0),
    "bowl of 10": bowl(10, 0.0),
    "no effect": bowl(3, 0.0, curvature=0.0),
    "+0.05%, and 1 in 100 fails": plateau(0.05, risk=0.01, noise=0.05),
}


def studies(shape, count, runs):
    return [simulate(Simulated(shape), shape.params, runs=runs, seed=n) for n in range(count)]


def mean_gain(shape, results, side="params"):
    return fmean(shape.gain(getattr(result, side), result.defaults) for result in results)


def share(results, verdict):
    return 100 * fmean(result.verdict == verdict for result in results)


def check_share(results):
    return 100 * fmean((result.runs["phase"] == "check").mean() for result in results)


def describe(shape, results):
    gains = (mean_gain(shape, results, side) for side in ("candidate", "params"))
    print(
        "      candidate {:+.3f}%, params {:+.3f}%;".format(*gains),
        f"improved {share(results, 'improved'):.0f}%,",
        f"likely_better {share(results, 'likely_better'):.0f}%;",
        f"the check had {check_share(results):.0f}% of the runs",
    )


def good_defaults(targets, count):
    for name, shape in GOOD.items():
        for runs in (100, 200):
            results = studies(shape, count, runs)
            delivered = 100 * mean_gain(shape, results) / mean_gain(shape, results, "candidate")
            targets.at_least(f"delivered: {name}, {runs} runs", delivered, 90, "%")
            describe(shape, results)


def optimal_defaults(targets, count):
    for name, shape in OPTIMAL.items():
        for runs in (100, 200):
            results = studies(shape, count, runs)
            lost = -mean_gain(shape, results) / shape.noise
            targets.at_most(f"lost: {name}, {runs} runs", lost, 0.1, " sd")
            describe(shape, results)


def proof(targets, count):
    shape = plateau(PAIRED_NOISE / 2)
    results = studies(shape, 2 * count, 200)
    targets.at_least("improved: half a paired sd, 200 runs", share(results, "improved"), 75, "%")
    describe(shape, results)


def split(targets, count):
    cases = {
        "a large gain, 200 runs": (schedule(10.0, 0.8), 200),
        "20 parameters, 400 runs": (bowl(20, 2 * NOISE), 400),
    }
    for name, (shape, runs) in cases.items():
        results = studies(shape, max(count // 10, 2), runs)
        targets.at_most(f"the check's share: {name}", check_share(results), 25, "%")
        describe(shape, results)


def no_budget(targets, count):
    cases = {
        "a large gain": (schedule(10.0, 0.8), 200),
        "good defaults": (GOOD["schedule and mix"], 400),
        "no effect": (OPTIMAL["no effect"], 400),
    }
    for name, (shape, most) in cases.items():
        results = studies(shape, count // 2, None)
        targets.at_most(f"runs with no budget: {name}", fmean(len(r.runs) for r in results), most)
        describe(shape, results)


def main() -> None:
    parts = {p.__name__: p for p in (good_defaults, optimal_defaults, proof, split, no_budget)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=60)
    parser.add_argument("--only", choices=parts, action="append")
    arguments, targets = parser.parse_args(), Targets()
    for name in arguments.only or parts:
        parts[name](targets, arguments.studies)
    targets.finish()


if __name__ == "__main__":
    main()
