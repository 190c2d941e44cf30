"""Making a solver take the time that a study asks for.

The source tells its time limits, but not how often it restarts, nor always their unit. So the
solver is timed. The result is rounded to a simple multiple of a limit, which a resume finds too.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from tuner.objectives.source.reading import TimeLimit

_NEAR, _NOISE = 1.3, 0.01  # a ratio and some seconds, within which two times count as equal
_CLEAR_SECONDS, _CLEAR_SHARE = 0.15, 0.5  # A smaller difference between two runs may be noise.
_SNAP = 1.1  # Within this ratio, the simpler of two lengths is chosen.
_LARGEST_STEP, _LARGEST_GROWTH = 1000.0, 3e4
_LONGER_RUNS = 4
_UNITS = (1.0, 1e3, 1e-3, 1e6, 1e-6)
_RESTARTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500)


class NotTimedError(Exception):
    """A run failed, so its time tells nothing."""


def own_seconds(
    limits: Sequence[TimeLimit], wanted: float, timed: Callable[[float], float]
) -> float | None:
    """Find how long the solver takes as it stands, by runs of about the wanted length.

    Parameters
    ----------
    limits
        The source's time limits.
    wanted
        The study's run time, in seconds.
    timed
        It makes a run with every limit multiplied by a factor, and returns its seconds.
        They are infinite after a timeout.

    Returns
    -------
    float or None
        The seconds, without a fixed time at start. None if the limits do not control the time.
    """
    guess = max(limit.seconds for limit in limits)
    factor = wanted / guess
    seconds = timed(factor)
    if math.isinf(seconds):
        factor /= _LARGEST_STEP
        seconds = timed(factor)
    elif _is_near(seconds, wanted):
        return guess
    if math.isinf(seconds):
        return None
    seconds = min(seconds, timed(factor))  # The first run may have filled a cache.
    if _is_near(seconds, wanted) and _is_near(seconds, factor * guess):
        return guess
    for other, other_seconds in _other_runs(factor, seconds, wanted, timed):
        change = (other_seconds - seconds) * math.copysign(1, other - factor)
        if max(_CLEAR_SECONDS, _CLEAR_SHARE * min(seconds, other_seconds)) < change < math.inf:
            found = guess
            if other < factor or not _is_near(other_seconds, other * guess):
                found = _snapped(change / abs(other - factor), limits)
            # The program may round its limit down to whole seconds.
            return found if timed(wanted / found) > wanted / 2 else None
    return None


def _other_runs(
    factor: float, seconds: float, wanted: float, timed: Callable[[float], float]
) -> Iterator[tuple[float, float]]:
    """Yield factors and their times. Only a longer run shows a limit that a slow start uses up."""
    if seconds > max(wanted, 2 * _CLEAR_SECONDS):
        shorter = factor * min(wanted / seconds, 1 / 2)
        yield shorter, timed(shorter)
    aim = max(wanted, 3 * seconds, 3 * _CLEAR_SECONDS)
    growth = 1.0
    for number in range(_LONGER_RUNS):
        growth *= min(max(aim / seconds, 2), _LARGEST_STEP)
        if number:  # So far nothing has changed.
            growth = min(max(growth, aim / wanted), _LARGEST_GROWTH)
        seconds = timed(factor * growth)
        yield factor * growth, seconds
        if math.isinf(seconds):
            return


def _is_near(seconds: float, wanted: float, noise: float = _NOISE) -> bool:
    return wanted / _NEAR <= seconds <= wanted * _NEAR + noise


def _snapped(seconds: float, limits: Sequence[TimeLimit]) -> float:
    """Return the simplest length that the limits can give and that is near, or else the nearest."""
    each = sorted((limit.seconds for limit in limits), reverse=True)
    if _is_near(seconds, each[0], noise=0) and abs(seconds - each[0]) <= abs(seconds - sum(each)):
        return each[0]
    candidates = [
        base * unit * restarts
        for unit in _UNITS
        for restarts in _RESTARTS
        for base in (each[0], sum(each), *each[1:])
    ]

    def error(candidate: float) -> float:
        return max(abs(math.log(candidate / seconds)), math.log(_SNAP))

    return min(candidates, key=error)
