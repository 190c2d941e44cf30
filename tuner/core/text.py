"""Small pieces of text for messages."""

from typing import Any


def counted(count: int, noun: str) -> str:
    """Return "1 run" or "2,000 runs"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def shown(value: Any) -> str:
    """Return a parameter's value, without the last digits of a float."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def changed_during_study(name: object) -> str:
    """Say that a study has stopped because something that its solver reads was edited."""
    return (
        f"{name} changed during the study, which has stopped to avoid mixing two versions. "
        "Undo the change to resume it, or run again to start a new one."
    )
