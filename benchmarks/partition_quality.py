"""The partitioner with its defaults on Walshaw's graphs, beside METIS and KaHIP, on one core.

python -m benchmarks.partition_quality [--rows FILE]

Each run is added to the rows' file as it ends, and a restart makes only those that are missing.
"""

import argparse
import itertools
import math
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean, geometric_mean

import kahip
import numpy as np
import pymetis

import solvers
from benchmarks.common import ROOT, Targets, data_folder
from benchmarks.rows import add_row, read_rows

PROBLEM = solvers.load_problem("partition")
SECONDS, IMBALANCE, BLOCKS, SEEDS, METIS_RUNS = 10, 3, (2, 16, 64), range(3), 10
# Every other graph, by edges.
HALVES = {
    "tuning": ("uk", "add32", "crack", "4elt", "memplus", "fe_body"),
    "held out": ("add20", "data", "fe_4elt2", "cti", "wing_nodal", "vibrobox"),
}
GRAPHS = (*HALVES["tuning"], *HALVES["held out"])
COLUMNS = ("graph", "k", "solver", "seed", "cut", "cpu_seconds", "runs", "unbalanced")


def ours(path, instance, seed):
    options = {"k": instance.k, "imbalance": IMBALANCE}
    result = solvers.solve("partition", path, time=SECONDS, seed=seed, set=options)
    return [result.solution], result.setup_seconds + result.seconds


def metis(path, instance, seed):
    graph, started = instance.graph, time.process_time()
    links = pymetis.CSRAdjacency(graph.offsets.astype(np.int64), graph.heads.astype(np.int64))
    partitions = []
    for run in range(METIS_RUNS):
        options = pymetis.Options(ufactor=10 * IMBALANCE, seed=1000 * seed + run + 1)
        partitions.append(
            pymetis.part_graph(instance.k, links, recursive=False, options=options)[1]
        )
    return partitions, time.process_time() - started


def kahip_strong(path, instance, seed):
    """Restart until the time is up. The last run overruns, in KaHIP's favour."""
    graph, partitions, started = instance.graph, [], time.process_time()
    arrays = (graph.vertex_weights, graph.offsets, graph.arc_weights, graph.heads)
    lists = [array.tolist() for array in arrays]
    while time.process_time() < started + SECONDS:
        settings = (instance.k, IMBALANCE / 100, True, 100_000 * seed + len(partitions))
        partitions.append(kahip.kaffpa(*lists, *settings, kahip.STRONG)[1])
    return partitions, time.process_time() - started


SOLVERS = {"ours": ours, "METIS": metis, "KaHIP": kahip_strong}


def run(graph, k, solver, seed):
    """Return a row, with the best of the solver's partitions that our own scorer finds balanced."""
    path = data_folder("graphs") / f"{graph}.graph"
    instance = PROBLEM.read(path, {"k": k, "imbalance": IMBALANCE})
    partitions, seconds = SOLVERS[solver](path, instance, seed)
    cuts = []
    for blocks in partitions:
        with suppress(solvers.InfeasibleError):
            cuts.append(int(PROBLEM.evaluate(instance, np.array(blocks))))
    counts = len(partitions), len(partitions) - len(cuts)
    return graph, k, solver, seed, min(cuts, default=math.inf), f"{seconds:.2f}", *counts


def complete_rows(path):
    done = {
        (r["graph"], int(r["k"]), r["solver"], int(r["seed"])) for r in read_rows(path, COLUMNS)
    }
    for seed, graph, k, solver in itertools.product(SEEDS, GRAPHS, BLOCKS, SOLVERS):
        if (solver == "ours" or seed == 0) and (graph, k, solver, seed) not in done:
            row = run(graph, k, solver, seed)
            add_row(path, row)
    return read_rows(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=Path, default=ROOT / "benchmarks/results/partition.csv")
    references = read_rows(data_folder("graphs") / "reference_cuts.csv")
    rows = complete_rows(parser.parse_args().rows)
    cuts = {}
    for row in [*rows, *(row | {"solver": "reference"} for row in references)]:
        cuts.setdefault((row["graph"], int(row["k"]), row["solver"]), []).append(float(row["cut"]))
    cuts = {key: fmean(each) for key, each in cuts.items()}

    def change(solver, graphs=GRAPHS, blocks=BLOCKS, base="reference"):
        """Return the geometric mean cut, in percent above that of `base`."""
        cases = itertools.product(graphs, blocks)
        return 100 * (geometric_mean(cuts[*case, solver] / cuts[*case, base] for case in cases) - 1)

    print(f"{'cut':16}", *(f"{solver:>10}" for solver in ("reference", *SOLVERS)))
    for graph, k in itertools.product(GRAPHS, BLOCKS):
        print(f"{graph:12}{k:4}", *(f"{cuts[graph, k, s]:10.1f}" for s in ("reference", *SOLVERS)))
    print("Percent above the reference")
    for (half, graphs), k in itertools.product({**HALVES, "all": GRAPHS}.items(), (*BLOCKS, "all")):
        changes = (change(solver, graphs, BLOCKS if k == "all" else [k]) for solver in SOLVERS)
        print(f"{half:12}{k:>4}{'':11}", *(f"{each:+10.2f}" for each in changes))

    targets = Targets()
    for half, graphs in HALVES.items():
        targets.at_most(f"{half}: against the reference", change("ours", graphs), -2, unit="%")
    for k in BLOCKS:
        targets.at_most(f"k = {k}: against the reference", change("ours", blocks=[k]), -2, unit="%")
    for peer in list(SOLVERS)[1:]:
        targets.at_most(f"against {peer}", change("ours", base=peer), 0, unit="%")
    longest = max(float(row["cpu_seconds"]) for row in rows if row["solver"] == "ours")
    targets.at_most("largest overrun of the time limit", 100 * (longest / SECONDS - 1), 5, unit="%")
    targets.finish()


if __name__ == "__main__":
    main()
