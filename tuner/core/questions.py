"""Asking the user what runs cannot tell."""

from collections.abc import Callable, Sequence

# It takes a question and its possible answers. It returns one of them, or None if nobody is there.
Ask = Callable[[str, Sequence[str]], str | None]


def nobody_to_ask(question: str, answers: Sequence[str]) -> None:
    return None
