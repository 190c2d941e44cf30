"""Put the article's claims to the test, by running the studies in studies/claims/.

    python -m benchmarks.claims [CLAIM...] [--repeats N] [--results FILE]

One study's interval takes its tuned parameters as given, but tuning has its own luck. So each study
is repeated with other seeds, and an answer's interval is over those repeats. Each repeat is saved
as it ends, and is not run again; delete the results file to start afresh.
"""

import argparse
import json
import math
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

import tuner
from benchmarks.common import IN_MEMORY, ROOT

STUDIES = ROOT / "studies" / "claims"
Record = dict[str, Any]
# For each claim, (strategy, baseline): the gains to print, where a study has both strategies.
CONTRASTS = {
    "1": [
        *((f"{b}_{off}", f"{b}_best") for b in ("b4", "b1") for off in ("cold", "hot")),
        *((f"b4_{start}", f"b1_{start}") for start in ("cold", "best", "hot")),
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
    compares = "strategies" in tomllib.loads(path.read_text(encoding="utf-8"))
    job = tuner.compare if compares else tuner.sweep
    result = job(path, jobs=1, **IN_MEMORY, **options)
    if result.interrupted:
        raise KeyboardInterrupt
    if not compares:
        return {"lengths": result.table.to_dict("records")}
    costs = result.final_runs.pivot(index="slot", columns="arm", values="score")
    logs = np.log(costs).mean(skipna=False).to_dict()
    return {"cases": len(costs), "mean_log_cost": logs, "tuned": result.tuned}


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
    if "lengths" in records[0]:
        factors = [math.log(record["lengths"][0]["T0_per_doubling"]) for record in records]
        ends = np.exp(interval(factors))
        lines = [line("best T0, for each doubling", ends, "x{:.3f}", 1, ("hotter", "colder"))]
        for rows in zip(*(record["lengths"] for record in records), strict=True):
            best = math.exp(np.mean([math.log(row["best_T0"]) for row in rows]))
            question = f"{rows[0]['iterations']:,} moves, T0 {best:.3g}: 2x speed"
            lines.append(line(question, interval([row["speed_gain"] for row in rows]), *gain))
        return lines
    costs = [record["mean_log_cost"] for record in records]
    lines = []
    for strategy, baseline in CONTRASTS[claim]:
        if {strategy, baseline} <= costs[0].keys():
            saved = interval([cost[baseline] - cost[strategy] for cost in costs])
            lines.append(line(f"{strategy} over {baseline}", -100 * np.expm1(-saved), *gain))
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
