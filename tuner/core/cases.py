"""Which instances and seeds the search sees, and which are kept fresh for the check."""

import math
from collections.abc import Sequence

import numpy as np

from tuner.core.runs import Case

# How a solver treats its seed. A solver on its own clock varies either way: that is UNCLEAR.
OBEYED, IGNORED, UNCLEAR = "obeyed", "ignored", "unclear"
# The fewest instances of which half are kept out of the search. When a new seed is surely a new
# run, a few instances serve better whole.
ENOUGH_TO_HOLD_OUT = {OBEYED: 10, UNCLEAR: 6, IGNORED: 4}
_SEEDS = 1 << 31  # Seeds fit a C int.
_PAIRS_PER_ROUND = 1 << 20


class Cases:
    def __init__(self, instances: Sequence[str], seed: int, seeding: str = IGNORED) -> None:
        rng = np.random.default_rng([seed, 1])
        order = [instances[index] for index in rng.permutation(len(instances))]
        split = math.ceil(len(order) / 2) if len(order) >= ENOUGH_TO_HOLD_OUT[seeding] else None
        self.searched = order[:split]
        self.held_out = order[split:] if split else []
        self._offset = int(rng.integers(_SEEDS))
        # If the seed is ignored, a second run on an instance only repeats the first.
        self.max_pairs = len(self.held_out) if seeding == IGNORED else _PAIRS_PER_ROUND

    def _seed(self, number: int) -> int:
        """An odd multiplier makes this one to one: different numbers never share a seed."""
        return (number * 0x2545F491 + self._offset) % _SEEDS

    def search(self, block: int) -> Case:
        return Case(self.searched[block % len(self.searched)], self._seed(2 * block))

    def reseeded(self, case: Case) -> Case:
        return case._replace(seed=self._seed(-2))

    def check(self, round_number: int, pair: int) -> Case:
        instances = self.held_out or self.searched
        number = round_number * _PAIRS_PER_ROUND + pair
        return Case(instances[pair % len(instances)], self._seed(2 * number + 1))
