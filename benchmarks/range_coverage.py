"""Do the ranges and the curves that a study shows cover the truth?

    python -m benchmarks.range_coverage [--studies 20] [--runs 200] [--first-seed 0] [KIND ...]

Each kind of response is a formula with a known loss, and each study moves its optimum. The truth is
read with the other parameters at the candidate. A range holds if none of its values loses more than
the stated tolerance against the best of them; a value that crashes loses everything. A curve holds
if its band has the true loss at every value drawn.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import tuner
from benchmarks.common import Targets
from benchmarks.simulated import SCHEDULE, Simulated, annealer, simulate
from tuner.space.effects import Effect

Params = dict[str, Any]
_PROMISE = 90  # percent
_WHOLE = {"k": {"default": 5, "low": 1, "high": 20, "type": "int"}}


def _numbers(count: int) -> Params:
    return {f"x{n}": {"default": 0.3, "low": 0.0, "high": 1.0} for n in range(count)}


@dataclass(frozen=True)
class Kind:
    """`loss(params, best)` is in percent, or infinite for a crash. `best` is near 0.6."""

    loss: Callable[[Params, float], float]
    params: Params = field(default_factory=lambda: _numbers(3))
    noise: float = 1.0  # percent
    size: int = 1  # the factor on the runs


def _bowl(p: Params, best: float) -> float:
    return float(20 * (p["x0"] - best) ** 2 + 8 * (p["x1"] - best) ** 2)


def _rotated(p: Params, best: float) -> float:
    offsets = np.array(list(p.values())) - best
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(len(p), len(p))))[0]
    return float(30 * (turn @ offsets) ** 2 @ (1 / np.arange(1, len(p) + 1)))


def _parity(p: Params, best: float) -> float:
    return float(5 * (p["k"] % 2) + 0.05 * (p["k"] - 20 * best) ** 2 + 8 * (p["x0"] - best) ** 2)


def _steps(p: Params, best: float) -> float:
    return float(2 * math.floor(6 * abs(p["x0"] - best)) + 8 * (p["x1"] - best) ** 2)


def _cliff(height: float) -> Callable[[Params, float], float]:
    return lambda p, best: _bowl(p, best) + (height if p["x0"] > best + 0.05 else 0)


class _NoNoise:
    def normal(self) -> float:
        return 0.0


KINDS = {
    "bowl": Kind(_bowl),
    "nothing matters": Kind(lambda p, best: 0.0),
    "schedule": Kind(lambda p, best: 100 * math.log(annealer(p, 0, _NoNoise()) / 1000), SCHEDULE),
    "rotated bowl": Kind(_rotated, _numbers(5)),
    "interaction": Kind(
        lambda p, best: 60 * (p["x0"] - p["x1"]) ** 2 + 5 * (p["x0"] + p["x1"] - 2 * best) ** 2
    ),
    "parity": Kind(_parity, _WHOLE | _numbers(2)),
    "parity of 200": Kind(
        lambda p, best: 3 * (p["k"] % 2) + _bowl(p, best),
        {"k": _WHOLE["k"] | {"high": 200}} | _numbers(2),
    ),
    "one whole number": Kind(lambda p, best: 0.05 * (p["k"] - 20 * best) ** 2, _WHOLE),
    "steps": Kind(_steps),
    "cliff": Kind(_cliff(10)),
    "crashes": Kind(_cliff(math.inf)),
    "narrow spike": Kind(lambda p, best: _bowl(p, best) + 6 * (abs(p["x1"] - best - 0.1) < 0.02)),
    "no noise, bowl": Kind(_bowl, noise=0),
    "no noise, steps": Kind(_steps, noise=0),
    "20 parameters, 2 matter": Kind(_bowl, _numbers(20), size=2),
    "20 parameters, parity": Kind(_parity, _WHOLE | _numbers(19), size=2),
    "50 parameters, rotated bowl": Kind(_rotated, _numbers(50), size=2),
}


def study(kind: Kind, seed: int, runs: int) -> tuple[tuner.TuneResult, float]:
    """Return a study, and where its optimum is."""
    best = float(np.random.default_rng(seed).uniform(0.5, 0.7))

    def cost(params: Params, instance: int, rng: Any) -> float | None:
        loss = kind.loss(params, best) + kind.noise * rng.normal()
        return 100 * (1 + instance % 7) * math.exp(loss / 100) if loss < math.inf else None

    return simulate(Simulated(cost), kind.params, runs=kind.size * runs, seed=seed), best


def _within(effect: Effect, whole: bool) -> list[Any]:
    assert effect.as_good
    low, high = effect.as_good[0], effect.as_good[-1]
    return list(range(low, high + 1)) if whole else np.linspace(low, high, 101).tolist()


def tally(kind: Kind, result: tuner.TuneResult, best: float) -> Counter[str]:
    """Count a study's parameters, its shown ranges and curves, and those that hold."""

    def truth(name: str, values: list[Any]) -> Any:
        moved = (result.space.with_value(result.candidate, name, value) for value in values)
        losses = np.array([kind.loss(params, best) for params in moved])
        with np.errstate(invalid="ignore"):  # If the candidate crashes, nothing holds.
            return 100 * np.expm1((losses - kind.loss(result.candidate, best)) / 100)

    counts = Counter(parameters=len(result.space.tuned))
    tolerance = result.checked_model.score_tolerance if result.checked_model else 0.0
    for effect in result.effects:
        if effect.as_good:
            losses = truth(effect.name, _within(effect, effect.name in _WHOLE))
            counts.update(ranges=1, true_ranges=int(np.ptp(losses) <= tolerance))
    for effect in result.drawn_effects:
        losses = truth(effect.name, effect.values)
        holds = (effect.low - 1e-9 <= losses) & (losses <= effect.high + 1e-9)
        counts.update(curves=1, true_curves=int(holds.all()))
    wrong = counts["ranges"] + counts["curves"] - counts["true_ranges"] - counts["true_curves"]
    counts.update(studies=1, true_studies=int(not wrong))
    return counts


def row(name: str, counts: Counter[str]) -> str:
    cells = [name]
    for what in ("ranges", "curves"):
        cells.append(f"{counts[what] / counts['parameters']:.0%}")
        cells.append(f"{counts[f'true_{what}']} of {counts[what]}")
    return f"| {' | '.join(cells)} | {counts['true_studies']} of {counts['studies']} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), metavar="KIND")
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    print("| Response | Ranges shown | They hold | Curves shown | They hold | All holds |")
    print("|---|---|---|---|---|---|")
    found: dict[str, Counter[str]] = {name: Counter() for name in options.kinds}
    for name, counts in found.items():
        for seed in range(options.first_seed, options.first_seed + options.studies):
            counts.update(tally(KINDS[name], *study(KINDS[name], seed, options.runs)))
        print(row(name, counts), flush=True)
    print(row("All", sum(found.values(), Counter())))
    targets = Targets()
    for name, counts in found.items():
        for what in ("ranges", "curves"):
            if counts[what]:
                share = 100 * counts[f"true_{what}"] / counts[what]
                targets.at_least(f"{name}: {what} that hold", share, _PROMISE, "%")
    targets.finish()


if __name__ == "__main__":
    main()
