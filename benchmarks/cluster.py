"""How busy a study keeps 64 slots of a Dask cluster, and what their larger batch costs the search.

python -m benchmarks.cluster [runs] [budget] [batch] [--runs N] [--budget S]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client

import tuner
from benchmarks.common import Targets
from benchmarks.simulated import SCHEDULE, Formula, Simulated, annealer, simulate
from solvers.common.cleanup import end_tree
from tuner.config.options import default_batch

WORKERS, THREADS, RUN_SECONDS = 4, 16, 2
SLOTS = WORKERS * THREADS
REPEATS = {200: 12, 600: 6, 1500: 3}  # by the runs of a study
EXTRA = {f"x{number}": {"default": 0.3, "low": 0.0, "high": 1.0} for number in range(6)}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

# Flat when too cold and steep when too hot. The best temperature moves with the instance's size.
SOLVER = f"""
{{
    srand(ENVIRON["SEED"] % 1e6 + ENVIRON["T0"] * 1e3 % 1e6)
    error = log(ENVIRON["T0"] / $1) - log(2) * (ENVIRON["paramA"] + ENVIRON["paramB"] / 2 - 3)
    excess = 0.1 * (1 - exp(-error * error / 2)) + (error > 0) * 0.5 * (1 - exp(-error * error / 9))
    excess += 0.05 * (ENVIRON["mix_flip"] - 0.8) ^ 2
    system("exec sleep {RUN_SECONDS}")
    printf "Score = %d\\n", 1e6 * (1 + excess) * (1 + 0.03 * rand())
}}
"""
STUDY = """
instances = ["in/*.txt"]
params = { T0.default = 5, paramA.default = 1, paramB.default = 4 }
mix = { flip = 0.5, swap = 0.5 }
features = { N.token = 0 }
command = { run = "awk -f solver.awk", direction = "minimize" }
"""


@contextmanager
def local_cluster(folder: Path) -> Iterator[str]:
    """Yield the address of a scheduler. It and each worker have a process and a folder."""
    address_file = folder / "scheduler.json"
    worker = ["worker", "--nthreads", str(THREADS), "--no-nanny"]
    with ExitStack() as stack:
        for number, words in enumerate([["scheduler", "--port", "0"], *[worker] * WORKERS]):
            home = folder / str(number)
            home.mkdir(parents=True)
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", address_file],
                cwd=home,
                env={**os.environ, "TMPDIR": str(home)},
                stdout=stack.enter_context((home / "log").open("w")),
                stderr=subprocess.STDOUT,
            )
            stack.callback(process.wait)
            stack.callback(end_tree, process.pid)
        with Client(scheduler_file=str(address_file), timeout=60) as client:
            client.wait_for_workers(WORKERS, timeout=60)
            address = client.scheduler.address
        yield address


def busy(targets: Targets, scratch: Path, option: str, size: int) -> None:
    """Only a run's 2 s of sleep count as busy, from when the workers are ready to the last run."""
    home = scratch / option
    (home / "in").mkdir(parents=True)
    for number in range(100):
        (home / "in" / f"{number:04}.txt").write_text(f"{20 + number}\n")
    (home / "solver.awk").write_text(SOLVER)
    (home / "study.toml").write_text(STUDY)
    ready, progress = [], []
    with local_cluster(home / "cluster") as address:
        began = time.monotonic()
        result = tuner.tune(
            home / "study.toml",
            scheduler=address,
            out=home / "report",
            on_message=lambda text: (
                text.startswith("The cluster") and ready.append(time.monotonic())
            ),
            on_progress=lambda now: progress.append((time.monotonic(), now.phase)),
            **{option: size},
        )
        whole = time.monotonic() - began
    made, seconds = sum(result.runs["status"] == "ok"), progress[-1][0] - ready[0]
    searching = next(when for when, phase in progress if phase == "search") - ready[0]
    targets.at_least(
        f"slots busy, --{option} {size}", 100 * made * RUN_SECONDS / SLOTS / seconds, 85, "%"
    )
    print(
        f"      {made:,} runs in {seconds:.0f} s, the first {searching:.0f} s for the pilot; "
        f"{ready[0] - began:.0f} s to start, {whole:.0f} s in all; verdict: {result.verdict}"
    )


class _NoNoise:
    def normal(self) -> float:
        return 0.0


def _with_extra(params: dict, instance: int, rng: Any) -> float:
    """Each extra parameter is best in a narrow range, far from its default."""
    misses = (params[name] - 0.55 - 0.05 * n for n, name in enumerate(EXTRA))
    excess = sum(0.02 * (1 - math.exp(-((miss / 0.25) ** 2))) for miss in misses)
    return annealer(params, instance, rng) * (1 + excess)


def batch(targets: Targets, name: str, formula: Formula, parameters: dict[str, Any]) -> None:
    """The real search on a formula with a known optimum, and noise of 1% a run."""

    def loss(params: dict) -> float:
        return 100 * (formula(params, 0, _NoNoise()) / 1000 - 1)

    at_first = loss(SCHEDULE | {name: table["default"] for name, table in EXTRA.items()})
    print(f"Loss of the search's choice, {name}; the defaults lose {at_first:.1f}%:")
    for size, repeats in REPEATS.items():
        cells = []
        for width in (default_batch(1), default_batch(SLOTS)):
            study = partial(simulate, Simulated(formula), parameters, runs=size, batch=width)
            losses = [loss(study(seed=seed).candidate) for seed in range(repeats)]
            error = np.std(losses, ddof=1) / math.sqrt(repeats)
            cells.append(f"batch {width}: {np.mean(losses):.3f}% ± {error:.3f}")
        print(f"      {size:5,} runs, {repeats:2} studies   {'   '.join(cells)}", flush=True)
    won = 100 * (1 - np.mean(losses) / at_first)
    targets.at_least(f"possible gain won with batch {width}, {size:,} runs", won, 95, "%")


def main() -> None:
    parts = ("runs", "budget", "batch")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=100 * SLOTS)
    parser.add_argument("--budget", type=int, default=240)
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            if name == "batch":
                batch(targets, "schedule and mix", annealer, SCHEDULE)
                batch(targets, "with six more parameters", _with_extra, SCHEDULE | EXTRA)
            else:
                busy(targets, Path(scratch), name, getattr(arguments, name))
    targets.finish()


if __name__ == "__main__":
    main()
