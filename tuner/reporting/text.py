"""Small pieces of text that several sections share."""

import re
from collections.abc import Sequence
from pathlib import Path


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the lines of an indented table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def without_home(text: str) -> str:
    """Write the user's home folder as ~, outside any opening quote so that a shell expands it."""
    home = re.escape(str(Path("~").expanduser()).rstrip("/"))
    if not home:
        return text
    text = re.sub(rf"(?<!\S)'{home}/", "~/'", text)
    return re.sub(rf"(?<![\w/.-]){home}(?![\w.-])", "~", text)
