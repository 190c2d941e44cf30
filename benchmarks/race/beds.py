"""The race's beds: `load("tsp")` gives a `Bed`.

A run is a fixed number of moves, about 7 ms, on generated instances too large to solve in that
time. The untuned start is a newcomer's: paramA = 1, paramB = 4, an equal mix, and a round T0 that
is 5 to 30 times off, too hot on half of the beds and too cold on the rest. Sizes and starts come
from a scan of T0 alone (`python -m benchmarks.race.beds NAME`), not from any tuner's results.
Develop the search on DEVELOPMENT, and run CONFIRMATION only to confirm.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.common import ROOT, SIMPLE
from benchmarks.race.bed import INSTANCES, Bed
from benchmarks.race.commands import channels_study, contest_study
from benchmarks.race.solver import Solver
from solvers.parameters.schedule import STARTING_SHAPE
from solvers.problems.definition import GENERATED
from tuner.core.parameters import MIX_ROLE, Parameter, shares
from tuner.core.runs import Params

DEVELOPMENT = ("tsp", "partition", "contest")
CONFIRMATION = ("santa", "qap", "channels")


def _untuned(parameters: list[Parameter], start: Params) -> list[Parameter]:
    """Also drop the ranges of a schedule: our tuner has to find its own."""
    mix = shares({p.name: 1.0 for p in parameters if p.role == MIX_ROLE and not p.fixed})
    schedule = {**STARTING_SHAPE, **start}
    return [
        replace(p, default=schedule[p.name], low=None, high=None)
        if p.name in schedule
        else replace(p, default=mix.get(p.name, p.default))
        for p in parameters
    ]


def jitted(name: str, problem: str, iterations: int, T0: float, **options: Any) -> Bed:
    options = SIMPLE.get(problem, {}) | options
    solver = Solver(problem, iterations=iterations, set=options)
    solver.keep_generated_instances(options)
    instances = [f"{GENERATED}{number}" for number in range(INSTANCES)]
    return Bed(name, solver, _untuned(solver.parameters, {"T0": T0}), instances)


def _command(name: str, path: Path, iterations: int, **start: float) -> Bed:
    solver = Solver(path, [path.with_name("in")], iterations=iterations)
    return Bed(name, solver, _untuned(solver.parameters, {**start}), solver.instances)


BEDS: dict[str, Callable[[], Bed]] = {
    "tsp": lambda: jitted("tsp", "tsp", 120_000, T0=20.0, size=300),  # hot
    "partition": lambda: jitted("partition", "partition", 32_000, T0=0.1, size=400, k=8),  # cold
    "santa": lambda: jitted("santa", "santa", 55_000, T0=1000.0, days=20),  # hot
    "qap": lambda: jitted("qap", str(ROOT / "studies/qap/qap.py"), 100_000, T0=0.1),  # cold
    "contest": lambda: _command("contest", contest_study(), 40_000, T0=1000.0),  # hot
    "channels": lambda: _command("channels", channels_study(), 40_000),  # cold
}


@cache
def load(name: str) -> Bed:
    return BEDS[name]()


def scan(bed: Bed) -> None:
    """Print the cost and the time of a run as the start's temperatures are scaled."""
    cases = bed.further[:24]
    bed.judge(bed.start, cases)
    for factor in (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100):
        scaled = {p.name: factor * p.default for p in bed.ranges if p.role in ("T0", "T1")}
        started = time.perf_counter()
        cost = bed.judge(bed.start | scaled, cases)
        each = (time.perf_counter() - started) / len(cases)
        print(f"{bed.name}  T0 = {scaled['T0']:<8.4g} {cost:+8.2f}%  {1000 * each:.1f} ms")


if __name__ == "__main__":
    for bed_name in sys.argv[1:] or BEDS:
        scan(load(bed_name))
