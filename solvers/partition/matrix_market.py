"""Matrix Market files, read as the graph of the entries that they store."""

import io
import re
from pathlib import Path

from solvers.common.errors import file_error
from solvers.partition.graph import Graph, check_header, from_pairs
from solvers.partition.rows import content_lines, parse_rows

BANNER = re.compile(r"^[ \t]*%%?MatrixMarket\b(.*)", re.IGNORECASE | re.MULTILINE)
_SIZES = "the sizes `rows columns entries`"
_ENTRY = re.compile(r"[0-9]+\s+[0-9]+(\s|$)")


def parse_matrix_market(path: Path, text: str) -> Graph:
    from scipy.io import mmread  # Slow to import, and not always needed.

    banner = BANNER.search(text)
    if banner is None:
        raise file_error(path, 1, "the banner `%%MatrixMarket matrix coordinate ...` is missing")
    banner_line = text.count("\n", 0, banner.start()) + 1
    kind = banner[1].lower().split()
    if kind[:2] != ["matrix", "coordinate"]:
        cause = f"only `matrix coordinate` files are graphs, not {' '.join(kind[:2])[:40]!r}"
        raise file_error(path, banner_line, cause)
    lines = [line for line in content_lines(text) if line[1]]
    if not lines:
        raise file_error(path, None, f"the file ends before {_SIZES}")
    (number, first), entries = lines[0], lines[1:]
    sizes = parse_rows(path, lines[:1], _SIZES).values.tolist()
    if len(sizes) != 3:
        raise file_error(path, number, f"expected {_SIZES}, found {first[:40]!r}")
    rows, columns, count = sizes
    if rows != columns:
        raise file_error(path, number, f"a graph needs a square matrix, not {rows} x {columns}")
    check_header(path, number, rows, count)
    if count != len(entries):
        cause = f"the header gives {count:,} entries, but the file has {len(entries):,}"
        raise file_error(path, number, cause)
    for number, entry in entries:
        if not _ENTRY.match(entry):  # SciPy would take a column of 2.5 for 2.
            raise file_error(path, number, f"expected a row and a column, found {entry[:40]!r}")

    tidy = [f"%%MatrixMarket {' '.join(kind)}", *(" ".join(line.split()) for _, line in lines), ""]
    try:
        matrix = mmread(io.BytesIO("\n".join(tidy).encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        place = re.match(r"Line (\d+): (.*)", str(error))
        if place is None:
            raise file_error(path, None, str(error)) from None
        origins = [banner_line, *(number for number, _ in lines)]
        raise file_error(path, origins[min(int(place[1]), len(origins)) - 1], place[2]) from None
    return from_pairs(rows, matrix.row, matrix.col)
