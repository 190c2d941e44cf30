"""Moves a second of the shared loop on graph bisection, beside C++ and numba as usually written.

The three take turns, and each ratio is the median over the rounds, in CPU time. The C++ is given
the loop's random numbers, so it makes the very same moves and must reach the very same cost.
Needs g++. Run: python -m benchmarks.kernel_speed
"""

import argparse
import ctypes
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Targets
from benchmarks.kernel import bisection, usual_numba
from solvers import anneal
from solvers.kernel.walk import Walk
from solvers.problems.problem import Problem

GRAPHS = {"small": 2_000, "large": 100_000}
ITERATIONS = 1 << 24
COOLING = (3.0, 1.0, 1.0)
FLIP_SHARE = 0.75
PROBLEM = Problem("bisection", bisection)
Run = tuple[float, float]  # best cost, CPU seconds


def build_cpp(folder: Path) -> Any:
    source, library = Path(__file__).parent / "kernel" / "by_hand.cpp", folder / "by_hand.so"
    flags = ["-O3", "-march=native", "-shared", "-fPIC"]
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    function = ctypes.CDLL(str(library)).anneal
    function.restype = ctypes.c_int64
    function.argtypes = (
        [np.ctypeslib.ndpointer()] * 6
        + [ctypes.c_uint64] * 3
        + [ctypes.c_int64] * 4
        + [ctypes.c_double] * 3
    )
    return function


def timed(function: Any, *arguments: Any) -> Run:
    started = time.thread_time()
    return function(*arguments), time.thread_time() - started


def run_shared(graph: Any, seed: int, iterations: int = ITERATIONS) -> Run:
    params = dict(zip(("T0", "paramA", "paramB"), COOLING, strict=True))
    params |= {"mix_flip": FLIP_SHARE, "mix_swap": 1 - FLIP_SHARE}
    result = anneal(PROBLEM, graph, params, iterations=iterations, seed=seed)
    return result.cost, result.seconds


def run_cpp(function: Any, graph: Any, seed: int) -> Run:
    state = bisection.start(graph, seed)
    walk = Walk(PROBLEM, state, seed)
    pattern = walk.pattern(np.array([FLIP_SHARE, 1 - FLIP_SHARE]))
    arrays = (state.side, state.rise, *graph, pattern, walk.thresholds)
    counts = (len(state.side), len(pattern), walk.rng[0], state.excess[0], state.limit, walk.cost)
    return timed(function, *arrays, *map(int, counts), ITERATIONS, *COOLING)


def run_usual(graph: Any, seed: int, iterations: int = ITERATIONS) -> Run:
    state = bisection.start(graph, seed)
    cost = bisection.cost(state)
    return timed(usual_numba.anneal, state, cost, iterations, COOLING, FLIP_SHARE, seed)


def measure(name: str, cpp: Any, rounds: int, targets: Targets) -> None:
    graph = PROBLEM.generate(0, {"vertices": GRAPHS[name]})
    for compile_first in (run_shared, run_usual):
        compile_first(graph, 0, 1)
    runs = [
        (run_shared(graph, seed), run_cpp(cpp, graph, seed), run_usual(graph, seed))
        for seed in range(rounds)
    ]
    costs, seconds = np.array(runs).T
    print(f"{name} graph: {GRAPHS[name]:,} vertices, {rounds} runs of {ITERATIONS:,} moves")
    for loop, cuts, spent in zip(("shared", "C++", "usual numba"), costs, seconds, strict=True):
        rate = ITERATIONS / np.median(spent) / 1e6
        print(f"  {loop:12} {rate:6.1f} million moves/s   mean cut {cuts.mean():.1f}")
    targets.equal(f"{name}: runs whose cut differs from C++'s", (costs[0] != costs[1]).sum(), 0)
    targets.at_least(f"{name}: speed over C++", np.median(seconds[1] / seconds[0]), 0.9, "x")
    targets.at_least(f"{name}: speed over usual numba", np.median(seconds[2] / seconds[0]), 3, "x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        cpp = build_cpp(Path(folder))
        for name in GRAPHS:
            measure(name, cpp, rounds, targets)
    targets.finish()


if __name__ == "__main__":
    main()
