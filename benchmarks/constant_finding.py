"""How many of the labelled constants of real solvers are found, and how quickly.

    python -m benchmarks.constant_finding SOURCES LABELS

SOURCES  A folder of source files. They are only parsed.
LABELS   A CSV with the columns file, line, value and kind, where `file` starts from SOURCES.

The files alternate between the two halves, in the order of their first rows. A label counts if a
constant on its line has its value and its role.
"""

import csv
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import tuner
from benchmarks.common import Targets

ROLES = {
    "start_temperature": "T0",
    "end_temperature": "T1",
    "cooling_rate": "rate",
    "time_limit": "time_limit",
    "move_probability": "mix",
}
HALVES = ("development", "confirmation")
LONG_FILE_LINES = 2000


def seconds_for_a_long_file(longest: Path) -> float:
    """Time a source that is repeated until it has at least 2,000 lines."""
    text = longest.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, longest.name).write_bytes(text * -(-LONG_FILE_LINES // text.count(b"\n")))
        began = time.perf_counter()
        tuner.list_constants(folder, source=longest.name)
        return time.perf_counter() - began


def main(sources: Path, labels: Path) -> None:
    by_file = defaultdict(list)
    with labels.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            by_file[row["file"]].append((int(row["line"]), float(row["value"]), ROLES[row["kind"]]))
    labelled, found = Counter[tuple[str, bool]](), Counter[tuple[str, bool]]()
    limits_tuned = unlabelled_tuned = 0
    for number, (name, own) in enumerate(by_file.items()):
        rows = tuner.list_constants(sources, source=name).rows
        roles = {(row.line, row.value, row.role) for row in rows}
        tuned = {(row.line, row.value) for row in rows if row.tuned}
        for label in own:
            group = HALVES[number % 2], label[2] == "mix"
            labelled[group] += 1
            found[group] += label in roles
            limits_tuned += label[2] == "time_limit" and label[:2] in tuned
            if label not in roles:
                print(f"missed: {name}:{label[0]} {label[1]:g} {label[2]}")
        unlabelled_tuned += len(tuned - {label[:2] for label in own})
    print(f"Tuned by default, but not labelled: {unlabelled_tuned}")

    targets = Targets()
    for (half, is_mix), count in sorted(labelled.items()):
        what = "move probabilities" if is_mix else "temperatures, time limits"
        share = 100 * found[half, is_mix] / count
        targets.at_least(f"{half}: {count} {what}", share, 70 if is_mix else 90, "%")
    targets.at_most("time limits that are tuned", limits_tuned, 0)
    slowest = max(seconds_for_a_long_file(sources / name) for name in by_file)
    targets.at_most("slowest file, repeated to 2,000 lines", slowest, 1, " s")
    targets.finish()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
