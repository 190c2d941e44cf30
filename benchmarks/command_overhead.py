"""What the harness adds to a run of a command, search time aside.

The same small solver is started bare, by `subprocess.run`, and through a worker and the store.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import Targets
from tuner.api.running import running
from tuner.config.target import load_study
from tuner.core.parameters import defaults_of
from tuner.core.runs import Case
from tuner.execution.runner import Job, Runner

RUNS, ROUNDS = 100, 7
STUDY = """
instances = ["in.txt"]
runs = 1000000
jobs = 1
[command]
run = "cat"
{score}
direction = "maximize"
[params]
T0 = {{ default = 1 }}
"""


def clocks() -> np.ndarray:
    """Return wall time, and the CPU time of this process and its workers without the solver's."""
    workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return np.array([time.perf_counter(), time.process_time() + workers])


def milliseconds_each(work: Callable[[], None]) -> np.ndarray:
    started = clocks()
    work()
    return 1000 * (clocks() - started) / RUNS


def overhead(home: Path, with_scorer: bool) -> np.ndarray:
    (home / "in.txt").write_text("1 2 3 4\n" * 1000 + "Score = 5\n")
    (home / "study.toml").write_text(STUDY.format(score='score = "tail -1 {output}"' * with_scorer))
    study = load_study(home / "study.toml", (), {"out": home / "report"})

    def bare() -> None:
        for _ in range(RUNS):
            with (home / "in.txt").open() as stdin, (home / "out.txt").open("w") as stdout:
                subprocess.run(["cat"], stdin=stdin, stdout=stdout, check=True)
            if with_scorer:
                subprocess.run(["tail", "-1", home / "out.txt"], capture_output=True, check=True)

    rounds = []

    def work(runner: Runner) -> None:
        def harnessed() -> None:
            key = f"search/{runner.store.run_count}"
            trial = runner.store.trial(key, "search", defaults_of(study.parameters))
            jobs = ([Job(trial, slot, Case("in.txt", slot))] for slot in range(RUNS))
            runner.run_groups(jobs, runner.limit)
            if [run.outcome.score for run in trial.ordered_runs()] != [5] * RUNS:
                raise SystemExit("some runs failed")

        harnessed()  # The worker starts.
        rounds.extend(milliseconds_each(harnessed) - milliseconds_each(bare) for _ in range(ROUNDS))

    with running(study, work):
        return np.median(rounds, axis=0)


if __name__ == "__main__":
    targets = Targets()
    for name, with_scorer in (("a solver alone", False), ("a solver and a scorer", True)):
        with tempfile.TemporaryDirectory() as folder:
            wall, cpu = overhead(Path(folder), with_scorer)
        targets.at_most(f"wall time added to {name}", wall, 5, unit=" ms")
        targets.at_most(f"CPU time added to {name}", cpu, 5, unit=" ms")
    targets.finish()
