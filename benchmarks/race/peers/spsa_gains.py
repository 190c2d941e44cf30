"""Choose SPSA's gains on simulated beds: `python -m benchmarks.race.peers.spsa_gains`.

A bed is a rotated bowl in the unit cube, with 5 to 10 coordinates and curvatures that fall as 1/k.
Along its stiffest axis it is steep on one side and levels off on the other, as for a temperature.
The start is the centre. A near start is about 0.15 from the best in each coordinate, and loses 0.5
to 2 standard deviations of a run; a far start is about 0.25 away, and loses 2 to 16.

The gains with the best mean share of the possible gain, at 100 to 800 runs, go to `with_spsa.py`.
"""

import math
from itertools import islice, product
from statistics import fmean

import numpy as np

from benchmarks.race.peers.spsa import Gains, Vector, averaged_spsa

STARTS = {"near": (0.15, 0.5, 2.0), "far": (0.25, 2.0, 16.0)}  # distance; least and most loss
STEPS, PROBES = (0.01, 0.02, 0.04, 0.08, 0.16), (0.1, 0.2, 0.3, 0.45)
BUDGETS, BEDS = (100, 200, 400, 800), 30


def share_won(start: str, gains: Gains, seed: int) -> float:
    rng = np.random.default_rng(seed)
    distance, least, most = STARTS[start]
    size = int(rng.integers(5, 11))
    centre = np.full(size, 0.5)
    best = (centre + distance * rng.normal(size=size)).clip(0, 1)
    axes = np.linalg.qr(rng.normal(size=(size, size)))[0] / np.sqrt(np.arange(1, size + 1))

    def excess(x: Vector) -> float:
        z = (x - best) @ axes
        z[0] = 0.4 * math.expm1(z[0] / 0.4)
        return float(z @ z)

    noise = excess(centre) / math.exp(rng.uniform(math.log(least), math.log(most)))
    answers = averaged_spsa(lambda x, _: excess(x) + noise * rng.normal(), centre, gains, rng, 0, 1)
    path = list(islice(answers, max(BUDGETS) // 2))
    return 100 * fmean(1 - excess(path[runs // 2 - 1]) / excess(centre) for runs in BUDGETS)


def main() -> None:
    for start in STARTS:
        grid = [Gains(*pair) for pair in product(STEPS, PROBES)]
        won = {gains: fmean(share_won(start, gains, n) for n in range(BEDS)) for gains in grid}
        print(f"{start}: the best is {max(grid, key=won.__getitem__)}; probes {PROBES}")
        for step in STEPS:
            print(f"  step {step:4}", *(f"{won[Gains(step, probe)]:6.1f}" for probe in PROBES))


if __name__ == "__main__":
    main()
