"""Small pieces of text for messages."""

from typing import Any

from tuner.core.parameters import nines


def counted(count: int, noun: str) -> str:
    """Return "1 run" or "2,000 runs"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shown(value: Any) -> str:
    """Return a parameter's value, without the last digits of a float."""
    return f"{value:.{max(10, nines(value) + 4)}g}" if isinstance(value, float) else str(value)


def range_text(low: float, high: float) -> str:
    """Return "2 to 15.1", with three digits; or more, if the ends are near each other or near 1."""

    def short(end: float) -> str:
        for digits in range(max(3, nines(end) + 2), 11):
            if abs((rounded := float(f"{end:.{digits}g}")) - end) <= (high - low) / 20:
                return f"{rounded:.{max(digits, 6)}g}"
        return shown(end)

    return f"{short(low)} to {short(high)}"


def changed_during_study(name: object) -> str:
    """Say that a study has stopped because something that its solver reads was edited."""
    return (
        f"{name} changed during the study, which has stopped to avoid mixing two versions. "
        "Undo the change to resume it, or run again to start a new one."
    )
