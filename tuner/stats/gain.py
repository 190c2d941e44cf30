"""The paired gain of one configuration over another, with its interval."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tuner.core.runs import Direction

PERCENT, SCORE = "percent", "score"


class Pair(NamedTuple):
    """Two scores on one instance and seed. Pairs of one cluster are not independent."""

    cluster: object
    baseline: float
    challenger: float


@dataclass(frozen=True)
class Gain:
    """Positive when the challenger is better."""

    mean: float
    low: float
    high: float
    unit: str  # PERCENT of the baseline's score, or SCORE where scores reach zero or change sign
    spread: float  # the standard deviation of one independent observation, in the same unit
    observations: int

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def is_likely(self, level: float) -> bool:
        """Whether a one-sided Student test at `level` finds the gain to be above zero."""
        bar = stdtrit(self.observations - 1, level) * self.spread / math.sqrt(self.observations)
        return bool(self.mean > bar)

    def text(self, value: float) -> str:
        return f"{value:+.3g}{'%' if self.unit == PERCENT else ''}"

    def __str__(self) -> str:
        return (
            f"{self.text(self.mean)} (95% interval {self.text(self.low)} to {self.text(self.high)})"
        )


def unit_for(scores: Sequence[float]) -> str:
    return PERCENT if min(scores) > 0 or max(scores) < 0 else SCORE


def _reach(values: NDArray[np.float64], spread: float, level: float) -> tuple[float, float]:
    """Return how far the interval of the mean reaches below it and above it.

    Student's interval falls short on the side of a long tail. That side is moved out by the first
    Cornish-Fisher term of the t statistic, skewness * (2 t^2 + 1) / (6 sqrt n); the other stays.
    """
    count = len(values)
    t = stdtrit(count - 1, (1 + level) / 2)
    skewness = float(np.mean(((values - values.mean()) / spread) ** 3)) if spread else 0.0
    shift = skewness * (2 * t**2 + 1) / (6 * math.sqrt(count))
    error = spread / math.sqrt(count)
    return (t + max(-shift, 0)) * error, (t + max(shift, 0)) * error


def paired_gain(
    pairs: Sequence[Pair],
    direction: Direction,
    objective: str,
    level: float = 0.95,
    unit: str | None = None,
) -> Gain:
    """Return the interval of the clusters' mean differences; infinite for one cluster.

    With the "relative" objective, the differences are of logarithms. A plain ratio would not do:
    noise alone makes its mean exceed 1. With "raw", the mean difference is given as a percentage of
    the baseline's mean score.
    """
    baseline, challenger = np.array([pair[1:] for pair in pairs], dtype=float).T
    unit = unit or unit_for([*baseline, *challenger])
    better = direction.sign
    logarithmic = unit == PERCENT and objective == "relative"
    if logarithmic:
        better *= np.sign(baseline[0])  # Negative scores rise as their size falls.
        differences = better * (np.log(abs(challenger)) - np.log(abs(baseline)))
        point = float(np.mean(1 / abs(baseline)))  # one point of score, as a difference
    else:
        point = 1 / abs(baseline.mean()) if unit == PERCENT else 1.0
        differences = better * (challenger - baseline) * point

    clusters = defaultdict(list)
    for pair, difference in zip(pairs, differences, strict=True):
        clusters[pair.cluster].append(difference)
    means = np.array([np.mean(values) for values in clusters.values()])
    mean, count = float(means.mean()), len(means)
    spread = below = above = math.inf
    if count > 1:
        spread = float(means.std(ddof=1))
        if mean and not (baseline % 1).any() and not (challenger % 1).any():
            # A few whole-number differences can all agree by chance. Rounding alone gives this.
            spread = max(spread, point / math.sqrt(6 * len(pairs) / count))
        below, above = _reach(means, spread, level)

    factor = 100.0 if unit == PERCENT else 1.0
    ends = np.array([mean, mean - below, mean + above])
    if logarithmic and count > 1:
        ends = better * np.expm1(np.clip(better * ends, -700, 700))
    centre, low, high = (factor * ends + 0.0).tolist()
    return Gain(centre, low, high, unit, factor * spread, count)
