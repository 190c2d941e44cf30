"""Sum up the race: Markdown tables, a plot of quality against runs, and the targets.

    python -m benchmarks.race.table
    python -m benchmarks.race.table --beds tsp partition contest   # while developing

Figures are the percentage of the possible gain won, with 95% intervals; standings.py says how they
are found. The targets, for N = 100 and 200: averaged over the beds, ours at N runs is at least as
good as every peer at 8N; and on no bed is it significantly worse than a peer at N. A target whose
results are lacking is missed, unless the peer refused that budget.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.common import Targets
from benchmarks.race import beds
from benchmarks.race.records import RESULTS, Records
from benchmarks.race.run import OURS, PEER_BUDGETS, PEERS, TUNERS
from benchmarks.race.standings import Standing, average

BUDGETS = sorted({budget for tuner in TUNERS.values() for budget in tuner.budgets})
TARGET_BUDGETS, SAVING = (100, 200), 8
Groups = dict[str, list[Standing]]


def grouped(standings: dict[str, Standing]) -> Groups:
    sets = {
        "All beds": list(beds.BEDS),
        "Development beds": beds.DEVELOPMENT,
        "Confirmation beds": beds.CONFIRMATION,
    }
    whole = {title: names for title, names in sets.items() if standings.keys() >= set(names)}
    return {title: [standings[name] for name in names] for title, names in whole.items()} | {
        f"{name} (possible gain {bed.possible:.2f}%)": [bed] for name, bed in standings.items()
    }


def repeats(group: list[Standing], tuner: str) -> int:
    return min(len(bed.shares[tuner, max(TUNERS[tuner].budgets)]) for bed in group)


def markdown(groups: Groups) -> Iterator[str]:
    for title, group in groups.items():
        rows = [["Tuner", "Repeats", *(f"{budget:,} runs" for budget in BUDGETS)]]
        rows.append(["---"] + ["---:"] * (len(BUDGETS) + 1))
        for name, tuner in TUNERS.items():
            cells = [str(average(group, (name, budget)) or "") for budget in BUDGETS]
            if any(cells):
                rows.append([tuner.label, str(repeats(group, name)), *cells])
        yield from (f"### {title}", "", *(f"| {' | '.join(row)} |" for row in rows), "")


def plot(groups: Groups, path: Path) -> None:
    rows = math.ceil(len(groups) / 3)
    figure = Figure(figsize=(12, 3.3 * rows + 0.5), layout="constrained")
    lines: dict[str, Any] = {}
    for place, (title, group) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(rows, 3, place, title=title, xscale="log")
        for colour, (name, tuner) in enumerate(TUNERS.items()):
            points = [(b, *found) for b in BUDGETS if (found := average(group, (name, b)))]
            if points:
                budgets, means, margins = zip(*points, strict=True)
                # A little apart, so that the intervals do not hide one another.
                shifted = [budget * 1.025 ** (colour - 2) for budget in budgets]
                width = 2.5 if name == OURS else 1.2
                lines[tuner.label] = axes.errorbar(
                    shifted, means, margins, fmt=".-", color=f"C{colour}", linewidth=width
                )
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, -25), min(high, 140))
        axes.set_xticks(PEER_BUDGETS, [f"{budget:,}" for budget in PEER_BUDGETS])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.supxlabel("Solver runs")
    figure.supylabel("Share of the possible gain won (%)")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=len(TUNERS))
    figure.savefig(path, dpi=90)


def check_targets(standings: dict[str, Standing]) -> None:
    targets, everywhere = Targets(), list(standings.values())
    for name, tuner in TUNERS.items():
        targets.at_least(
            f"repeats of {name} on every bed", repeats(everywhere, name), tuner.repeats
        )
    for budget in TARGET_BUDGETS:
        for peer in PEERS:
            lead = average(everywhere, (OURS, budget), less=(peer, SAVING * budget))
            name = f"ours at {budget} less {peer} at {SAVING * budget}"
            targets.check(name, str(lead or "no results"), ">= 0", bool(lead and lead.mean >= 0))
        for name, bed in standings.items():
            leads = {peer: average([bed], (OURS, budget), less=(peer, budget)) for peer in PEERS}
            better = [peer for peer, lead in leads.items() if lead and lead.mean + lead.margin < 0]
            known = any(lead and math.isfinite(lead.margin) for lead in leads.values())
            figure = (", ".join(better) or "none") if known else "no results"
            name = f"{name}: peers significantly better at {budget}"
            targets.check(name, figure, "none", known and not better)
    for budget in TUNERS[OURS].budgets[:2]:
        for peer in PEERS:
            if lead := average(everywhere, (OURS, budget), less=(peer, max(PEER_BUDGETS))):
                name = f"ours at {budget} less {peer} at {max(PEER_BUDGETS)}"
                print(f"info  {name:48} {lead!s:>16}")
    targets.finish()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--beds", nargs="+", choices=beds.BEDS, default=list(beds.BEDS))
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of results")
    parser.add_argument("--plot", type=Path, help="by default, race.png among the results")
    options = parser.parse_args()
    records, standings = Records(options.results), {}
    for bed in map(beds.load, options.beds):
        if stale := sum(records.stale(tuner, bed) for tuner in TUNERS):
            print(f"{bed.name} has changed: {stale} saved results are left out", file=sys.stderr)
        if not any(records.of(tuner, bed) for tuner in TUNERS):
            sys.exit(f"{bed.name}: no results; run `python -m benchmarks.race.run`")
        standings[bed.name] = Standing(records, bed)
    groups = grouped(standings)
    print(*markdown(groups), sep="\n")
    plot(groups, options.plot or options.results / "race.png")
    check_targets(standings)


if __name__ == "__main__":
    main()
