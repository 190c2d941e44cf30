"""The optional `[TRACE]` lines on a solver's stderr."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

MARKER = "[TRACE]"
_COLUMNS = ("tries", "accepted", "gain", "seconds")
_MAX_STEPS, _MAX_MOVES, _MAX_LINE, _MAX_LINES = 200, 64, 1 << 14, 100_000


@dataclass
class _Step:
    progress: float
    cost: float | None = None
    moves: dict[str, list[float]] = field(default_factory=dict)


class TraceReader:
    """Lines whose progress falls in the same 200th of the run are added up."""

    def __init__(self) -> None:
        self._steps: dict[int, _Step] = {}
        self._columns: dict[str, int] = {}  # how many each move reports
        self._unfinished = b""
        self._lines = 0

    def feed(self, chunk: bytes) -> None:
        """Read the next piece of stderr, which may end in the middle of a line."""
        whole, _, rest = (self._unfinished + chunk).rpartition(b"\n")
        self._unfinished = rest[: _MAX_LINE + 1]
        if MARKER.encode() in whole and self._lines < _MAX_LINES:
            for line in whole.decode(errors="replace").splitlines():
                if line.startswith(MARKER) and len(line) <= _MAX_LINE:
                    self._lines += 1
                    if step := _parse(line):
                        self._add(step)

    def _add(self, new: _Step) -> None:
        step = self._steps.setdefault(round(new.progress * _MAX_STEPS), _Step(new.progress))
        step.progress = max(step.progress, new.progress)
        step.cost = step.cost if new.cost is None else new.cost
        for move, counts in new.moves.items():
            if move in self._columns or len(self._columns) < _MAX_MOVES:
                self._columns[move] = max(self._columns.get(move, 0), len(counts))
                totals = step.moves.setdefault(move, [0.0] * len(_COLUMNS))
                for column, count in enumerate(counts):
                    totals[column] += count

    def as_dict(self) -> dict[str, Any] | None:
        """Return the given columns, in the form of `solvers.annealing.trace.Trace.as_dict`."""
        self.feed(b"\n")
        steps = [self._steps[key] for key in sorted(self._steps)]
        if not steps:
            return None
        costs = []
        cost = next((step.cost for step in steps if step.cost is not None), None)
        if cost is not None:
            costs = [cost := cost if step.cost is None else step.cost for step in steps]
        moves = {
            move: {
                name: [step.moves[move][column] if move in step.moves else 0.0 for step in steps]
                for column, name in enumerate(_COLUMNS[:width])
            }
            for move, width in self._columns.items()
        }
        return {"progress": [step.progress for step in steps], "cost": costs, "moves": moves}


def _parse(line: str) -> _Step | None:
    try:
        pairs = (word.split("=") for word in line.removeprefix(MARKER).split())
        fields = {name: [float(number) for number in text.split(",")] for name, text in pairs}
        if not all(abs(number) < 1e300 for numbers in fields.values() for number in numbers):
            return None
        (progress,), (cost,) = fields.pop("progress"), fields.pop("cost", [math.nan])
    except (ValueError, KeyError):
        return None
    for move, counts in fields.items():
        if not (re.fullmatch(r"\w+", move) and len(counts) in (3, 4)):
            return None
        if not 0 <= counts[1] <= counts[0]:
            return None
    if not 0 <= progress <= 1.1:  # A solver with a time limit may end a little late.
        return None
    return _Step(min(progress, 1.0), None if math.isnan(cost) else cost, fields)


def without_trace(stderr: str) -> str:
    """Return `stderr` without its trace lines."""
    return re.sub(rf"(?m)^{re.escape(MARKER)}.*\n?", "", stderr) if MARKER in stderr else stderr
