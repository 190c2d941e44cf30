"""The Santa annealer with its defaults, beside the simple annealer, on one core.

python -m benchmarks.santa_quality [--rows FILE] [--jobs 1]

Each run is added to the rows' file as it ends, and a restart makes only those that are missing.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import numpy as np
from joblib import Parallel, delayed

import solvers
from benchmarks.common import ROOT, SIMPLE, Targets, data_folder
from benchmarks.rows import add_row, read_rows

OPTIMUM = 68_888.04
TARGETS = {60: 69_500, 600: 69_100}
SEEDS = range(3)
KAGGLE = "kaggle"
# Seeds of generated instances with 100 days. Those of the first kind served in development.
GENERATED = {"tuning": (0, 2), "held out": (1001, 1003, 1005)}
GENERATED_SECONDS = 10
SETTINGS = {"default": {}, "simple": SIMPLE["santa"]}
COLUMNS = ("instance", "solver", "seconds", "seed", "cost", "cpu_seconds", "setup_seconds")


def planned_runs():
    runs = [(KAGGLE, "default", seconds, seed) for seconds in (1, 60) for seed in SEEDS]
    runs.append((KAGGLE, "simple", 60, 0))
    for number in (number for numbers in GENERATED.values() for number in numbers):
        runs += [(str(number), "default", GENERATED_SECONDS, seed) for seed in SEEDS]
        runs.append((str(number), "simple", GENERATED_SECONDS, 0))
    return runs + [(KAGGLE, "default", 600, seed) for seed in SEEDS]


def instance_file(name, folder):
    if name == KAGGLE:
        return data_folder("santa2019") / "family_data.csv"
    made = solvers.load_problem("santa").generate(int(name), {"days": 100})
    header = ",".join(["family_id", *(f"choice_{rank}" for rank in range(10)), "n_people"])
    rows = np.column_stack([made.ids, made.choices + 1, made.size])
    np.savetxt(folder / "families.csv", rows, "%d", ",", header=header, comments="")
    return folder / "families.csv"


def run(name, solver, seconds, seed):
    """Return a row. The cost is that of the written submission, scored afresh."""
    with tempfile.TemporaryDirectory() as folder:
        path, output = instance_file(name, Path(folder)), Path(folder) / "submission.csv"
        result = solvers.solve(
            "santa", path, time=seconds, seed=seed, set=SETTINGS[solver], output=output
        )
        cost = solvers.score("santa", path, output)
    spent = result.seconds + result.setup_seconds, result.setup_seconds
    return name, solver, seconds, seed, *(f"{value:.2f}" for value in (cost, *spent))


def saved_rows(path):
    return {
        (row["instance"], row["solver"], int(row["seconds"]), int(row["seed"])): row
        for row in read_rows(path, COLUMNS)
    }


def complete_rows(path, jobs):
    done = saved_rows(path)
    missing = [delayed(run)(*key) for key in planned_runs() if key not in done]
    for row in Parallel(jobs, return_as="generator_unordered", batch_size=1)(missing):
        add_row(path, row)
    return saved_rows(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=Path, default=ROOT / "benchmarks/results/santa.csv")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    data_folder("santa2019")
    rows = complete_rows(options.rows, options.jobs)

    def costs(*wanted):
        return [float(row["cost"]) for key, row in rows.items() if key[:3] == wanted]

    print(f"{'instance':10}{'solver':10}{'seconds':>8}{'mean':>12}   each seed")
    for name, solver, seconds in dict.fromkeys(key[:3] for key in planned_runs()):
        each = costs(name, solver, seconds)
        gap = f"   {fmean(each) / OPTIMUM - 1:.3%} over the optimum" if name == KAGGLE else ""
        print(f"{name:10}{solver:10}{seconds:8}{fmean(each):12,.1f}   {each}{gap}")

    targets = Targets()
    for seconds, target in TARGETS.items():
        mean = fmean(costs(KAGGLE, "default", seconds))
        targets.check(f"Kaggle, {seconds} s", f"{mean:,.1f}", f"<= {target:,}", mean <= target)
    for half, numbers in GENERATED.items():
        ours, simple = (
            np.array([fmean(costs(str(number), solver, GENERATED_SECONDS)) for number in numbers])
            for solver in SETTINGS
        )
        change = 100 * fmean(ours / simple - 1)
        targets.at_most(f"generated, {half}: against the simple annealer", change, 0, unit="%")
    overrun = max(float(row["cpu_seconds"]) / key[2] - 1 for key, row in rows.items())
    targets.at_most("largest overrun of the time limit", 100 * overrun, 5, unit="%")
    targets.finish()


if __name__ == "__main__":
    main()
