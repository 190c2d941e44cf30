"""`init --list`: a source's constants as a table."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from solvers.parameters.settings import MIX
from tuner.core.sources import Literal
from tuner.objectives.source.declaring import usual_mix, usual_parameters
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.reading import Reading


class ListedConstant(NamedTuple):
    """One literal. Those that must change together have the same name."""

    name: str
    line: int
    value: float
    role: str
    tuned: bool
    file: str
    text: str


@dataclass(frozen=True)
class ConstantList:
    """The constants of a source, in the order of its files and lines."""

    rows: list[ListedConstant]

    @classmethod
    def of(cls, reading: Reading) -> "ConstantList":
        tuned = {each.name for each in usual_parameters(reading)}
        tuned |= {MIX + move for move in usual_mix(reading)}
        rows = [
            _row(each.name, literal, each.role.value, each.name in tuned)
            for each in reading.constants
            for literal in (each.literal, *each.twins)
        ]
        order = list(reading.files)
        return cls(sorted(rows, key=lambda row: (order.index(row.file), row.line)))

    def summary(self) -> str:
        """Return the CSV that the command prints. It has a column `file` if there are several."""
        columns = 5 + (len({row.file for row in self.rows}) > 1)
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(ListedConstant._fields[:columns])
        for row in self.rows:
            file = row.file if row.file[0].isalnum() or row.file[0] == "." else f"./{row.file}"
            cells = (row.name, row.line, _number(row), row.role, int(row.tuned), file)
            writer.writerow(cells[:columns])
        return text.getvalue().rstrip("\n")


def _row(name: str, literal: Literal, role: str, tuned: bool) -> ListedConstant:
    value = value_of(literal.text) or 0
    return ListedConstant(name, literal.line, value, role, tuned, literal.file, literal.text)


def _number(row: ListedConstant) -> str:
    """A literal is shown as it is written, unless only its own language could read that."""
    with suppress(ValueError):
        if "_" not in row.text and float(row.text) == row.value:
            return row.text
    return repr(row.value + 0)
