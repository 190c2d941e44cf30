"""From saved recommendations to shares of the possible gain, with intervals.

A recommendation's gain is the start's cost less its own, both on the judging cases. The possible
gain is the start's cost less the mean cost of the top few recommendations by anybody, all judged
again on further cases, so that the luck which put them on top does not count. A share can
therefore pass 100%.

Intervals are Student's, over repeats, with Welch's degrees of freedom for an average over beds or
a difference. They leave out the noise in a bed's start and possible gain, which all tuners share.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy import stats

from benchmarks.race.bed import Bed
from benchmarks.race.records import Records, key_of
from benchmarks.race.run import TUNERS
from tuner.core.runs import Params

TOP = 5
_FURTHER = "further"
Entry = tuple[str, int]  # tuner, budget


class Estimate(NamedTuple):
    mean: float
    margin: float  # half the 95% interval; NaN with a single repeat

    def __str__(self) -> str:
        return f"{self.mean:.0f}" + f" ± {self.margin:.0f}" * math.isfinite(self.margin)


def weighted_sum(terms: Sequence[tuple[float, Sequence[float]]]) -> Estimate:
    """Estimate a weighted sum of the means of independent samples."""
    mean = sum(weight * fmean(sample) for weight, sample in terms)
    if any(len(sample) < 2 for _, sample in terms):
        return Estimate(mean, math.nan)
    parts = [(w**2 * variance(sample) / len(sample), len(sample) - 1) for w, sample in terms]
    total = sum(part for part, _ in parts)
    if not total:
        return Estimate(mean, 0.0)
    freedom = total**2 / sum(part**2 / degrees for part, degrees in parts)
    return Estimate(mean, stats.t.ppf(0.975, freedom) * math.sqrt(total))


class Standing:
    """One bed's `possible` gain, in percent of the score, and each entry's `shares` of it."""

    def __init__(self, records: Records, bed: Bed) -> None:
        self._records, self._bed = records, bed
        answers = [
            (tuner, answer)
            for tuner in TUNERS
            for record in {r["repeat"]: r for r in records.of(tuner, bed)}.values()
            for answer in record["answers"]
        ]
        ranked = sorted((answer for _, answer in answers), key=lambda answer: answer["cost"])
        top = [*{key_of(answer["params"]): answer["params"] for answer in ranked}.values()][:TOP]
        self.possible = self._further(bed.start) - fmean(map(self._further, top))
        start = bed.judge(bed.start, bed.judging)
        self.shares: dict[Entry, list[float]] = defaultdict(list)
        for tuner, answer in answers:
            share = 100 * (start - answer["cost"]) / self.possible
            self.shares[tuner, answer["budget"]].append(share)

    def _further(self, params: Params) -> float:
        for record in self._records.of(_FURTHER, self._bed):
            if record["params"] == params:
                return float(record["cost"])
        cost = self._bed.judge(params, self._bed.further)
        self._records.add(_FURTHER, self._bed, cost=cost, params=params)
        return cost


def average(beds: Sequence[Standing], entry: Entry, less: Entry | None = None) -> Estimate | None:
    """Return an entry's mean share, or its lead over another; None unless every bed has both."""
    signs = {entry: 1} | ({less: -1} if less else {})
    terms = [(sign / len(beds), bed.shares[e]) for bed in beds for e, sign in signs.items()]
    return weighted_sum(terms) if terms and all(sample for _, sample in terms) else None
