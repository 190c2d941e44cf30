"""irace, with a run of its own for each budget, since it plans its races from the budget.

Its settings are its defaults, but for the t-test, which its guide advises when the goal is the best
mean cost. The start is its initial configuration. irace.R asks for each solver run over a pipe.
Set RSCRIPT to choose among installations of R.
"""

import math
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.race.bed import Bed
from tuner.core.runs import Case, Params

_SCRIPT = Path(__file__).with_name("irace.R")


def _declaration(p: Any) -> str:
    if p.kind == "choice":
        return f'{p.name} "" c ({", ".join(f"c{n}" for n in range(len(p.choices)))})'
    kind = ("i" if p.kind == "int" else "r") + ",log" * p.log
    return f'{p.name} "" {kind} ({p.low:.15g}, {p.high:.15g})'


def _digits(bed: Bed) -> int:
    """irace rounds to decimals, and a tiny temperature or a rate near 1 needs many."""
    numbers: list[Any] = [p for p in bed.ranges if not p.choices]
    smallest = min((p.low if p.log else p.high - p.low for p in numbers), default=1)
    return min(max(6, 3 - math.floor(math.log10(smallest))), 15)


def _point(bed: Bed, words: Sequence[str]) -> Params:
    return {
        p.name: p.choices[int(word[1:])] if p.kind == "choice" else float(word)
        for p, word in zip(bed.ranges, words, strict=True)
    }


def irace(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    start = [f"c{p.choices.index(p.default)}" if p.choices else str(p.default) for p in bed.ranges]
    command = [
        os.environ.get("RSCRIPT", "Rscript"),
        str(_SCRIPT),
        ";".join(map(_declaration, bed.ranges)),
        " ".join(p.name for p in bed.ranges) + ";" + " ".join(start),
        *map(str, (len(bed.instances), seed, _digits(bed), *budgets)),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:
        assert r.stdin and r.stdout
        for line in r.stdout:
            match line.split():
                case ["@run", instance, run_seed, *words]:
                    case = Case(bed.instances[int(instance) - 1], int(run_seed))
                    print(bed.loss(_point(bed, words), case), file=r.stdin, flush=True)
                case ["@best", budget, *words]:
                    yield int(budget), bed.params(_point(bed, words))
    if r.returncode:
        raise RuntimeError(f"irace ended with status {r.returncode}")
