"""One annealing run: a problem, an instance, parameters and a budget in; the best solution out."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.annealing.first_temperature import starting_temperature
from solvers.annealing.pacing import BINS, Pacer
from solvers.annealing.stopwatch import stopwatch
from solvers.annealing.trace import Trace
from solvers.kernel.loop import ACCEPTED, TRIES
from solvers.kernel.mix import fade_factors, worn_out
from solvers.kernel.walk import Stretch, Walk
from solvers.parameters.schedule import temperature
from solvers.parameters.settings import Budget, Settings, checked_count
from solvers.problems.problem import Problem

OnProgress = Callable[[float, float], None]
_LEAST_SHARE = 0.04  # of a time budget, left for annealing however long setting up took
_PROFILED_SHARE = 0.05  # of a bin's tries of each move, repeated alone under the clock
# A burst must outlast the cost of starting it, in seconds or in tries, to show the move's own pace.
_SHORTEST_BURST, _ENOUGH_TRIES = 2e-5, 512
# Wall time would charge a move for other processes, but Windows counts CPU time only in 16 ms.
_burst_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


@dataclass(frozen=True)
class Result:
    cost: float  # of `solution`, recounted in full; infinite if no feasible state was seen
    solution: Any
    iterations: int
    seconds: float  # CPU time spent annealing
    setup_seconds: float  # CPU time spent before that, compiling aside
    seed: int
    T0: float  # as given or picked, in units of the problem's `scale`
    trace: Trace
    interrupted: bool  # Ctrl-C ended the run early
    drift: float  # the recounted cost less the sum of the deltas: 0 unless a move is wrong

    def __str__(self) -> str:
        moves = f"{self.iterations:,} moves in {self.seconds:.3g} s"
        return f"cost {self.cost:.12g} after {self.setup_seconds:.2g} s of setting up and {moves}"


def anneal(
    problem: Problem,
    instance: Any,
    params: Mapping[str, Any] | None = None,
    *,
    iterations: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    start: Any = None,
    spent: float = 0.0,
    profile: bool = False,
    on_progress: OnProgress | None = None,
) -> Result:
    """Anneal an instance from `problem.read` or `problem.generate`.

    `params` overrides the problem's defaults and options. `start` is a solution to begin at.
    `seconds` covers building the start state, picking T0, and what the caller has `spent`, but not
    compiling. `profile` also times each move, outside the budget and without changing the result.
    `on_progress(progress, best cost)` is called at least every few hundredths of a second.
    """
    whole = Budget(iterations, seconds)
    budget = _what_is_left(whole, spent)
    checked_count("seed", seed, low=0, high=(1 << 64) - 1)
    params = params or {}
    settings = problem.settings(params, budget)
    with stopwatch() as setup:
        if start is None:
            state = problem.start(instance, seed, params, budget)
        else:
            state = problem.start_from(instance, start, params, budget)
        scale = problem.scale(instance, params)
        T0 = settings.T0
        if T0 is None:
            T0 = starting_temperature(problem, state, settings.mix, seconds) / scale
    cooling = (T0 * scale, settings.paramA, settings.paramB)
    walk = Walk(problem, state, seed, settings.rule)
    spent += setup.seconds
    pacer = Pacer(_what_is_left(whole, spent))

    tallies = np.zeros((BINS, *walk.new_tally().shape))
    move_seconds = np.zeros(tallies.shape[:2]) if profile else None
    cost, best = np.full(BINS, math.nan), np.full(BINS, math.nan)
    pattern, drawn_at = walk.pattern(_weights(settings, tallies, 0)), 0
    varying_mix = settings.fade > 0 or settings.mix != settings.end_mix
    interrupted = False
    started = time.thread_time()
    try:
        for number, tally in enumerate(tallies):
            if (varying_mix and number) or worn_out(pattern, pacer.tries - drawn_at):
                pattern, drawn_at = walk.pattern(_weights(settings, tallies, number)), pacer.tries
            while plan := pacer.plan(number):
                stretch = Stretch(pattern, walk.thresholds, cooling, *plan)
                walk.advance(stretch, tally)
                pacer.record(stretch.stop, time.thread_time() - started, walk.copy_seconds)
                if on_progress:
                    paused = time.thread_time()
                    on_progress(min(pacer.progress, 1.0), walk.best)
                    started += time.thread_time() - paused
            cost[number], best[number] = walk.cost, walk.best
            if move_seconds is not None:
                paused = time.thread_time()
                move_seconds[number] = _time_moves(walk, tally, cooling, (number + 0.5) / BINS)
                started += time.thread_time() - paused
    except KeyboardInterrupt:
        interrupted = True

    walk.rewind_to_best()
    found = math.isfinite(walk.best)
    progress = np.arange(1, BINS + 1) / BINS
    return Result(
        cost=walk.cost if found else math.inf,
        solution=problem.solution(state) if found else None,
        iterations=pacer.tries,
        seconds=pacer.elapsed,
        setup_seconds=spent,
        seed=seed,
        T0=T0,
        trace=Trace(tuple(problem.moves), progress, cost, best, tallies, move_seconds),
        interrupted=interrupted,
        drift=walk.cost - walk.best if found else 0.0,
    )


def _what_is_left(budget: Budget, spent: float) -> Budget:
    if budget.seconds is None:
        return budget
    return Budget(None, max(budget.seconds - spent, budget.seconds * _LEAST_SHARE))


def _weights(settings: Settings, tallies: NDArray[np.float64], number: int) -> NDArray[np.float64]:
    start, end = np.array(settings.mix), np.array(settings.end_mix)
    weights = start + (end - start) * (number + 0.5) / BINS
    if settings.fade and number:
        recent = tallies[number - 1]
        weights *= fade_factors(recent[:, TRIES], recent[:, ACCEPTED], settings.fade)
    return weights


def _time_moves(
    walk: Walk, tally: NDArray[np.float64], cooling: tuple[float, float, float], progress: float
) -> list[float]:
    """Estimate the seconds that each move took in a bin, from a short burst of it alone."""
    before = walk.snapshot()
    heat = temperature(progress, *cooling)

    def burst(move: int, tries: int) -> float:
        stretch = walk.steady(np.full(1, move, np.uint8), heat, tries, progress)
        started = _burst_clock()
        walk.wander(stretch)
        seconds = _burst_clock() - started
        before.restore()
        return seconds

    overhead = min(burst(0, 0), burst(0, 0))

    def seconds_of(move: int, tries: float) -> float:
        sample = math.ceil(tries * _PROFILED_SHARE)
        seconds = burst(move, sample) - overhead
        while seconds < _SHORTEST_BURST and sample < _ENOUGH_TRIES:
            sample *= 8
            seconds = burst(move, sample) - overhead
        return max(seconds, 0.0) * tries / sample

    return [seconds_of(move, tries) if tries else 0.0 for move, tries in enumerate(tally[:, TRIES])]
