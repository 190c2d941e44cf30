"""Intervals that hold however often a study is judged.

Each time that a job ends a validation is a *look*. Every look is a chance to be wrong, so the looks
of a study share its 5%: the first takes 4%, and look k takes 1% / (k (k - 1)), which sums to 1%.
This is alpha spending (Lan and DeMets, 1983), with Bonferroni's bound.
"""

from typing import NamedTuple

_FIRST_LOOK, _ALL_LATER_LOOKS = 0.04, 0.01


class Look(NamedTuple):
    """The number of cases that a look saw, and its place among the study's looks, from 1."""

    size: float
    number: int = 1


def error_rate(number: int) -> float:
    """Return the chance that the interval of this look may miss."""
    return _FIRST_LOOK if number == 1 else _ALL_LATER_LOOKS / (number * (number - 1))
