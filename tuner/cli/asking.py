"""Questions on the terminal."""

import sys
from collections.abc import Sequence

from typer import prompt


def ask(question: str, answers: Sequence[str]) -> str | None:
    """Return the answer that the user types the start of, or None without a terminal."""
    while sys.stdin.isatty() and sys.stdout.isatty():
        typed = prompt(f"{question} ({', '.join(answers)})").strip().lower().replace("+", "p")
        matches = [answer for answer in answers if answer.startswith(typed)]
        if len(matches) == 1:
            return matches[0]
    return None
