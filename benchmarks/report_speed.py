"""The time to build a study's files from its journal, and the weight of its page.

A short real study supplies traces, a search space and a drawing. Runs scored by a formula then take
its journal to 20,000: each search run has a configuration of its own, and one in fifty fails.
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import tuner
from benchmarks.common import SIMPLE, Targets
from tuner.core.runs import MAIN, Case, Config, Run
from tuner.core.trials import Stage, TrialKey
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS
from tuner.stages.validate import LOOKS
from tuner.storage.folder import PAGE, read_store

RUNS, VALIDATION_PAIRS, INSTANCES = 20_000, 2_000, 1_000


def grow(folder: Path) -> None:
    """Write straight to the journal: no search would make so many runs unlike one another."""
    rng = np.random.default_rng(0)

    def run(block: int, excess: float) -> Run:
        score = 1e5 * (1 + block % INSTANCES / 100) * (1 + excess + 0.003 * rng.normal())
        return Run(Case(f"in/{block % INSTANCES:04}.txt", block), tuner.Outcome("ok", score, 0.05))

    with closing(read_store(folder)) as store:
        result = tuner.TuneResult(store, folder)
        space, validation = result.model.search_space, result.validation
        assert validation is not None
        for arm, excess in ((DEFAULTS, 0.01), (CANDIDATE, 0.0)):
            key = TrialKey(Stage.VALIDATION, arm, "grown", validation.number)
            trial = store.trial(key, validation.plan.arms[arm])
            for slot in range(len(validation.runs(arm)), VALIDATION_PAIRS):
                store.add_run(trial, slot, run(RUNS + slot, excess))
            store.finish(trial)
        store.set(LOOKS.at(validation.number), [*validation.looks, VALIDATION_PAIRS])
        rows = space.snap(rng.random((RUNS - store.run_count, len(space))))
        for number, row in enumerate(rows):
            point = space.from_unit(row)
            key = TrialKey(Stage.SEARCH, MAIN, f"grown {number}")
            trial = store.trial(key, Config(result.space.decode(point)), point)
            made = run(number // 10, 0.05 * float(np.mean((row - 0.5) ** 2)))
            if number % 50 == 49:
                said = {"reason": f"assertion {number % 997}", "stderr": "a line\n" * 300}
                made = Run(made.case, tuner.Outcome("crash", replay=f"./a.out {number}", **said))
            store.add_run(trial, 0, made)
            store.finish(trial)
        assert store.run_count == RUNS


def timed_report(folder: Path) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    runs = len(tuner.report(folder).runs)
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
