"""The race's results: in a folder, one JSONL file for each tuner and one line for each repeat.

A line holds its bed's fingerprint, so results from a bed that has since changed are left out.
A repeat that is given more budgets later gets another line.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from benchmarks.race.bed import Bed
from tuner.core.runs import Params

RESULTS = Path(__file__).with_name("results")
# Results on studies name other people's code, so they stay outside the checkout.
STUDY_RESULTS = user_data_path("anneal-tuner") / "race"
Record = dict[str, Any]


class Records:
    def __init__(self, folder: Path = RESULTS) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def _lines(self, name: str) -> list[str]:
        return self.path(name).read_text().splitlines(True) if self.path(name).exists() else []

    def _read(self, name: str, bed: Bed) -> list[Record]:
        return [r for r in map(json.loads, self._lines(name)) if r["bed"] == bed.name]

    def of(self, name: str, bed: Bed) -> list[Record]:
        return [r for r in self._read(name, bed) if r["fingerprint"] == bed.fingerprint]

    def answers(self, name: str, bed: Bed) -> dict[tuple[int, int], Record]:
        """Return a tuner's latest answer for each repeat and budget."""
        return {(r["repeat"], a["budget"]): a for r in self.of(name, bed) for a in r["answers"]}

    def refused(self, name: str, bed: Bed) -> set[int]:
        """Return the budgets that a tuner found too small."""
        return {budget for record in self.of(name, bed) for budget in record.get("refused", ())}

    def discard(self, name: str, bed: Bed) -> None:
        if self._read(name, bed):
            kept = [line for line in self._lines(name) if json.loads(line)["bed"] != bed.name]
            self.path(name).write_text("".join(kept))

    def stale(self, name: str, bed: Bed) -> int:
        return len(self._read(name, bed)) - len(self.of(name, bed))

    def add(self, name: str, bed: Bed, **fields: Any) -> None:
        """Append in a single write, so that several processes can share a file."""
        record = {"bed": bed.name, "fingerprint": bed.fingerprint, **fields}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.path(name).open("ab", buffering=0) as file:
            file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")


def recommendations(answers: Iterable[Record]) -> Iterator[Record]:
    """Yield all that was judged: each answer, and the candidate of one that has it."""
    for answer in answers:
        yield answer
        if "candidate" in answer:
            yield answer["candidate"]


def key_of(params: Params) -> str:
    return json.dumps(params, sort_keys=True)
