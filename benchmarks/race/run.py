"""Race tuners on the beds, and save what each recommends. `table.py` sums it up.

    python -m benchmarks.race.run                        # the peers: hours, but saved
    python -m benchmarks.race.run --tuners ours --redo   # after a change to the search
    python -m benchmarks.race.run --tuners ours --beds tsp partition --repeats 0 1 2

The peers need the `peers` extra, R with irace 4, and g++. Every tuner gets the same untuned start
and the same 100 instances. Peers also get, free of charge, each score divided by the start's on its
instance. Every recommendation is judged on its bed's 64 fresh instances and seeds.

Work goes repeat by repeat, so a partial race is balanced. What is saved is skipped, so a race can
be stopped and resumed, or shared among processes that select different beds, tuners or repeats.
"""

import argparse
import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.race import beds
from benchmarks.race.bed import Bed
from benchmarks.race.records import RESULTS, Records, key_of

PEER_BUDGETS = (100, 200, 400, 800, 1600)
OURS = "ours"


class Tuner(NamedTuple):
    """Its module has a function of its name: (bed, budgets, seed) -> (budget, parameters)..."""

    label: str
    module: str
    budgets: tuple[int, ...] = PEER_BUDGETS
    repeats: int = 10


TUNERS = {
    OURS: Tuner("anneal-tuner", "ours", (80, 100, 200, 400)),
    "irace": Tuner("irace", "peers.with_irace"),
    "tpe": Tuner("TPE + WilcoxonPruner", "peers.with_optuna"),
    "cmaes": Tuner("CMA-ES", "peers.with_optuna"),
    "recipe": Tuner("The article's recipe", "peers.recipe"),
    "smac": Tuner("SMAC3", "peers.with_smac", repeats=1),  # Its model costs more than the runs.
}
PEERS = [name for name in TUNERS if name != OURS]


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def race(records: Records, bed: Bed, name: str, repeat: int) -> None:
    tuner = TUNERS[name]
    tune = getattr(importlib.import_module(f"benchmarks.race.{tuner.module}"), name)
    started, runs_before = _cpu_seconds(), bed.runs
    with threadpool_limits(1):
        recommended = dict(tune(bed, tuner.budgets, repeat))
    judged = {
        key_of(answer["params"]): answer["cost"]
        for other in TUNERS
        for record in records.of(other, bed)
        for answer in record["answers"]
    }
    answers = []
    for budget, params in recommended.items():
        if key_of(params) not in judged:
            judged[key_of(params)] = bed.judge(params, bed.judging)
        answers.append({"budget": budget, "cost": judged[key_of(params)], "params": params})
    seconds, runs = round(_cpu_seconds() - started, 1), bed.runs - runs_before
    records.add(name, bed, repeat=repeat, runs=runs, cpu_seconds=seconds, answers=answers)
    costs = "  ".join(f"{answer['budget']}: {answer['cost']:+.2f}%" for answer in answers)
    print(f"repeat {repeat}  {bed.name:9} {name:6} {seconds:5.1f} s  {costs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--beds", nargs="+", choices=beds.BEDS, default=list(beds.BEDS))
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=PEERS)
    parser.add_argument("--repeats", nargs="+", type=int, help="which ones, counted from 0")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of results")
    parser.add_argument("--redo", action="store_true", help="first discard all results of ours")
    options = parser.parse_args()
    records = Records(options.results)
    if options.redo:
        records.path(OURS).unlink(missing_ok=True)
    failed = False
    for repeat in options.repeats or range(max(tuner.repeats for tuner in TUNERS.values())):
        for bed in map(beds.load, options.beds):
            for name in options.tuners:
                wanted = options.repeats or repeat < TUNERS[name].repeats
                if wanted and all(saved["repeat"] != repeat for saved in records.of(name, bed)):
                    try:
                        race(records, bed, name, repeat)
                    except Exception:  # The other hours of work need not wait for a mend.
                        traceback.print_exc()
                        failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
