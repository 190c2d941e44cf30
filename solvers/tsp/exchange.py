"""An exchange of edges, written as a list of ends as by Lin and Kernighan (1973).

Ends 0 and 1 are the cities of an edge to remove, and so are 2 and 3, and so on. Edges are added
from end 1 to 2, from 3 to 4, and so on, but every `span` ends the last is joined back to the first.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit

MOST_ENDS = 8
SHIFT, SIGN = range(2)  # They take a position p to SHIFT + SIGN * p.


class Exchange(NamedTuple):
    """Arrays of shape (MOST_ENDS,), except `scratch_pieces`, which is (MOST_ENDS // 2 + 1, 2)."""

    scratch_ends: NDArray[np.uint32]
    scratch_positions: NDArray[np.int64]  # of the ends along the tour
    scratch_slots: NDArray[np.int64]  # the rank of each end along the tour
    scratch_by_slot: NDArray[np.int64]  # the end of each rank
    scratch_cuts: NDArray[np.int64]  # the position before each removed edge, ascending
    scratch_pieces: NDArray[np.int64]  # the SHIFT and SIGN that move each piece between cuts


def new_exchange() -> Exchange:
    positions, slots, by_slot, cuts = np.zeros((4, MOST_ENDS), np.int64)
    pieces = np.zeros((MOST_ENDS // 2 + 1, 2), np.int64)
    return Exchange(np.zeros(MOST_ENDS, np.uint32), positions, slots, by_slot, cuts, pieces)


@jit
def partner(end: Any, span: Any) -> Any:
    """Return the end that an added edge joins to this one. There are at most two spans."""
    first = span if end >= span else 0
    other = end + 1 if end & 1 else end - 1
    other = first if other == first + span else other
    return np.uint64(first + span - 1 if other < first else other)


@jit
def removes(cities: NDArray[np.uint32], ends: int, a: Any, b: Any) -> bool:
    """Say whether the first `ends` of an exchange's cities remove the edge between a and b."""
    found = False
    for end in range(ends):
        found |= (cities[end] == a) & (cities[np.uint64(end ^ 1)] == b)
    return found


@jit
def _cut(positions: NDArray[np.int64], edge: int) -> Any:
    """Return the position after which an edge lies. The last one is followed by 0."""
    a, b = positions[np.uint64(2 * edge)], positions[np.uint64(2 * edge + 1)]
    return min(a, b) if abs(a - b) == 1 else max(a, b)


@jit
def forms_tour(exchange: Exchange, ends: int, span: int) -> bool:
    """Say from the ends' positions whether the result is one ring, and note where its pieces go."""
    positions, cuts = exchange.scratch_positions, exchange.scratch_cuts
    slots, by_slot, pieces = (
        exchange.scratch_slots,
        exchange.scratch_by_slot,
        exchange.scratch_pieces,
    )
    edges = ends >> 1
    for edge in range(edges):
        cut, rank = _cut(positions, edge), 0
        for other in range(edges):
            rank += _cut(positions, other) < cut
        cuts[np.uint64(rank)] = cut
        before = 2 * edge + (positions[2 * edge] != cut)
        slots[np.uint64(before)], slots[np.uint64(before ^ 1)] = 2 * rank, 2 * rank + 1
        by_slot[np.uint64(2 * rank)], by_slot[np.uint64(2 * rank + 1)] = before, before ^ 1
    # Piece i lies between cuts i - 1 and i. The first and the last are one, which stays put.
    pieces[0, SHIFT], pieces[0, SIGN], pieces[edges, SHIFT], pieces[edges, SIGN] = 0, 1, 0, 1
    slot, filled = 0, cuts[0]
    for _ in range(edges - 1):
        slot = slots[partner(by_slot[np.uint64(slot)], span)]
        if slot == ends - 1:
            return False
        piece, forwards = np.uint64((slot + 1) >> 1), slot & 1
        low, high = cuts[piece - np.uint64(1)], cuts[piece]
        pieces[piece, SHIFT] = filled - low if forwards else filled + high + 1
        pieces[piece, SIGN] = 2 * forwards - 1
        slot, filled = slot + 2 * forwards - 1, filled + high - low
    return True
