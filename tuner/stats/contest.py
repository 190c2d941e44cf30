"""What a contest pays for a run.

Contests add up scores, or ratios to the best score on each instance, and give a failed run nothing.
A run's *value* is its term in that sum, so a higher value is always better:

    scores                    relative       raw       a failed run
    at least 0, maximised     score / best   score     0
    above 0, minimised        best / score   -score    0; with raw, twice the instance's worst score
    others, in points         score, or -score         the instance's worst, less the range of all

Scores that are all negative count by their size, in the opposite direction.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.runs import Direction

Array = NDArray[np.float64]
PERCENT, SCORE = "percent", "score"


def unit_for(scores: Iterable[float], direction: Direction) -> str:
    """Return PERCENT if ratios of these scores have a meaning, and otherwise SCORE."""
    gains = [direction.sign * score for score in scores]
    lowest, highest = min(gains), max(gains)
    return PERCENT if highest < 0 or (lowest >= 0 and highest > 0) else SCORE


class Values(NamedTuple):
    """The values of paired runs.

    Attributes
    ----------
    values
        Shape (pairs, 2): the baseline's, and the challenger's.
    whole
        The difference in mean value that counts as a gain of 1 in the gain's unit.
    point
        The usual change in value when a score changes by 1.
    """

    values: Array
    whole: float
    point: float


def contest_values(
    scores: Array, instances: Sequence[Hashable], direction: Direction, objective: str, unit: str
) -> Values:
    """Return what a contest would pay for paired runs.

    Parameters
    ----------
    scores
        Shape (pairs, 2), with NaN for a failed run. At least one run must have a score.
    instances
        The instance of each pair.
    objective
        "relative" or "raw".
    unit
        From `unit_for`.
    """
    gains = direction.sign * scores
    numbers: dict[Hashable, int] = {}
    rows = np.array([numbers.setdefault(instance, len(numbers)) for instance in instances])
    best, worst = (_on_each_instance(extreme, gains, rows) for extreme in (np.fmax, np.fmin))
    is_cost = bool(np.nanmax(gains) < 0)
    if unit == SCORE:
        failure = worst - (np.nanmax(gains) - np.nanmin(gains) or 1.0)
        return Values(_or(gains, failure), 1.0, 1.0)
    if objective == "raw":
        values, point = _or(gains, 2 * worst if is_cost else np.zeros_like(worst)), 1.0
    else:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.nan_to_num(best / gains if is_cost else gains / best)
        point = float(np.mean(1 / np.abs(best[np.abs(best) > 0]))) if np.nanmax(abs(best)) else 1.0
    # A gain in percent is a share of the baseline's score. Where the values are inverses of costs,
    # 1 - (new cost / old cost) is a share of the challenger's value.
    old, new = np.abs(values.mean(axis=0)).tolist()
    whole = (new or old) if is_cost and objective != "raw" else (old or new)
    return Values(values, (whole or 1.0) / 100, point)


def _on_each_instance(extreme: np.ufunc, gains: Array, rows: NDArray[np.intp]) -> Array:
    """Return, for each pair, the extreme over its instance's runs. Shape (pairs, 1)."""
    found = np.full(rows.max() + 1, np.nan)
    extreme.at(found, rows, extreme.reduce(gains, axis=1))
    return found[rows, None]


def _or(gains: Array, failure: Array) -> Array:
    """On an instance where every run failed, all have the value 0."""
    return np.where(np.isnan(gains), np.nan_to_num(failure), gains)
