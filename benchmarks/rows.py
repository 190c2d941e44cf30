"""Results saved a row at a time, so that a long benchmark can be stopped and go on."""

import csv
from collections.abc import Sequence
from pathlib import Path


def read_rows(path: Path, columns: Sequence[str] = ()) -> list[dict[str, str]]:
    """Given `columns`, a missing file is begun with them."""
    if columns and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        add_row(path, columns)
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def add_row(path: Path, row: Sequence[object]) -> None:
    with path.open("a", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(row)
    print(*row, flush=True)
