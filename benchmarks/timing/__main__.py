"""Every command and its Python call, cold and warm, on the usual input and on ten times that.

    python -m benchmarks.timing [WORD...]    # only the jobs with one of these words in their label

A solver run takes about a millisecond, and `solve` makes one move, so the times are all overhead.

first use   the command, with an empty cache of machine code
command     the command again
first call  the Python call in a new process, with its imports
again       the same call once more in that process
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median

from benchmarks.common import ROOT, Targets
from benchmarks.timing.inputs import Job, jobs, write_inputs

_CALLER = "import sys; from benchmarks.timing.__main__ import call; call(sys.argv[1])"


def timed(job: Job, folder: Path, work: Callable[[], object]) -> float:
    if job.fresh and (old := folder / job.fresh).exists():
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def call(described: str) -> None:
    job = Job(*json.loads(described))
    package, name = job.function.split(".")

    def work() -> None:
        getattr(import_module(package), name)(*job.arguments, **job.options)

    print(json.dumps([timed(job, Path(), work) for _ in range(2)]))


def python(folder: Path, *words: str, **variables: str) -> str:
    # An installed package has its bytecode.
    usual = {name: value for name, value in os.environ.items() if "DONTWRITEBYTECODE" not in name}
    variables = {**usual, "PYTHONPATH": str(ROOT), **variables}
    line = [sys.executable, *words]
    done = subprocess.run(line, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def measure(job: Job, folder: Path, cache: Path) -> list[float]:
    """Return the seconds of the command, of the first call, and of the call again."""
    variables = {"ANNEAL_TUNER_CACHE": str(cache)}
    calls = python(folder, "-c", _CALLER, json.dumps(job), **variables)
    return [command(job, folder, cache), *json.loads(calls.splitlines()[-1])]


def command(job: Job, folder: Path, cache: Path) -> float:
    words = ["-m", "tuner", *job.words()]
    return timed(job, folder, lambda: python(folder, *words, ANNEAL_TUNER_CACHE=str(cache)))


def main() -> None:
    targets, rows = Targets(), {}
    with tempfile.TemporaryDirectory() as scratch:
        small, large = folders = [Path(scratch, name) for name in ("usual", "tenfold")]
        for folder, factor in zip(folders, (1, 10), strict=True):
            folder.mkdir()
            write_inputs(folder, factor)
        print("| | First use | Command | First call | Again | x10: command | First call | Again |")
        print("|---|" + "---:|" * 7)
        for number, (job, tenfold) in enumerate(zip(jobs(1), jobs(10), strict=True)):
            if any(word in job.label for word in sys.argv[1:] or [""]):
                cache = Path(scratch, f"cache{number}")
                first = command(job, small, cache)
                row = [first, *measure(job, small, cache), *measure(tenfold, large, cache)]
                rows[job.label] = row
                print(f"| {job.label} | {' | '.join(f'{s:.2f}' for s in row)} |", flush=True)
        helping = Job("", "--help", [], {})
        targets.at_most(
            "--help", median(command(helping, small, small) for _ in range(5)), 0.3, " s"
        )
    for label, row in rows.items():
        if label.startswith("solve"):
            targets.at_most(f"{label}, warm", row[1], 2, " s")
    growth, label = max((row[4] / row[1], label) for label, row in rows.items())
    targets.at_most(f"most growth at ten times the input: {label}", growth, 10, "x")
    targets.finish()


if __name__ == "__main__":
    main()
