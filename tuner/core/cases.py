"""Which instances and seeds the search sees, and which are kept for the validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from tuner.core.runs import Case


class Seeding(StrEnum):
    """How a solver treats its seed."""

    OBEYED = "obeyed"
    IGNORED = "ignored"
    UNCLEAR = "unclear"  # Its answers vary even on one seed, as when it stops by its own clock.


# With at least this many instances, half are kept out of the search. When each new seed is
# certainly a new run, a few instances are better used all together.
ENOUGH_TO_HOLD_OUT = {Seeding.OBEYED: 10, Seeding.UNCLEAR: 6, Seeding.IGNORED: 4}
_SEEDS = 1 << 31  # Seeds fit a C int.
_CASES_PER_ROUND = 1 << 20


@dataclass(frozen=True)
class Cases:
    """A study's instances, split in two, and its seeds.

    Attributes
    ----------
    searched, held_out
        The instances that the search sees, and those that only the validation sees.
    seeding
        How the solver treats its seed.
    first_seed
        All seeds are derived from it. The search and the validation never share one.
    """

    searched: list[str]
    held_out: list[str]
    seeding: Seeding
    first_seed: int

    @classmethod
    def split(cls, instances: Sequence[str], seed: int, seeding: Seeding) -> "Cases":
        """Shuffle the instances by the study's seed, and hold out half if there are enough."""
        rng = np.random.default_rng([seed, 1])
        order = [instances[index] for index in rng.permutation(len(instances))]
        searched = len(order)
        if len(order) >= ENOUGH_TO_HOLD_OUT[seeding]:
            searched = math.ceil(len(order) / 2)
        return cls(order[:searched], order[searched:], seeding, int(rng.integers(_SEEDS)))

    @property
    def most_validation_cases(self) -> int:
        """If the seed is ignored, a second run on an instance only repeats the first."""
        return len(self.held_out) if self.seeding is Seeding.IGNORED else _CASES_PER_ROUND

    def searching(self, instances: Sequence[str]) -> "Cases":
        """Return these cases, with other instances for the search."""
        return replace(self, searched=list(instances))

    def for_search(self, block: int) -> Case:
        return Case(self.searched[block % len(self.searched)], self._seed(2 * block))

    def for_validation(self, round_number: int, slot: int) -> Case:
        instances = self.held_out or self.searched
        number = round_number * _CASES_PER_ROUND + slot
        return Case(instances[slot % len(instances)], self._seed(2 * number + 1))

    def reseeded(self, case: Case) -> Case:
        """Return the same instance with a seed that no other run has."""
        return case._replace(seed=self._seed(-2))

    def _seed(self, number: int) -> int:
        """The multiplier is odd, so different numbers never share a seed."""
        return (number * 0x2545F491 + self.first_seed) % _SEEDS
