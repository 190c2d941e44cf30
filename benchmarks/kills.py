"""`kill -9` at random moments, each time followed by the same command: python -m benchmarks.kills

`--kills 18` is the short form: one kill in each stage of each job.
"""

import argparse
import json
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.common import Targets
from benchmarks.faults.project import JOBS, KINDS, Project

STAGES = START, RUNS, REPORTS = "start-up", "runs", "reports"
ORDER = (START, RUNS, REPORTS, RUNS, RUNS, START, RUNS, REPORTS, RUNS)  # of one study's kills
WORKERS = 2
PATIENCE = 5.0  # seconds for a killed job's processes to go


class Unbroken(NamedTuple):
    runs: list[tuple]
    answer: object
    seconds: dict[str, float]  # that start-up and the reports take


@dataclass
class Tally:
    kills: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    resumes: dict[str, list[tuple[float, float]]] = field(default_factory=dict)  # wall, CPU
    repeats: list[int] = field(default_factory=list)
    studies: int = 0

    def count(self, fault: str, found: object) -> None:
        self.faults[fault] += bool(found)
        if found:
            print(f"{fault}: {found}", flush=True)


def wait_for_runs(project: Project, process: psutil.Popen, count: int) -> None:
    while project.run_count() < count and process.poll() is None:
        time.sleep(0.01)


def cpu_seconds(process: psutil.Popen) -> float:
    total = 0.0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
    return total


def answer(project: Project) -> object:
    """Return what a user takes from the folder, but for what depends on the clock."""
    rows = len((project.out / "runs.csv").read_text().splitlines())
    whole = (project.out / "report.html").read_text().rstrip().endswith("</html>")
    files = sorted(path.name for path in project.out.iterdir())
    if "best.json" not in files:
        return rows, whole, files
    best = json.loads((project.out / "best.json").read_text())
    return rows, whole, files, [best.get(key) for key in ("params", "candidate", "verdict", "gain")]


def unbroken(project: Project, job: str) -> Unbroken:
    started, process = time.monotonic(), project.start(job)
    wait_for_runs(project, process, 1)
    first = last = time.monotonic()
    while process.poll() is None:
        count = project.run_count()
        wait_for_runs(project, process, count + 1)
        last = time.monotonic() if project.run_count() > count else last
    if process.returncode:
        raise SystemExit(project.errors.read_text())
    seconds = {START: first - started, REPORTS: time.monotonic() - last}
    return Unbroken(project.runs(), answer(project), seconds)


def calls(project: Project) -> int:
    log = project.home / "calls.log"
    return len(log.read_text().splitlines()) if log.exists() else 0


def broken(
    project: Project, kind: str, job: str, stages: list[str], usual: Unbroken, tally: Tally
) -> None:
    """Kill one study once in each of `stages`, and then let it end."""
    rng, total = random.Random(tally.studies), len(usual.runs)
    stops = iter(sorted(rng.sample(range(1, total - 4), stages.count(RUNS))))
    stages = rng.sample(stages, len(stages))
    shutil.rmtree(project.out)
    for attempt, stage in enumerate([*sorted(stages, key=lambda name: name == REPORTS), None]):
        before, stored, called = project.journal(), project.run_count(), calls(project)
        started, process = time.monotonic(), project.start(job)
        if stage != START and stored < total:
            wait_for_runs(project, process, stored + 1)
            if attempt:
                taken = time.monotonic() - started, cpu_seconds(process)
                tally.resumes.setdefault(kind, []).append(taken)
        if stage == START:
            time.sleep(rng.uniform(0, usual.seconds[START]))
        elif stage == RUNS:
            wait_for_runs(project, process, next(stops))
            time.sleep(rng.uniform(0, 0.02))
        elif stage == REPORTS:
            wait_for_runs(project, process, total)
            lead = usual.seconds[START] / 2 if stored == total else 0.0
            time.sleep(lead + rng.uniform(0, usual.seconds[REPORTS]))
        if stage and process.poll() is None:
            process.kill()
        if (code := process.wait()) < 0:
            tally.kills[stage] += 1
        tally.count("jobs that failed", code > 0 and project.errors.read_text())
        tally.count("kills that left a process", project.survivors(PATIENCE))
        tally.count("kills that left a temporary file", list(project.temp.iterdir()))
        said = project.errors.read_text()
        tally.count("tracebacks and warnings", ("Traceback" in said or "Warning" in said) and said)
        tally.count("starts that lost a stored run", not project.journal().startswith(before))
        if kind == "command":
            tally.repeats.append(calls(project) - called - (project.run_count() - stored))
    runs = project.runs()
    tally.count("studies with a run counted twice", len(runs) - len({run[:2] for run in runs}))
    tally.count("studies unlike an unbroken one", (runs, answer(project)) != usual[:2] and job)
    tally.studies += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    wanted, tally = parser.parse_args().kills, Tally()
    beds = list(product(JOBS, KINDS))
    each = min(-(-wanted // len(beds)), len(ORDER))
    with tempfile.TemporaryDirectory() as scratch:
        projects = {kind: Project(Path(scratch, kind), kind) for kind in KINDS}
        projects["problem"].start("tune", "--jobs 1 --runs 1 --out compiled").wait()
        usual: dict[tuple[str, str], Unbroken] = {}
        for job, kind in cycle(beds):
            if (left := wanted - tally.kills.total()) <= 0:
                break
            if (job, kind) not in usual:
                shutil.rmtree(projects[kind].out, ignore_errors=True)
                usual[job, kind] = unbroken(projects[kind], job)
            stages = list(ORDER[: min(each, left)])
            broken(projects[kind], kind, job, stages, usual[job, kind], tally)
            print(f"{job}, {kind}: {tally.kills.total()} kills so far", flush=True)

    print(f"{tally.studies} studies; kills:", ", ".join(f"{tally.kills[s]} in {s}" for s in STAGES))
    targets = Targets()
    for fault, count in tally.faults.items():
        targets.equal(fault, count, 0)
    targets.at_most("most runs that one kill made us repeat", max(tally.repeats), 2 * WORKERS)
    for kind, resumes in tally.resumes.items():
        wall, cpu = zip(*resumes, strict=True)
        print(
            f"{kind}, {len(resumes)} resumes, to the first new run: median "
            f"{statistics.median(wall):.2f} s; CPU time of all processes: median "
            f"{statistics.median(cpu):.2f} s, most {max(cpu):.2f} s"
        )
        targets.at_most(f"slowest resume of a {kind}", max(wall), 5, " s")
    targets.finish()


if __name__ == "__main__":
    main()
