"""From saved recommendations to shares of the possible gain, with intervals.

A recommendation's gain is by how much it beats the start on the judging cases. The possible gain is
the mean gain of the top few recommendations by anybody, all judged again on further cases, so that
the luck which put them on top does not count. A share can therefore pass 100%. The possible gain is
at least two standard errors of one judged cost, so that a bed with nothing to win cannot swamp an
average with its noise.

Intervals are Student's, over repeats, with Welch's degrees of freedom for an average over beds or
a difference. They leave out the noise in a bed's start and possible gain, which all tuners share.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, median, variance
from typing import NamedTuple

from scipy import stats

from benchmarks.race.bed import Bed
from benchmarks.race.records import Records, key_of, recommendations
from benchmarks.race.tuners import OURS, TUNERS
from tuner.core.runs import Params

TOP = 5
CANDIDATE = "candidate"
_LEAST_GAIN = 2  # standard errors of one judged cost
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
    """One bed's results.

    Attributes
    ----------
    possible
        The possible gain, in percent of the score; NaN without any results.
    error
        The usual standard error of one judged cost, in the same unit; 0 if it was not recorded.
    shares
        Each entry's share of the possible gain, for each repeat. `CANDIDATE` counts as a tuner.
    verdicts
        Ours at each budget, counted.
    refused
        The entries whose budget was too small for the tuner.
    """

    def __init__(self, bed: Bed, records: Records, confirms: bool) -> None:
        self._records, self._bed = records, bed
        self.name, self.kind, self.confirms = bed.name, bed.kind, confirms
        answers = [(name, a) for name in TUNERS for a in records.answers(name, bed).values()]
        judged = sorted(recommendations(a for _, a in answers), key=lambda found: found["cost"])
        top = [*{key_of(found["params"]): found["params"] for found in judged}.values()][:TOP]
        self.error = median([found["error"] for found in judged if found.get("error")] or [0.0])
        self.possible = math.nan
        if top:
            self.possible = max(-fmean(map(self._further, top)), _LEAST_GAIN * self.error)
        self.refused = {(name, budget) for name in TUNERS for budget in records.refused(name, bed)}
        self.shares: dict[Entry, list[float]] = defaultdict(list)
        self.verdicts: dict[int, Counter[str]] = defaultdict(Counter)
        for name, answer in answers:
            self.shares[name, answer["budget"]].append(self._share(answer["cost"]))
            if name == OURS:
                share = self._share(answer["candidate"]["cost"])
                self.shares[CANDIDATE, answer["budget"]].append(share)
                self.verdicts[answer["budget"]][answer["verdict"]] += 1

    def _share(self, cost: float) -> float:
        return 100 * (0 - cost) / (abs(self.possible) or 1.0)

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
