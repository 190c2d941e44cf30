"""Formulas of an instance's features, on real annealers with short runs of fixed work.

    python -m benchmarks.formulas [planted] [idle] [real]

planted  Partitioning and TSP with costs in units that span 100x, so the best T0 is proportional
         to a feature; a second feature means nothing. Both start untuned, as in the race. The
         oracle has the true exponent. It and the best constant take the study's other parameters,
         and their T0 from a grid, on cases apart from those that judge them.
idle     The TSP with all instances in one unit: neither feature matters.
real     The contest example on boards from 6 x 6 to 60 x 60, with the side as its feature.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from statistics import fmean

import numpy as np

import tuner
from benchmarks.common import IN_MEMORY, ROOT, Targets
from benchmarks.race.beds import jitted
from benchmarks.race.solver import tune
from tuner.core.runs import Case, Params, Value

RUNS, PLANTED_STUDIES, IDLE_STUDIES, REAL_STUDIES = 600, 10, 20, 3
FIRST_SEED = 3000  # Lower seeds are for development.
BEDS = {
    "partition": lambda: jitted("partition", "partition", 10_000, T0=0.1, size=200, k=4),
    "tsp": lambda: jitted("tsp", "tsp", 40_000, T0=20.0, size=60),
}
CHOOSING, JUDGING = (
    [Case(f"generated:{n}", n) for n in span] for span in (range(1000, 1040), range(2000, 2200))
)


class InUnits:
    """Dividing T0 by the unit is the same, for the loop, as multiplying every cost by it."""

    def __init__(self, problem: str, exponent: float) -> None:
        bed = BEDS[problem]()
        self._solver, self._exponent, self._parameters = bed.solver, exponent, bed.parameters

    def tune(self, seed: int) -> tuner.TuneResult:
        instances = [f"generated:{number}" for number in range(200)]
        options = {"direction": "minimize", "features": self.features, "runs": RUNS, "seed": seed}
        options["iterations"] = self._solver.iterations
        return tune(self.run, instances, self._parameters, **options)

    def features(self, instance: str) -> dict[str, float]:
        rng = np.random.default_rng(int(instance.partition(":")[2]))
        return {"unit": 10 ** rng.uniform(-1, 1), "colour": rng.uniform(1, 10)}

    def run(self, instance: str, seed: int, T0: float, **params: Value) -> tuner.Outcome:
        unit = self.features(instance)["unit"] ** self._exponent
        return self._solver(instance, seed, T0=T0 / unit, **params)

    def cost(self, policy: Callable[[dict[str, float]], Params], cases: list[Case]) -> float:
        runs = (self.run(*case, **policy(self.features(case.instance))) for case in cases)
        return 100 * fmean(np.log(run.score) for run in runs)


def _best_on_grid(bed: InUnits, params: Params, exponent: float) -> float:
    def policy(T0: float) -> Callable[[dict[str, float]], Params]:
        return lambda features: params | {"T0": T0 * features["unit"] ** exponent}

    grid = np.geomspace(0.03, 6.4, 13).tolist()
    return bed.cost(policy(min(grid, key=lambda T0: bed.cost(policy(T0), CHOOSING))), JUDGING)


def planted(targets: Targets) -> None:
    for problem in BEDS:
        _planted_in(problem, targets)


def _planted_in(problem: str, targets: Targets) -> None:
    bed = InUnits(problem, exponent=1)
    errors, won, possible = [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + PLANTED_STUDIES):
        result = bed.tune(seed)
        formula = result.formulas.by_parameter.get("T0")
        errors.append(abs((formula.slopes.get("unit", 0) if formula else 0) - 1))
        constant, oracle = (_best_on_grid(bed, result.candidate, power) for power in (0, 1))
        ours = bed.cost(lambda f, r=result: r.formulas.apply(r.params, f), JUDGING)
        won.append(constant - ours)
        possible.append(constant - oracle)
        text = result.formulas.text("T0") if formula else "a constant"
        print(f"T0 = {text}: {won[-1]:+.2f}% over the best constant; oracle {possible[-1]:+.2f}%")
    targets.at_most(f"{problem}: exponent's error, worst of {PLANTED_STUDIES}", max(errors), 0.2)
    targets.at_least(
        f"{problem}: share of the oracle's gain", 100 * sum(won) / sum(possible), 80, unit="%"
    )


def idle(targets: Targets) -> None:
    bed = InUnits("tsp", exponent=0)
    results = map(bed.tune, range(IDLE_STUDIES))
    constants = sum(not result.formulas for result in results)
    targets.at_least(f"constants returned, of {IDLE_STUDIES} studies", constants, 17)


def real(targets: Targets) -> None:
    example = ROOT / "studies" / "contest"
    subprocess.run(["make", "-s", "build/gen"], cwd=example, check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([example / "build" / "gen", folder, "200", "6", "60"], check=True)
        options = {"iterations": 40_000, "runs": RUNS, **IN_MEMORY}
        for seed in range(REAL_STUDIES):
            result = tuner.tune(example / "study.toml", folder, seed=seed, **options)
            if result.interrupted:
                raise KeyboardInterrupt
            tested = result.validated_formulas
            texts = [f"{name} = {tested.text(name)}" for name in tested.by_parameter]
            kept = "kept" if result.formulas else "not kept"
            print(f"{'; '.join(texts) or 'no formula'}: {result.formula_gain}, {kept}")


def main() -> None:
    targets = Targets()
    parts = {"planted": planted, "idle": idle, "real": real}
    chosen = sys.argv[1:] or list(parts)
    for name in chosen:
        parts[name](targets)
    if chosen != ["real"]:  # It has a figure, but no target.
        targets.finish()


if __name__ == "__main__":
    main()
