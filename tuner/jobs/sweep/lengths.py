"""The run lengths of a sweep."""

from collections.abc import Sequence

from solvers.common.errors import InputError
from tuner.config.options import Options
from tuner.config.study_file import validated
from tuner.core.runs import LengthUnit, RunLength

MAX_LENGTHS = 12
_USUAL_STEPS = (1 / 16, 1 / 4, 1, 4)


def lengths_around(length: RunLength) -> list[RunLength]:
    """Return the usual lengths: far apart to show the trend, and mostly short to save time."""
    amounts = [length.amount * step for step in _USUAL_STEPS]
    if length.unit is LengthUnit.MOVES:
        return checked_lengths(length.unit, [max(round(moves), 1) for moves in amounts])
    return checked_lengths(length.unit, [float(f"{seconds:.12g}") for seconds in amounts])


def checked_lengths(unit: LengthUnit, amounts: Sequence[float]) -> list[RunLength]:
    """Return the distinct lengths in order. Raises InputError if they cannot make a sweep."""
    option = f"--{unit.replace('_', '-')}"
    for amount in amounts:
        validated(Options, {unit.value: amount}, lambda key: option)
    distinct = sorted(set(amounts))
    if not 2 <= len(distinct) <= MAX_LENGTHS:
        cause = f"a sweep takes 2 to {MAX_LENGTHS} different lengths, not {len(distinct)}"
        raise InputError(f"{option}: {cause}")
    validated(Options, {unit.value: 2 * distinct[-1]}, lambda key: f"{option}, doubled")
    return [RunLength(unit, amount) for amount in distinct]
