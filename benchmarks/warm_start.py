"""After a small edit to a solver, does `--from` need half the runs of a cold start?

    python -m benchmarks.warm_start

Each repeat tunes the old solver with 200 runs, then the edited one: cold with 100 and 200 runs, and
from the old study with 50 and 100. All start from the race's untuned defaults, and each candidate
is judged on 64 fresh cases. The figure is the percentage gained over those defaults.
"""

from statistics import fmean, stdev

from benchmarks.common import Targets
from benchmarks.race.beds import jitted

REPEATS = 12
SEEDS = range(3000, 3000 + REPEATS)  # Lower seeds are for development.
COLD_BUDGETS = (100, 200)


def main() -> None:
    # Each edit changes an option of the solver, and makes it a quarter faster.
    edits = {
        "tsp": [
            jitted("tsp", "tsp", moves, T0=20.0, size=150, neighbours=neighbours)
            for moves, neighbours in ((48_000, 8), (60_000, 6))
        ],
        "partition": [
            jitted("partition", "partition", moves, T0=0.1, size=300, k=8, imbalance=imbalance)
            for moves, imbalance in ((16_000, 3), (20_000, 6))
        ],
    }
    ratios: dict[int, list[float]] = {runs: [] for runs in COLD_BUDGETS}
    for name, (old, new) in edits.items():
        earlier = [old.tune(runs=200, seed=s) for s in SEEDS]
        for runs in COLD_BUDGETS:
            gains: dict[str, list[float]] = {"cold": [], "warm": []}
            for seed, start in enumerate(earlier, SEEDS.stop):
                for kind, size, source in (("cold", runs, None), ("warm", runs // 2, start)):
                    result = new.tune(runs=size, seed=seed, start_from=source)
                    gains[kind].append(-new.judge(result.candidate, new.judging))
            cold, warm = (
                f"{fmean(g):.2f}% (se {stdev(g) / REPEATS**0.5:.2f})" for g in gains.values()
            )
            print(
                f"{name}: cold at {runs} runs {cold}; --from at {runs // 2} runs {warm}", flush=True
            )
            ratios[runs].append(fmean(gains["warm"]) / fmean(gains["cold"]))
    targets = Targets()
    for runs, shares in ratios.items():
        targets.at_least(
            f"gain of --from at {runs // 2} over cold at {runs}", fmean(shares), 1, "x"
        )
    targets.finish()


if __name__ == "__main__":
    main()
