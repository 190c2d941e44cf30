"""The one annealing loop. It is compiled once for each problem, with the moves inlined."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.kernel.acceptance import draw_threshold
from solvers.kernel.intrinsics import borrowed, stack_word
from solvers.kernel.rng import Rng
from solvers.kernel.step import REJECTED, Step
from solvers.parameters.schedule import temperature as schedule

# Columns of the tally, which has a row for each move. GAIN is the net fall in cost.
TRIES, ACCEPTED, IMPROVED, WORSENED, GAIN = range(5)
TALLY_COLUMNS = ("tries", "accepted", "improved", "worsened", "gain")
_ALMOST_DONE = 1.0 - 1e-9
_temperature = jit(schedule)


def _switch(moves: Sequence[Callable[..., Any]], first: int = 0) -> Callable[..., Any]:
    """Return a function that tries a move by its number: a binary tree of inlined tests."""
    if len(moves) == 1:
        move = moves[0]

        def only(number: Any, state: Any, rng: Rng, step: Step) -> float:
            return float(move(state, rng, step))

        return numba.njit(inline="always")(only)

    half = len(moves) // 2
    split = first + half
    lower, upper = _switch(moves[:half], first), _switch(moves[half:], split)

    def either(number: Any, state: Any, rng: Rng, step: Step) -> float:
        if number < split:
            return lower(number, state, rng, step)
        return upper(number, state, rng, step)

    return numba.njit(inline="always")(either)


def build_loop(
    moves: Sequence[Callable[..., Any]], feasible: Callable[..., Any]
) -> Callable[..., Any]:
    """Build the annealing loop for some moves.

    Parameters
    ----------
    moves : sequence of jitted functions
        Each is ``move(state, rng, step) -> delta``.
    feasible : jitted function
        ``feasible(state) -> bool``. Only a feasible state can be the best.

    Returns
    -------
    jitted function
        `advance`. It changes its first three arguments in place. Its arrays are:

        - saved_rng: uint64, shape (1,)
        - tally: float64, shape (moves, 5), with the columns `TALLY_COLUMNS`
        - pattern: uint8, shape (a power of 2,); try i uses move ``pattern[i % len(pattern)]``
        - thresholds: float64, shape (41 * 256,), from `threshold_table`
    """
    try_move = _switch(moves)

    @jit(inline=False)
    def advance(
        owned_state: Any,
        saved_rng: Rng,
        tally: NDArray[np.float64],
        pattern: NDArray[np.uint8],
        thresholds: NDArray[np.float64],
        cooling: tuple[float, float, float],
        pace: tuple[float, float, int],
        first: int,
        stop: int,
        cost: float,
        best: float,
    ) -> tuple[float, float, int]:
        """Make tries `first` to `stop` of a run.

        `cooling` is (T0, paramA, paramB). `pace` is (origin, rate, block): progress is
        ``origin + rate * tries``, and the temperature is set once for each block of tries.
        Blocks are counted from try 0, so it does not matter where a run is cut into calls.
        Returns the cost, the best feasible cost, and the number of tries after which that best
        was reached, or -1 if `best` was not beaten.
        """
        state, counts, order, table = borrowed((owned_state, tally, pattern, thresholds))
        rng = numba.carray(stack_word(), 1)
        rng[0] = saved_rng[0]
        origin, rate, block = pace
        last_slot = np.uint64(len(order) - 1)
        best_at = -1
        for start in range(first - first % block, stop, block):
            progress = min(max(origin + rate * (start + 0.5 * block), 0.0), _ALMOST_DONE)
            temperature = _temperature(progress, *cooling)
            for index in range(max(start, first), min(start + block, stop)):
                number = order[np.uint64(index) & last_slot]
                step = Step(temperature * draw_threshold(table, rng), temperature, progress)
                delta = try_move(number, state, rng, step)
                if delta != REJECTED:
                    cost += delta
                    counts[number, ACCEPTED] += 1.0
                    counts[number, IMPROVED] += delta < 0.0
                    counts[number, WORSENED] += delta > 0.0
                    counts[number, GAIN] -= delta
                    if cost < best and feasible(state):
                        best = cost
                        best_at = index + 1
        saved_rng[0] = rng[0]
        _count_tries(counts, order, first, stop)
        return cost, best, best_at

    return advance


@jit(inline=False)
def _count_tries(
    tally: NDArray[np.float64], pattern: NDArray[np.uint8], first: int, stop: int
) -> None:
    """The pattern tells how often each move was tried, so the hot loop need not count."""
    laps, rest = divmod(stop - first, len(pattern))
    begin = first % len(pattern)
    tail, head = pattern[begin : begin + rest], pattern[: max(begin + rest - len(pattern), 0)]
    for move in range(len(tally)):
        whole = laps * _occurrences(pattern, move) if laps else 0
        tally[move, TRIES] += whole + _occurrences(tail, move) + _occurrences(head, move)


@jit(inline=False)
def _occurrences(slots: NDArray[np.uint8], move: int) -> int:
    count = 0
    for slot in range(len(slots)):
        count += slots[slot] == np.uint8(move)
    return count
