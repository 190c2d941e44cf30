"""SPSA from the start, in one run that is read at every budget.

Each range becomes a coordinate from 0 to 1. A whole number is rounded at random, and in the same
way in both runs of a pair. A choice has a coordinate for each value, and takes the highest.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from benchmarks.race.bed import Bed, Kind
from benchmarks.race.peers.spsa import Gains, Vector, averaged_spsa
from tuner.core.runs import Params

FAR_GAINS, NEAR_GAINS = Gains(step=0.08, probe=0.2), Gains(step=0.02, probe=0.2)


def _coordinates(p: Any) -> list[float]:
    """Return those of the default. Among choices it has a small lead."""
    if p.choices:
        return [0.5 + 0.05 * (choice == p.default) for choice in p.choices]
    scale = math.log if p.log else float
    return [(scale(p.default) - scale(p.low)) / (scale(p.high) - scale(p.low))]


def _value(p: Any, coordinates: Vector, rounding: float) -> Any:
    if p.choices:
        return p.choices[coordinates.argmax()]
    share = float(coordinates[0])
    value = p.low * (p.high / p.low) ** share if p.log else p.low + share * (p.high - p.low)
    return math.floor(value + rounding) if p.kind == "int" else value


def spsa(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    rng, pairs = np.random.default_rng(seed), max(budgets) // 2
    cases, roundings = bed.tuning_cases(pairs, rng), rng.random((pairs, len(bed.ranges)))
    start = [_coordinates(p) for p in bed.ranges]
    ends = np.cumsum([len(part) for part in start])[:-1]

    def point(x: Vector, rounding: Vector) -> Params:
        parts = zip(bed.ranges, np.split(x, ends), rounding, strict=True)
        return {p.name: _value(p, coordinates, up) for p, coordinates, up in parts}

    def loss(x: Vector, pair: int) -> float:
        return bed.loss(point(x, roundings[pair]), cases[pair])

    gains = FAR_GAINS if bed.kind is Kind.FAR else NEAR_GAINS
    path = list(islice(averaged_spsa(loss, np.concatenate(start), gains, rng, 0, 1), pairs))
    for budget in budgets:
        yield budget, bed.params(point(path[budget // 2 - 1], np.full(len(start), 0.5)))
