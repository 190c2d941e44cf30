"""Intervals that hold however often a study is judged.

Each time that a job judges a validation is a *look*. Every look is a chance to be wrong, so the
looks of a study share its 5%: the first takes 4%, and look k takes 1% / (k (k - 1)), which sums to
1%. An *early* look, after which the job may go on, takes a part of what its number has left. This
is alpha spending (Lan and DeMets, 1983), with Bonferroni's bound.
"""

import math
from typing import NamedTuple

_FIRST_LOOK, _ALL_LATER_LOOKS = 0.04, 0.01
_EARLY_SHARE = 0.15


def error_rate(number: int) -> float:
    """Return the chance of error that the looks of this number share."""
    return _FIRST_LOOK if number == 1 else _ALL_LATER_LOOKS / (number * (number - 1))


class Look(NamedTuple):
    """One judgement of a validation.

    Attributes
    ----------
    size
        The number of cases that it saw.
    number
        One more than the study's looks before it that were not early.
    left
        The share of this number's chance of error that early looks have not used.
    early
        Whether the job could go on after it.
    """

    size: float = math.inf
    number: int = 1
    left: float = 1.0
    early: bool = False

    @property
    def error_rate(self) -> float:
        """The chance that its interval may miss."""
        return error_rate(self.number) * self.left * (_EARLY_SHARE if self.early else 1.0)

    def next(self, size: float = math.inf, early: bool = False) -> "Look":
        """Return the look that follows this one."""
        if self.early:
            return Look(size, self.number, self.left * (1 - _EARLY_SHARE), early)
        return Look(size, self.number + 1, 1.0, early)


BEFORE_ANY_LOOK = Look(0, 0)
