"""Counting the collapses that the search saw against a gain that a validation measured.

A collapse is a rare run that fails, or scores far below the others. A validation of 16 pairs
misses a collapse in 50 runs three times in four, but the search has usually met it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tuner.core.runs import Direction
from tuner.stats.contest import PERCENT
from tuner.stats.gain import Gain, Pair

_Z = 1.64  # one-sided, 95%


@dataclass(frozen=True)
class CollapseRisk:
    """The collapses among the search's runs near some parameters.

    Attributes
    ----------
    count, runs
        How many collapsed, of how many runs.
    share, points
        What one collapse loses on average: as a share of a run's value, and in points of score.
    """

    count: int
    runs: int
    share: float
    points: float


def with_collapses(
    gain: Gain,
    pairs: Sequence[Pair],
    direction: Direction,
    of_baseline: CollapseRisk | None,
    of_challenger: CollapseRisk | None,
) -> Gain:
    """Return the gain, with each arm charged for the collapses that the validation missed.

    With k collapses of size c in the search's n runs, and a share s of collapses in the arm's
    validation, the estimate moves by ``c * max(k / n - s, 0)``. The far end of the interval moves
    by the same with ``k + 1.64 sqrt(k)`` in place of k.
    """
    scores = [(pair.challenger, pair.baseline) for pair in pairs]
    likely, at_most = _missed_loss(of_challenger, scores, direction, gain.unit)
    gain = replace(gain, mean=gain.mean - likely, low=gain.low - at_most)
    likely, at_most = _missed_loss(of_baseline, [(b, a) for a, b in scores], direction, gain.unit)
    return replace(gain, mean=gain.mean + likely, high=gain.high + at_most)


def _missed_loss(
    risk: CollapseRisk | None,
    scores: Sequence[tuple[float | None, float | None]],
    direction: Direction,
    unit: str,
) -> tuple[float, float]:
    """`scores` holds the arm's own score and the other arm's, for each pair."""
    if risk is None:
        return 0.0, 0.0

    def collapsed(own: float | None, other: float | None) -> bool:
        if own is None or other is None:
            return own is None
        usual = risk.share * max(abs(own), abs(other)) if unit == PERCENT else risk.points
        return direction.sign * (other - own) > usual / 2

    seen = sum(collapsed(*pair) for pair in scores) / len(scores)
    size = 100 * risk.share if unit == PERCENT else risk.points
    likely, at_most = risk.count, risk.count + _Z * math.sqrt(risk.count)
    return size * max(likely / risk.runs - seen, 0), size * max(at_most / risk.runs - seen, 0)
