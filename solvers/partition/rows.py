"""Lines of whole numbers, as in graph and partition files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from solvers.common.errors import file_error
from solvers.partition.graph import Integers

Line = tuple[int, str]  # its number in the file, and its text
_SEPARATORS = str.maketrans(",;", "  ")


class Rows(NamedTuple):
    values: Integers  # of all lines, in order
    lengths: Integers  # how many values each line has


def content_lines(text: str) -> list[Line]:
    """Return every line that is not a comment. Blank lines are kept, as they can be vertices."""
    lines = enumerate(map(str.strip, text.translate(_SEPARATORS).split("\n")), 1)
    return [(number, line) for number, line in lines if not line.startswith(("%", "#"))]


def parse_rows(path: Path, lines: list[Line], expected: str = "a whole number") -> Rows:
    values: list[int] = []
    lengths = []
    for number, line in lines:
        words = line.partition("%")[0].split()
        lengths.append(len(words))
        for word in words:
            # The length keeps every value within 64 bits.
            if len(word) > 18 or not word.removeprefix("-").isdecimal():
                raise file_error(path, number, f"expected {expected}, found {word[:40]!r}")
        values.extend(map(int, words))
    return Rows(np.array(values, np.int64), np.array(lengths, np.int64))
