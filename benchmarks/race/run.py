"""Race tuners on the beds, and save what each recommends. `table.py` sums it up.

    python -m benchmarks.race.run                        # the peers: days, but saved
    python -m benchmarks.race.run --tuners ours --budgets 100 200 --redo
    python -m benchmarks.race.run --tuners spsa --beds tsp near --repeats 0 1 2
    python -m benchmarks.race.run --tuners ours cmaes --study ../my-solver --budgets 100 400

The peers need the `peers` extra, R with irace 4, and g++. Every tuner gets the same start and the
same 100 instances. Peers also get, free of charge, each score divided by the start's on its
instance. Every recommendation is judged on fresh instances and seeds: 64 from a far start, 256 from
a near one, and in a study 128, each beside a run of the start.

Work goes repeat by repeat, so a partial race is balanced. What is saved is skipped, so a race can
be stopped and resumed, or shared among processes that select different beds, tuners or repeats.
"""

import argparse
import os
import sys
import traceback
from collections.abc import Sequence
from statistics import fmean, stdev

from threadpoolctl import threadpool_limits

from benchmarks.race import tuners
from benchmarks.race.bed import Bed
from benchmarks.race.ours import Delivered
from benchmarks.race.records import Record, Records, key_of, recommendations
from benchmarks.race.selection import parser_with_beds, selected
from benchmarks.race.tuners import BUDGETS, BUILT_ON_OURS, PEERS, TUNERS
from tuner.core.runs import Params

_FEWEST_RUNS = 20


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def race(records: Records, bed: Bed, name: str, repeat: int, budgets: Sequence[int]) -> None:
    """Run one repeat of a tuner, judge its answers, and save them."""
    tune = tuners.load(name)
    started, runs_before = _cpu_seconds(), bed.runs
    with threadpool_limits(1):
        recommended = dict(tune(bed, budgets, repeat))
    known = {
        key_of(saved["params"]): {key: saved.get(key) for key in ("cost", "error", "params")}
        for other in TUNERS
        for saved in recommendations(records.answers(other, bed).values())
    }

    def judged(params: Params) -> Record:
        if key_of(params) not in known:
            costs = bed.costs(params, bed.judging)
            cost, error = round(fmean(costs), 4), round(stdev(costs) / len(costs) ** 0.5, 4)
            known[key_of(params)] = {"cost": cost, "error": error, "params": params}
        return known[key_of(params)]

    answers = []
    for budget, answer in recommended.items():
        if isinstance(answer, Delivered):
            more = {"verdict": answer.verdict, "candidate": judged(answer.candidate)}
            answers.append({"budget": budget, **judged(answer.params), **more})
        else:
            answers.append({"budget": budget, **judged(answer)})
    seconds, runs = round(_cpu_seconds() - started, 1), bed.runs - runs_before
    refused = [budget for budget in budgets if budget not in recommended]
    fields = {"runs": runs, "cpu_seconds": seconds, "refused": refused, "answers": answers}
    records.add(name, bed, repeat=repeat, **fields)
    costs = "  ".join(f"{answer['budget']}: {answer['cost']:+.2f}%" for answer in answers)
    print(f"repeat {repeat}  {bed.name:14} {name:11} {seconds:5.1f} s  {costs}", flush=True)


def _options() -> argparse.Namespace:
    parser = parser_with_beds(__doc__)
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=PEERS)
    parser.add_argument("--budgets", nargs="+", type=int, default=BUDGETS, help="in solver runs")
    parser.add_argument("--repeats", nargs="+", type=int, help="which ones, counted from 0")
    parser.add_argument(
        "--redo",
        action="store_true",
        help=f"first discard, on these beds, the chosen ones of {', '.join(BUILT_ON_OURS)}",
    )
    options = parser.parse_args()
    if min(options.budgets) < _FEWEST_RUNS:
        parser.error(f"--budgets: each must be at least {_FEWEST_RUNS}")
    return options


def main() -> None:
    options = _options()
    chosen, failed = selected(options), False
    for name in set(options.tuners) & set(BUILT_ON_OURS) if options.redo else ():
        for bed, records, _ in chosen:
            records.discard(name, bed)
    for repeat in options.repeats or range(max(tuner.repeats for tuner in TUNERS.values())):
        for bed, records, _ in chosen:
            for name in options.tuners:
                done = {budget for n, budget in records.answers(name, bed) if n == repeat}
                budgets = sorted(set(options.budgets) - done - records.refused(name, bed))
                if budgets and (options.repeats or repeat < TUNERS[name].repeats):
                    try:
                        race(records, bed, name, repeat, budgets)
                    except Exception:  # The other hours of work need not wait for a mend.
                        traceback.print_exc()
                        failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
