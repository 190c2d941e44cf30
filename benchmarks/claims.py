"""Put the article's claims to the test, by running the studies in studies/claims/.

    python -m benchmarks.claims [CLAIM...] [--repeats N] [--results FILE]

One study's interval takes its tuned parameters as given, but tuning has its own luck. So each study
is repeated with other seeds, and an answer's interval is over those repeats. Each repeat is saved
as it ends, and is not run again; delete the results file to start afresh.
"""

import argparse
import json
import math
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from benchmarks.common import ROOT
from tests.simulated import InlinePool
from tuner.api.comparing import compare_lineup
from tuner.api.sweeping import sweep_study
from tuner.config.target import read_target
from tuner.jobs.compare.loading import load_lineup
from tuner.jobs.sweep.lengths import ITERATIONS, Ladder

STUDIES = ROOT / "studies" / "claims"
Record = dict[str, Any]
# For each claim, (contender, baseline): the gains to print, where a study has both strategies.
CONTRASTS = {
    "1": [
        *((f"{b}_{off}", f"{b}_best") for b in ("b4", "b1") for off in ("cold", "hot")),
        *((f"b4_{heat}", f"b1_{heat}") for heat in ("cold", "best", "hot")),
    ],
    "2": [("b1", "b4"), ("free", "b1")],
    "5": [("gibbs", "metropolis")],
    "6": [("corrected", "plain"), ("uniform", "plain")],
    "7": [
        *((compound, "one_part") for compound in ("two_parts", "four_parts")),
        *((compound, "minimal") for compound in ("swaps", "chains")),
    ],
    "8": [("fading", "steady"), ("sliding", "steady"), ("even_fading", "even")],
}


def run_study(path: Path, **options: Any) -> Record:
    """Run a study in this process, which spares each repeat the start of a worker."""
    with tempfile.TemporaryDirectory() as out:
        found = read_target(path, (), {"jobs": 1, "out": out, **options})
        settings = found.settings
        if not settings.strategies:
            ladder = Ladder.around(ITERATIONS, settings.iterations)
            swept = sweep_study(found.study(), ladder, new_pool=InlinePool)
            if swept.interrupted:
                raise KeyboardInterrupt
            return {"rungs": swept.table.to_dict("records")}
        result = compare_lineup(found.name, load_lineup(found), settings, new_pool=InlinePool)
        if result.interrupted:
            raise KeyboardInterrupt
    finals = {name: [run.outcome.score for run in runs] for name, runs in result.final_runs.items()}
    cases = min(map(len, finals.values()))
    logs = {name: float(np.log(scores[:cases]).mean()) for name, scores in finals.items()}
    return {"cases": cases, "mean_log_cost": logs, "tuned": result.tuned}


def interval(values: list[float]) -> np.ndarray:
    """Return the mean, and the ends of Student's 95% interval."""
    count, reach = len(values), math.inf
    if count > 1:
        reach = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(count)
    return np.mean(values) + np.array([0, -reach, reach])


def line(question: str, ends: np.ndarray, form: str, neutral: float, words: tuple[str, str]) -> str:
    answer = words[0] if ends[1] > neutral else words[1] if ends[2] < neutral else "cannot tell"
    mean, low, high = map(form.format, ends)
    return f"  {question:36} {mean:>9} ({low} to {high})  {answer}"


def _missed(cost: dict[str, float], shape: str) -> float:
    """Return what a shape loses, on average, by a T0 that is too cold or too hot."""
    return (cost[f"{shape}_cold"] + cost[f"{shape}_hot"]) / 2 - cost[f"{shape}_best"]


def answers(claim: str, records: list[Record]) -> list[str]:
    gain = ("{:+.2f}%", 0, ("better", "worse"))
    if "rungs" in records[0]:
        factors = [math.log(record["rungs"][0]["T0_per_doubling"]) for record in records]
        ends = np.exp(interval(factors))
        lines = [line("best T0, for each doubling", ends, "x{:.3f}", 1, ("hotter", "colder"))]
        for rungs in zip(*(record["rungs"] for record in records), strict=True):
            best = math.exp(np.mean([math.log(rung["best_T0"]) for rung in rungs]))
            question = f"{rungs[0][ITERATIONS]:,} moves, T0 {best:.3g}: 2x speed"
            lines.append(line(question, interval([rung["speed_gain"] for rung in rungs]), *gain))
        return lines
    costs = [record["mean_log_cost"] for record in records]
    lines = []
    for contender, baseline in CONTRASTS[claim]:
        if {contender, baseline} <= costs[0].keys():
            saved = interval([cost[baseline] - cost[contender] for cost in costs])
            lines.append(line(f"{contender} over {baseline}", -100 * np.expm1(-saved), *gain))
    if claim == "1":
        saved = interval([_missed(cost, "b1") - _missed(cost, "b4") for cost in costs])
        lines.append(line("b4 loses less by a wrong T0", -100 * np.expm1(-saved), *gain))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description="Test the article's claims.")
    parser.add_argument("claims", nargs="*", help="numbers, or study names; all by default")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--results", type=Path, default=ROOT / "reports" / "claims.jsonl")
    given = parser.parse_args()
    paths = sorted({p for c in given.claims or [""] for p in STUDIES.glob(f"{c}*.toml")})
    if not paths:
        parser.error(f"no such study in {STUDIES}")
    given.results.parent.mkdir(parents=True, exist_ok=True)
    given.results.touch()
    saved = map(json.loads, given.results.read_text().splitlines())
    records = {(record["study"], record["seed"]): record for record in saved}

    for seed in range(given.repeats):
        for path in (path for path in paths if (path.stem, seed) not in records):
            started = time.process_time()
            record = {"study": path.stem, "seed": seed, **run_study(path, seed=seed)}
            records[path.stem, seed] = record
            with given.results.open("a") as file:
                print(json.dumps(record), file=file)
            print(f"{path.stem}, seed {seed}: {time.process_time() - started:.1f} s", flush=True)

    for path in paths:
        if own := [record for (study, _), record in records.items() if study == path.stem]:
            pairs = sum(record.get("cases", 0) for record in own)
            print(f"\n{path.stem}: {len(own)} repeats" + f", {pairs} fresh cases" * bool(pairs))
            print("\n".join(answers(path.stem.partition("-")[0], own)))


if __name__ == "__main__":
    main()
