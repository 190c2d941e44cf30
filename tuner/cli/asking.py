"""Questions on the terminal."""

import sys
from collections.abc import Sequence

from typer import Abort, prompt


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: str, answers: Sequence[str]) -> str | None:
    """Return the answer that the user types the start of, or None without a terminal."""
    while has_terminal():
        try:
            typed = prompt(f"{question} ({', '.join(answers)})").strip().lower().replace("+", "p")
        except Abort:  # Ctrl-C or Ctrl-D
            raise KeyboardInterrupt from None
        matches = [answer for answer in answers if answer.startswith(typed)]
        if len(matches) == 1:
            return matches[0]
    return None
