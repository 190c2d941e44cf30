"""Whether `compare` finds planted moves, and how often it tells identical strategies apart.

python -m benchmarks.compare_ranking [--seeds N] [--studies N]
"""

import argparse
import math

import tuner
from benchmarks.common import IN_MEMORY, ROOT, Targets
from benchmarks.simulated import INSTANCES, ONE_PARAMETER, Simulated

ESSENTIAL, USELESS = "flip", "scramble"
SIZE = {"iterations": 20_000, "runs": 350, "jobs": 1}
TWINS, TWIN_RUNS = 5, 150


def compared(*arguments, **options):
    result = tuner.compare(*arguments, **IN_MEMORY, **options)
    if result.interrupted:
        raise KeyboardInterrupt
    return result


def ranks_both(seed):
    """All that lack the essential move are worse; the useless one is last, and is not missed."""
    result = compared(ROOT / "benchmarks" / "planted.py", seed=seed, **SIZE)
    explained = set(result.comparison.dropna(subset="note")["strategy"])
    verdicts = {one.name: one.verdict for one in result.standings}
    advice = {one.move: one.action for one in result.advice}
    lacking = [name for name, one in result.strategies.items() if ESSENTIAL not in one.moves]
    essential = advice[ESSENTIAL] == "keep" and all(verdicts[name] == "worse" for name in lacking)
    useless = (
        advice[USELESS] != "keep"
        and result.standings[-1].name == USELESS
        and USELESS in explained
        and verdicts["flip+pair"] != "worse"
    )
    return essential and useless


def tells_twins_apart(seed):
    """Each twin is tuned, on a parameter that does nothing, and has noise of its own."""

    def twin(number):
        def noise_only(params, instance, rng):
            return 100 * (1 + instance % 7) * math.exp(0.05 * rng.spawn(TWINS)[number].normal())

        return Simulated(noise_only)

    twins = {f"twin{number}": twin(number) for number in range(TWINS)}
    options = {"params": ONE_PARAMETER, "direction": "minimize", "runs": TWIN_RUNS, "seed": seed}
    return len(compared(twins, INSTANCES, **options).tied) < TWINS - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--studies", type=int, default=200)
    arguments, targets = parser.parse_args(), Targets()
    seeds, studies = arguments.seeds, arguments.studies
    right = sum(map(ranks_both, range(seeds)))
    targets.at_least(f"both planted moves ranked, of {seeds} seeds", right, seeds * 18 / 20)
    alarms = sum(map(tells_twins_apart, range(studies)))
    targets.at_most(f"identical called different, of {studies}", alarms, studies * 16 / 200)
    targets.finish()


if __name__ == "__main__":
    main()
