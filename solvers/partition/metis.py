"""The METIS graph format, which Chaco and KaHIP share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.common.errors import file_error
from solvers.partition.graph import MAX_WEIGHT, Graph, Integers, check_header, from_arcs
from solvers.partition.rows import Line, content_lines, parse_rows

_HEADER = "the header `vertices edges [fmt [ncon]]`"
_MAX_TOTAL_WEIGHT = 2**53  # Costs are floats, which are exact up to here.


class _Header(NamedTuple):
    line: int
    vertices: int
    edges: int
    has_sizes: bool  # A size is a volume of communication, which plays no part in a cut.
    has_vertex_weights: bool
    has_edge_weights: bool


def parse_metis(path: Path, text: str) -> Graph:
    lines = content_lines(text)
    first = next((index for index, (_, line) in enumerate(lines) if line), None)
    if first is None:
        raise file_error(path, None, f"the file is empty; expected {_HEADER}")
    header = _parse_header(path, lines[first])
    body = _vertex_lines(path, header, lines[first + 1 :])

    def refuse(bad: NDArray[Any], owners: Integers, cause: Callable[[int], str]) -> None:
        """Report the first bad item, on the line of the vertex that owns it."""
        if bad.any():
            item = int(bad.argmax())
            vertex = int(owners[item])
            raise file_error(path, body[vertex][0], f"vertex {vertex + 1} {cause(item)}")

    def check_weights(weights: Integers, owners: Integers, kind: str) -> None:
        bad = (weights < 0) | (weights > MAX_WEIGHT)
        refuse(bad, owners, lambda i: f"has {kind} of {weights[i]}, not 0 to {MAX_WEIGHT:,}")

    values, lengths = parse_rows(path, body)
    size, vertices = header.vertices, np.arange(header.vertices)
    lead, stride = header.has_sizes + header.has_vertex_weights, 1 + header.has_edge_weights
    refuse(lengths < lead, vertices, lambda _: "lacks the weight or size that fmt announces")
    degrees, unpaired = np.divmod(lengths - lead, stride)
    refuse(unpaired > 0, vertices, lambda _: "has a neighbour without an edge weight")
    starts = lengths.cumsum() - lengths
    arcs = values[np.arange(len(values)) - np.repeat(starts, lengths) >= lead]
    tails, heads = np.repeat(vertices, degrees), arcs[::stride] - 1
    arc_weights = arcs[1::2] if header.has_edge_weights else np.ones_like(heads)
    weights = values[starts + lead - 1] if header.has_vertex_weights else np.ones_like(vertices)

    check_weights(weights, vertices, "a weight")
    check_weights(arc_weights, tails, "an edge weight")
    if arc_weights.sum() > _MAX_TOTAL_WEIGHT:
        raise file_error(path, None, "the edge weights add up to more than the limit of 2^52")
    unknown = (heads < 0) | (heads >= size)
    refuse(unknown, tails, lambda i: f"lists {heads[i] + 1}, but vertices are 1 to {size}")
    refuse(heads == tails, tails, lambda _: "lists itself")

    order = np.argsort(tails * size + heads, kind="stable")
    heads, arc_weights = heads[order], arc_weights[order]
    keys, reverse = tails * size + heads, heads * size + tails
    refuse(np.diff(keys) == 0, tails, lambda i: f"lists {heads[i] + 1} twice")
    back = np.minimum(np.searchsorted(keys, reverse), len(keys) - 1)
    refuse(keys[back] != reverse, tails, lambda i: f"lists {heads[i] + 1}, which does not list it")
    differs = arc_weights[back] != arc_weights
    refuse(differs, tails, lambda i: f"and {heads[i] + 1} give their edge different weights")
    if len(heads) != 2 * header.edges:
        cause = f"the header gives {header.edges:,} edges, but the file has {len(heads) // 2:,}"
        raise file_error(path, header.line, cause)
    return from_arcs(tails, heads, arc_weights, weights)


def _parse_header(path: Path, line: Line) -> _Header:
    number = line[0]
    fields = parse_rows(path, [line], _HEADER).values.tolist()
    if not 2 <= len(fields) <= 4:
        raise file_error(path, number, f"expected {_HEADER}, found {line[1][:40]!r}")
    vertices, edges, fmt, constraints = [*fields, 0, 0][:4]
    check_header(path, number, vertices, edges)
    flags = f"{fmt:03}"
    if len(flags) > 3 or flags.strip("01"):
        raise file_error(path, number, f"fmt must be up to three digits, each 0 or 1, not {fmt}")
    if constraints not in (0, 1):
        cause = f"multi-constraint graphs are not supported: ncon is {constraints}, and must be 1"
        raise file_error(path, number, cause)
    return _Header(number, vertices, edges, *(flag == "1" for flag in flags))


def _vertex_lines(path: Path, header: _Header, lines: list[Line]) -> list[Line]:
    """A blank line is an isolated vertex, unless every vertex has a line without counting it."""
    filled = [line for line in lines if line[1]]
    if len(filled) >= header.vertices or header.has_vertex_weights or header.has_sizes:
        lines = filled
    if len(lines) < header.vertices:
        cause = f"the header gives {header.vertices:,} vertices, but the file ends before them all"
        raise file_error(path, header.line, cause)
    for number, line in lines[header.vertices :]:
        if line:
            cause = f"more than the header's {header.vertices:,} vertices"
            raise file_error(path, number, cause + ("" if lines is filled else " (blanks count)"))
    return lines[: header.vertices]
