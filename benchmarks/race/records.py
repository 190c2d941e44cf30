"""The race's results: in a folder, one JSONL file for each tuner and one line for each repeat.

A line holds its bed's fingerprint, so results from a bed that has since changed are left out.
"""

import json
from pathlib import Path
from typing import Any

from benchmarks.race.bed import Bed
from tuner.core.runs import Params

RESULTS = Path(__file__).with_name("results")
Record = dict[str, Any]


class Records:
    def __init__(self, folder: Path = RESULTS) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def _read(self, name: str, bed: Bed) -> list[Record]:
        lines = self.path(name).read_text().splitlines() if self.path(name).exists() else []
        return [record for record in map(json.loads, lines) if record["bed"] == bed.name]

    def of(self, name: str, bed: Bed) -> list[Record]:
        return [r for r in self._read(name, bed) if r["fingerprint"] == bed.fingerprint]

    def stale(self, name: str, bed: Bed) -> int:
        return len(self._read(name, bed)) - len(self.of(name, bed))

    def add(self, name: str, bed: Bed, **fields: Any) -> None:
        """Append in a single write, so that several processes can share a file."""
        record = {"bed": bed.name, "fingerprint": bed.fingerprint, **fields}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.path(name).open("ab", buffering=0) as file:
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")


def key_of(params: Params) -> str:
    return json.dumps(params, sort_keys=True)
