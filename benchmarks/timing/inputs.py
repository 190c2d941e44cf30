"""Inputs of the usual size, times `factor`, and the jobs that are timed on them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import ROOT

INSTANCES, RUNS, PARAMETERS = 50, 200, 6
CITIES, GRID_VERTICES, FAMILIES = 2_000, 10_000, 5_000
# It answers at once, so the times are those of the harness.
_SOLVER = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static double param(const char *name, double usual) {{
    return getenv(name) ? atof(getenv(name)) : usual;
}}
int main(void) {{
    double size, cost = 100 + 1e3 / param("ITERATIONS", 1e3);
    if (scanf("%lf", &size) != 1) return 1;
    cost += pow(log(param("T0", 10) / 50), 2) + param("paramA", 1) + 0.1 * param("paramB", 4);
    cost += pow(param("mix_a", 0.5) - 0.8, 2) + 0.1 * param("mix_b", 0.5);
{terms}
    srand48(param("SEED", 0) + 1e6 * cost);
    printf("Score = %f\\n", size * (cost + 0.2 * drand48()));
}}
"""
_STUDY = """instances = ["in"]
iterations = 1000
[command]
build = "cc -O1 main.c -lm"
run = "./a.out"
direction = "minimize"
[mix]
a = 0.5
b = 0.5
[params]
T0 = {{ default = 10 }}
paramA = {{ default = 1 }}
paramB = {{ default = 4 }}
{declarations}
"""


class Job(NamedTuple):
    """`function(*arguments, **options)`, which the command line spells with the same names."""

    label: str
    function: str
    arguments: list[str]
    options: dict[str, Any]
    fresh: str = ""  # what to delete first, so that the job starts over

    def words(self) -> list[str]:
        words = [self.function.rpartition(".")[2], *self.arguments]
        for name, value in self.options.items():
            values = [f"{k}={v}" for k, v in value.items()] if name == "set" else [value]
            words += [word for item in values for word in (f"--{name}", str(item))]
        return words


def jobs(factor: int) -> list[Job]:
    """Later jobs use what earlier ones wrote."""
    runs = {"runs": RUNS * factor}
    qap = [str(ROOT / "studies" / "qap" / "qap.py"), "qap"]
    found = [
        Job("init", "tuner.init", [], {"direction": "minimize"}, "anneal-tuner.toml"),
        Job("check, a command", "tuner.check", ["study.toml"], {}),
        Job("tune, a command", "tuner.tune", ["study.toml"], runs | {"out": "t"}, "t"),
        Job("tune, when finished", "tuner.tune", ["study.toml"], runs | {"out": "t"}),
        Job("report", "tuner.report", ["t"], {}),
        Job("export", "tuner.export", ["t"], {"format": "cpp"}),
        Job("compare", "tuner.compare", ["study.toml"], runs | {"out": "c"}, "c"),
        Job("sweep", "tuner.sweep", ["study.toml"], runs | {"out": "s"}, "s"),
        Job("check, a Python problem", "tuner.check", qap, {}),
    ]
    options = runs | {"iterations": 1000, "out": "q"}
    found.append(Job("tune, a Python problem", "tuner.tune", qap, options, "q"))
    files = {"tsp": "cities.tsp", "partition": "grid.graph", "santa": "families.csv"}
    for problem, file in files.items():
        k = {"set": {"k": 16}} if problem == "partition" else {}
        options = k | {"iterations": 1, "output": problem}
        found += [
            Job(f"solve {problem}", "solvers.solve", [problem, file], options),
            Job(f"score {problem}", "solvers.score", [problem, file, problem], k),
        ]
    return found


def write_inputs(folder: Path, factor: int) -> None:
    rng = np.random.default_rng(factor)
    for name in ("in", "qap"):
        (folder / name).mkdir()
    for number in range(INSTANCES * factor):
        (folder / "in" / f"{number:04}.txt").write_text(f"{10 + number % 7}\n" + "1 2 3\n" * 500)
        flows = rng.integers(0, 100, (60, 30))
        np.savetxt(folder / "qap" / f"{number}.dat", flows, "%d", header="30", comments="")
    names = [f"x{number}" for number in range(PARAMETERS * factor - 5)]
    terms = (f'    cost += pow(param("{name}", 0.5) - 0.3, 2);' for name in names)
    (folder / "main.c").write_text(_SOLVER.format(terms="\n".join(terms)))
    declarations = (f"{name} = {{ default = 0.5, low = 0.0, high = 1.0 }}" for name in names)
    (folder / "study.toml").write_text(_STUDY.format(declarations="\n".join(declarations)))
    _write_cities(folder / "cities.tsp", CITIES * factor, rng)
    _write_grid(folder / "grid.graph", GRID_VERTICES * factor)
    _write_families(folder / "families.csv", FAMILIES * factor, rng)


def _write_cities(path: Path, count: int, rng: np.random.Generator) -> None:
    table = np.column_stack([np.arange(1, count + 1), rng.integers(0, 10**6, (count, 2))])
    header = f"TYPE: TSP\nDIMENSION: {count}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    np.savetxt(path, table, "%d", header=header, comments="")


def _write_grid(path: Path, count: int) -> None:
    """Write a grid whose edges wrap around."""
    table = (np.arange(count)[:, None] + [-101, -1, 1, 101]) % count + 1
    np.savetxt(path, table, "%d", header=f"{count} {2 * count}", comments="")


def _write_families(path: Path, count: int, rng: np.random.Generator) -> None:
    choices = [1 + rng.choice(count // 50, 10, replace=False) for _ in range(count)]
    table = np.column_stack([np.arange(count), choices, rng.integers(2, 7, count)])
    header = ",".join(["family_id", *(f"choice_{rank}" for rank in range(10)), "n_people"])
    np.savetxt(path, table, "%d", ",", header=header, comments="")
