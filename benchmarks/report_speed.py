"""The time to build a study's files from its journal, and the weight of its page.

A short real study supplies traces, a search box and a drawing. Runs scored by a formula then take
its journal to 20,000: each search run has a configuration of its own, and one in fifty fails.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import tuner
from benchmarks.common import SIMPLE, Targets
from tuner.core.runs import OK, Case, Outcome, Run
from tuner.jobs.tune.answer import TuneResult
from tuner.stages.validate import CANDIDATE, DEFAULTS
from tuner.storage.folder import PAGE, read_store

RUNS, CHECK_PAIRS, INSTANCES = 20_000, 2_000, 1_000


def grow(folder: Path) -> None:
    rng = np.random.default_rng(0)

    def run(block: int, excess: float) -> Run:
        score = 1e5 * (1 + block % INSTANCES / 100) * (1 + excess + 0.003 * rng.normal())
        return Run(Case(f"in/{block % INSTANCES:04}.txt", block), Outcome(OK, score, 0.05))

    with closing(read_store(folder)) as store:
        result = TuneResult(store, folder)
        box, check = result.model.search_space, result.check
        assert check is not None
        sides = ((DEFAULTS, result.defaults, 0.01), (CANDIDATE, check.candidate, 0.0))
        for side, params, excess in sides:
            trial, done = check.open_trial(side, params), len(check.runs(side))
            for slot in range(done, CHECK_PAIRS):
                store.add_run(trial, slot, run(RUNS + slot, excess))
        check.finish()
        for number, row in enumerate(box.snap(rng.random((RUNS - store.run_count, len(box))))):
            params = result.space.decode(box.from_unit(row))
            trial = store.trial(f"search/grown/{number}", "search", params)
            made = run(number // 10, 0.05 * float(np.mean((row - 0.5) ** 2)))
            if number % 50 == 49:
                said = {"reason": f"assertion {number % 997}", "stderr": "a line\n" * 300}
                made = Run(made.case, Outcome("crash", replay=f"./a.out {number}", **said))
            store.add_run(trial, 0, made)
            store.finish(trial)
        assert store.run_count == RUNS


def timed_report(folder: Path) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    runs = tuner.report(folder).store.run_count
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{runs:,} runs: {wall:.2f} s of wall time, {cpu:.2f} s of CPU time")
    return wall


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tuner.tune("tsp", set=SIMPLE["tsp"], iterations=50_000, runs=200, jobs=1, out=folder)
        targets.at_most("report on 200 runs", timed_report(folder), 1, unit=" s")
        grow(folder)
        targets.at_most(f"report on {RUNS:,} runs", timed_report(folder), 5, unit=" s")
        targets.at_most("its page", (folder / PAGE).stat().st_size / 1e6, 8, unit=" MB")
    targets.finish()


if __name__ == "__main__":
    main()
