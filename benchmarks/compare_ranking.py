"""Whether `compare` finds planted moves, and how often it tells identical strategies apart.

python -m benchmarks.compare_ranking [--seeds N] [--studies N]
"""

import argparse
import tempfile

from threadpoolctl import threadpool_limits

from benchmarks.common import ROOT, Targets
from tests.simulated import ONE_PARAMETER, InlinePool, noise_only
from tests.tuner.comparing.lineups import compared, of_solvers
from tuner.api.comparing import compare_lineup
from tuner.config.target import read_target
from tuner.jobs.compare.loading import load_lineup

ESSENTIAL, USELESS = "flip", "scramble"
SIZE = {"iterations": 20_000, "runs": 350, "jobs": 1}
TWINS, TWIN_RUNS = 5, 150


def ranks_both(seed):
    """All that lack the essential move are worse; the useless one is last, and is not missed."""
    with tempfile.TemporaryDirectory() as out:
        options = {**SIZE, "seed": seed, "out": out}
        target = read_target(ROOT / "benchmarks" / "planted.py", (), options)
        result = compare_lineup(
            target.name, load_lineup(target), target.settings, new_pool=InlinePool
        )
    verdicts = {one.name: one.verdict for one in result.standings}
    advice = {one.move: one.action for one in result.advice}
    lacking = [name for name, one in result.strategies.items() if ESSENTIAL not in one.moves]
    essential = advice[ESSENTIAL] == "keep" and all(verdicts[name] == "worse" for name in lacking)
    useless = (
        advice[USELESS] != "keep"
        and result.standings[-1].name == USELESS
        and USELESS in result.troubles
        and verdicts["flip+pair"] != "worse"
    )
    return essential and useless


def tells_twins_apart(seed):
    """Each twin is tuned, on a parameter that does nothing, and has noise of its own."""

    def twin(number):
        return lambda params, instance, rng: noise_only(params, instance, rng.spawn(TWINS)[number])

    lineup = of_solvers({f"twin{number}": twin(number) for number in range(TWINS)}, ONE_PARAMETER)
    return len(compared(lineup, runs=TWIN_RUNS, seed=seed).tied) < TWINS - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--studies", type=int, default=200)
    arguments, targets = parser.parse_args(), Targets()
    seeds, studies = arguments.seeds, arguments.studies
    with threadpool_limits(1):
        right = sum(map(ranks_both, range(seeds)))
        targets.at_least(f"both planted moves ranked, of {seeds} seeds", right, seeds * 18 / 20)
        alarms = sum(map(tells_twins_apart, range(studies)))
        targets.at_most(f"identical called different, of {studies}", alarms, studies * 16 / 200)
    targets.finish()


if __name__ == "__main__":
    main()
