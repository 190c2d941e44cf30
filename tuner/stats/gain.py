"""The paired gain of one configuration over another, with its interval."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, stdtrit

from tuner.core.runs import Direction
from tuner.stats.contest import PERCENT, Array, contest_values, unit_for

_INSTANCES_DIFFER = 0.9  # the level of the F test


class Pair(NamedTuple):
    """Two scores on one instance and seed; None for a failed run.

    Pairs of one `cluster` are not independent. Without an `instance`, each cluster is one.
    """

    cluster: Hashable
    baseline: float | None
    challenger: float | None
    instance: Hashable = None


@dataclass(frozen=True)
class Gain:
    """How much better the challenger is than the baseline. It is negative if it is worse.

    Attributes
    ----------
    mean, low, high
        The estimate, and its interval.
    unit
        "percent" of the baseline's score, or "score" where ratios of scores have no meaning.
    spread
        The standard deviation of one independent observation, in the same unit.
    observations
        The number of independent observations.
    variances
        Of one pair's difference: from its seed, and from its instance. The second is 0 unless
        several pairs on each instance show it.
    """

    mean: float
    low: float
    high: float
    unit: str
    spread: float
    observations: int
    variances: tuple[float, float] = (0.0, 0.0)

    @property
    def error(self) -> float:
        """The standard error of `mean`."""
        return self.spread / math.sqrt(self.observations)

    @property
    def has_interval(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def is_likely(self, level: float) -> bool:
        """Return whether a one-sided Student test at `level` finds the gain to be above zero."""
        return bool(self.mean > stdtrit(self.observations - 1, level) * self.error)

    def text(self, value: float) -> str:
        """Return a number in this gain's unit, with its sign."""
        return f"{value:+.3g}{'%' if self.unit == PERCENT else ''}"

    def __str__(self) -> str:
        return (
            f"{self.text(self.mean)} (95% interval {self.text(self.low)} to {self.text(self.high)})"
        )


def paired_gain(
    pairs: Sequence[Pair],
    direction: Direction,
    objective: str,
    level: float = 0.95,
    unit: str | None = None,
) -> Gain:
    """Estimate the gain in what a contest pays (`tuner.stats.contest`), failed runs included.

    The estimate is the mean, over the n clusters, of each cluster's mean difference in value. Its
    interval is Student's, ``mean +- t s / sqrt(n)``, widened as `_reach` says.

    Parameters
    ----------
    pairs
        At least one run must have a score.
    objective
        "relative" or "raw".
    level
        Of the two-sided interval.
    unit
        By default, the one that fits these scores.

    Returns
    -------
    Gain
        With one cluster, the interval is infinite.
    """
    scores = np.array([(pair.baseline, pair.challenger) for pair in pairs], dtype=float)
    known = scores[np.isfinite(scores)]
    unit = unit or unit_for(known.tolist(), direction)
    instances = [pair.cluster if pair.instance is None else pair.instance for pair in pairs]
    values, whole, point = contest_values(scores, instances, direction, objective, unit)

    clusters = defaultdict(list)
    for pair, (old, new) in zip(pairs, values.tolist(), strict=True):
        clusters[pair.cluster].append((new - old) / whole)
    means = np.array([sum(differences) / len(differences) for differences in clusters.values()])
    mean, count = float(means.mean()) + 0.0, len(means)
    spread = below = above = math.inf
    if count > 1:
        spread = float(means.std(ddof=1))
        if mean and not (known % 1).any():
            # A few whole-number differences can all agree by chance. Rounding alone gives this.
            spread = max(spread, point / whole / math.sqrt(6 * len(pairs) / count))
        below, above = _reach(means, spread, level)
    variances = _variances(list(clusters.values()), spread)
    return Gain(mean, mean - below, mean + above, unit, spread, count, variances)


def _variances(clusters: list[list[float]], spread: float) -> tuple[float, float]:
    """Split the variance of the clusters' means, as a one-way analysis of variance does."""
    size = len(clusters) / sum(1 / len(own) for own in clusters)
    repeats = sum(map(len, clusters)) - len(clusters)
    if repeats and len(clusters) > 1:
        within = sum(float(np.var(own)) * len(own) for own in clusters if len(own) > 1) / repeats
        if spread**2 > fdtri(len(clusters) - 1, repeats, _INSTANCES_DIFFER) * within / size:
            return within, spread**2 - within / size
    return spread**2 * size, 0.0


def _reach(values: Array, spread: float, level: float) -> tuple[float, float]:
    """Return how far the interval of the mean reaches below it and above it.

    Student's interval is too short on the side of a long tail. That side is moved out by the first
    Cornish-Fisher term of the t statistic, skewness * (2 t^2 + 1) / (6 sqrt n); the other stays.
    """
    count = len(values)
    t = float(stdtrit(count - 1, (1 + level) / 2))
    skewness = float(np.mean(((values - values.mean()) / spread) ** 3)) if spread else 0.0
    shift = skewness * (2 * t**2 + 1) / (6 * math.sqrt(count))
    error = spread / math.sqrt(count)
    return (t + max(-shift, 0)) * error, (t + max(shift, 0)) * error
