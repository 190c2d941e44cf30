"""Where a study's wall time goes, with runs of 50 ms. It needs two idle cores.

python -m benchmarks.throughput [workers] [search] [straggler] [--budget S]
"""

import argparse
import resource
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import solvers
import tuner
from benchmarks.common import SIMPLE, Targets
from benchmarks.simulated import SCHEDULE, Simulated, simulate

RUN_TIME, JOBS = 0.05, 2


def workers(targets: Targets, scratch: Path, budget: float) -> None:
    """Real runs of the TSP. Wall time is the whole call: starting workers and the report too."""
    tsp, simple = solvers.load_problem("tsp"), SIMPLE["tsp"]
    instance = tsp.generate(0, simple)
    # A run's seconds include its start, which is no annealing. The first of these may compile.
    starts = [solvers.anneal(tsp, instance, simple, iterations=1).setup_seconds for _ in range(5)]
    tune, counts = tuner.tune, {}
    for jobs in (1, JOBS):
        started = time.perf_counter()
        options = {"run_time": RUN_TIME, "budget": budget, "sampler": "random", "jobs": jobs}
        runs = tune("tsp", set=simple, out=scratch / f"workers{jobs}", **options).runs
        wall = time.perf_counter() - started
        counts[jobs] = len(runs)
        share = 100 * (runs["seconds"] - median(starts)).sum() / (jobs * wall)
        targets.at_least(f"wall time annealing, --jobs {jobs}", share, 90, "%")
        targets.at_most(f"wall time, --jobs {jobs}", wall, budget + 1, " s")
    targets.at_least("runs of two jobs over one", counts[JOBS] / counts[1], 1.8, "x")


def search(targets: Targets, scratch: Path, budget: float) -> None:
    """No solver runs here: the real search and journal work on a formula, which takes no time."""
    print("The search's CPU time on a simulated solver, over the wall time that real runs need:")
    for runs in (200, 20_000):
        clock = [time.process_time()]
        simulate(
            Simulated(),
            SCHEDULE,
            runs=runs,
            jobs=JOBS,
            out=scratch / f"search{runs}",
            on_progress=lambda _, clock=clock: clock.append(time.process_time()),
        )
        share = 100 * (clock[-1] - clock[0]) / (runs * RUN_TIME / JOBS)
        targets.at_most(f"search's share at {runs:,} runs", share, 10, "%")
        print(f"      writing the report afterwards: {time.process_time() - clock[-1]:.2g} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    targets.at_most("peak memory of the main process", megabytes, 1000, " MB")


class Sleeper(Simulated):
    """Runs only sleep. The first worker to get well into the search straggles, once."""

    marker: Path
    straggle: float  # seconds
    calls = 0

    def __call__(self, instance, seed, **params):
        time.sleep(RUN_TIME)
        self.calls += 1
        if self.calls == 51:
            with suppress(FileExistsError):
                self.marker.touch(exist_ok=False)
                time.sleep(self.straggle)
        return super().__call__(instance, seed, **params)


def straggler(targets: Targets, scratch: Path, budget: float) -> None:
    """Real workers. With `--runs`, results must reach the search in order, so only the batch and
    the defaults' half of the validation can fill the wait. A long wait is shown, with no target.
    """
    for name, size, straggle in (("budget", 15.0, 5), ("runs", 300, 2), ("runs", 300, 5)):
        folder = scratch / f"{name}{straggle}"
        solver = Sleeper()
        solver.marker, solver.straggle = folder / "straggled", straggle
        landed = {}
        simulate(
            solver,
            SCHEDULE,
            jobs=JOBS,
            in_process=False,
            out=folder,
            on_progress=lambda now, landed=landed: landed.setdefault(now.runs, time.time()),
            **{name: size},
        )
        start = solver.marker.stat().st_mtime
        meanwhile = max(n for n, when in landed.items() if when < start + straggle)
        meanwhile -= max(n for n, when in landed.items() if when <= start)
        idle = max(100 * (1 - meanwhile * RUN_TIME / straggle), 0)
        label = f"idle behind a {straggle} s straggler, --{name}"
        if (name, straggle) == ("runs", 5):
            print(f"      {label}: {idle:.3g}%")
        else:
            targets.at_most(label, idle, 25, "%")


def main() -> None:
    parts = {part.__name__: part for part in (workers, search, straggler)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--budget", type=float, default=60.0, help="seconds for each real study")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            parts[name](targets, Path(scratch), arguments.budget)
    targets.finish()


if __name__ == "__main__":
    main()
