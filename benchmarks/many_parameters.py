"""The share of the possible gain that `params` wins with 20 and 50 parameters, beside two peers.

    python -m benchmarks.many_parameters

The solvers are those of `bowls.py`. Our runs include the check. Both peers start at the defaults,
work in the logarithms of the parameters, and average their later iterates. Each gets, for each
size and budget, the best of a grid of settings on bowls with other seeds; the kind of bowl is not
known to it, as it is not to us. The search was developed on the seeds below 100.
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice, product
from statistics import fmean

import numpy as np
from cmaes import CMA
from threadpoolctl import threadpool_limits

import tuner
from benchmarks.bowls import KINDS, Array, Bowl
from benchmarks.common import IN_MEMORY, Targets
from benchmarks.race.peers.spsa import Gains, averaged_spsa
from benchmarks.race.standings import weighted_sum
from benchmarks.simulated import REPORTED_SECONDS

SIZES, BUDGETS = (20, 50), (400, 2000)
SETTING_SEEDS, FIRST_SEED = range(2), 100
MOST_PARAMETERS = 200
Peer = Callable[..., Array]


def ours(bowl: Bowl, runs: int) -> Array:
    names, rng = [f"p{n}" for n in range(bowl.size)], np.random.default_rng(bowl.seed)

    def solver(instance: int, seed: int, **params: float) -> tuner.Outcome:
        cost = (1 + instance % 7) * bowl.cost(np.log([params[name] for name in names]), rng)
        return tuner.Outcome("ok", cost, REPORTED_SECONDS)

    options = {"params": dict.fromkeys(names, 1.0), "runs": runs, "seed": bowl.seed, **IN_MEMORY}
    result = tuner.tune(solver, range(1000), direction="minimize", **options)
    return np.log([result.params[name] for name in names])


def spsa(bowl: Bowl, runs: int, step: float, probe: float) -> Array:
    rng, start = np.random.default_rng(bowl.seed), np.zeros(bowl.size)
    answers = averaged_spsa(lambda x, _: bowl.cost(x, rng), start, Gains(step, probe), rng)
    return next(islice(answers, runs // 2 - 1, None))


def cma_es(bowl: Bowl, runs: int, sigma: float, population: int) -> Array:
    rng, means = np.random.default_rng(bowl.seed), []
    search = CMA(np.zeros(bowl.size), sigma, population_size=population, seed=bowl.seed)
    for _ in range(runs // population):
        points = [search.ask() for _ in range(population)]
        search.tell([(x, bowl.cost(x, rng)) for x in points])
        means.append(search.mean.copy())
    return np.mean(means[len(means) // 2 :], axis=0)


PEERS: dict[str, tuple[Peer, list[tuple[float, ...]]]] = {
    "SPSA": (spsa, list(product((0.02, 0.04, 0.08), (0.5, 0.8, 1.2)))),
    "CMA-ES": (cma_es, list(product((0.1, 0.2, 0.4), (20, 50)))),
}


def shares(tune: Peer, kind: str, size: int, seeds: range, *arguments: float) -> list[float]:
    bowls = (Bowl(kind, size, seed) for seed in seeds)
    return [bowl.share_won(tune(bowl, *arguments)) for bowl in bowls]


def best_setting(peer: str, size: int, runs: int) -> tuple[float, ...]:
    tune, grid = PEERS[peer]

    def mean_share(setting: tuple[float, ...]) -> float:
        return fmean(
            s for kind in KINDS for s in shares(tune, kind, size, SETTING_SEEDS, runs, *setting)
        )

    return max(grid, key=mean_share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, nargs=2, default=(8, 3), help="for each budget")
    studies, targets = dict(zip(BUDGETS, parser.parse_args().studies, strict=True)), Targets()
    for runs, size in product(BUDGETS, SIZES):
        seeds = range(FIRST_SEED, FIRST_SEED + studies[runs])
        won = {"ours": {kind: shares(ours, kind, size, seeds, runs) for kind in KINDS}}
        for peer, (tune, _) in PEERS.items():
            setting = best_setting(peer, size, runs)
            print(f"{peer} at {size} parameters and {runs} runs: {setting}")
            won[peer] = {kind: shares(tune, kind, size, seeds, runs, *setting) for kind in KINDS}
        for name, own in won.items():
            cells = (f"{kind} {weighted_sum([(1, own[kind])])}" for kind in KINDS)
            print(f"| {size}, {runs:,} | {name} | {' | '.join(cells)} |")
        means = {name: fmean(map(fmean, own.values())) for name, own in won.items()}
        for peer in PEERS:
            name = f"{size} parameters, {runs} runs: against {peer}"
            targets.at_least(name, round(means["ours"], 1), round(means[peer], 1), "%")
    for runs in BUDGETS:
        began = time.process_time()
        ours(Bowl("rotated", MOST_PARAMETERS, FIRST_SEED), runs)
        each = 1000 * (time.process_time() - began) / runs
        targets.at_most(f"CPU for a run, {MOST_PARAMETERS} parameters, {runs} runs", each, 5, " ms")
    targets.finish()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
