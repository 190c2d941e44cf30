"""Published solutions, scored by `solvers.score`, beside their published costs.

Run: python -m benchmarks.exact_scores
"""

import csv
from pathlib import Path

from benchmarks.common import Targets, data_folder
from solvers import score

OPTIMAL_TOURS = 20
SUBMISSIONS = 3
PARTITION_CUTS = {
    "add20": {2: 596, 4: 1203, 8: 1714, 16: 2149},
    "uk": {2: 20, 4: 43, 8: 89, 16: 159},
}


def published(path: Path, name: str, value: str) -> dict[str, float]:
    with path.open(newline="", encoding="utf-8") as file:
        return {row[name]: float(row[value]) for row in csv.DictReader(file)}


def check_tours(folder: Path, targets: Targets) -> None:
    optima = published(folder / "best_known.csv", "instance", "value")
    tours = sorted(folder.glob("*.opt.tour"))
    targets.equal("optimal tours found", len(tours), OPTIMAL_TOURS)
    for tour in tours:
        name = tour.name.removesuffix(".opt.tour")
        targets.equal(tour.name, score("tsp", folder / f"{name}.tsp", tour), optima[name])


def check_partitions(folder: Path, targets: Targets) -> None:
    for name, cuts in PARTITION_CUTS.items():
        for k, cut in cuts.items():
            blocks = folder / f"{name}.{k}.ptn"
            for graph in (folder / f"{name}.graph", folder / f"{name}.mtx"):
                found = score("partition", graph, blocks, set={"k": k, "imbalance": 0})
                targets.equal(f"{blocks.name} on {graph.name}", found, cut)


def check_submissions(folder: Path, targets: Targets) -> None:
    totals = published(folder / "scores.csv", "file", "total")
    targets.equal("submissions found", len(totals), SUBMISSIONS)
    for name, total in totals.items():
        found = score("santa", folder / "family_data.csv", folder / name)
        targets.equal(name, found, total, tolerance=5e-7)  # They are published to six decimals.


def main() -> None:
    targets = Targets()
    check_tours(data_folder("tsplib"), targets)
    check_partitions(data_folder("graphs"), targets)
    check_submissions(data_folder("santa2019"), targets)
    targets.finish()


if __name__ == "__main__":
    main()
