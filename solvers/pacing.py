"""Cutting a run into stretches, so that Python can watch the clock and answer Ctrl-C."""

import math

from solvers.settings import Budget

BINS = 32  # The trace has this many equal steps of progress.
_LONGEST_STRETCH = 0.02  # seconds
_LARGEST_BLOCK = 1024
_FIRST_TRIES = 16
_MAX_GROWTH = 8  # The speed seen on a few tries is trusted only so far.


class Pacer:
    """Plans each stretch from the speed of the last.

    With a budget in iterations, blocks and bins depend on the budget alone. So the result is the
    same wherever the clock makes the stretches end.
    """

    def __init__(self, budget: Budget) -> None:
        self._iterations = budget.iterations or 0
        self._seconds = budget.seconds or 0.0
        self.tries = 0
        self.elapsed = 0.0
        self._speed = 0.0
        self._cap = _FIRST_TRIES

    @property
    def progress(self) -> float:
        return self.tries / self._iterations if self._iterations else self.elapsed / self._seconds

    def plan(self, bin_number: int) -> tuple[tuple[float, float, int], int, int] | None:
        """Return (pace, first, stop) for the next stretch of a bin, or None when the bin is over."""
        goal = (bin_number + 1) / BINS
        affordable = max(1, min(self._cap, int(self._speed * _LONGEST_STRETCH) or _FIRST_TRIES))
        if self._iterations:
            block = min(max(self._iterations // 1024, 1), _LARGEST_BLOCK)
            end = min(math.ceil(self._iterations * goal / block) * block, self._iterations)
            stop = min(self.tries + max(affordable // block, 1) * block, end)
            pace = (0.0, 1 / self._iterations, block)
            return (pace, self.tries, stop) if self.tries < end else None
        remaining = (goal - self.progress) * self._seconds
        if remaining < 0.1 * self._seconds / BINS:  # A sliver is left to the next bin.
            return None
        count = max(1, min(affordable, int(self._speed * remaining) or affordable))
        rate = 1 / (self._speed * self._seconds) if self._speed else 0.0
        block = min(max(count // 16, 1), _LARGEST_BLOCK)
        return (self.progress - rate * self.tries, rate, block), self.tries, self.tries + count

    def record(self, tries: int, elapsed: float) -> None:
        """Note the run's totals after a stretch."""
        self._cap = (tries - self.tries) * _MAX_GROWTH
        if elapsed > self.elapsed:  # A coarse clock may not have moved.
            self._speed = (tries - self.tries) / (elapsed - self.elapsed)
        self.tries, self.elapsed = tries, elapsed
