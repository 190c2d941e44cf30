"""Parameters that the solver seems not to read."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import pandas as pd

from tuner.core.findings import FindingKind, unused_parameter
from tuner.core.runs import Status
from tuner.jobs.tune.answer import TuneAnswer
from tuner.stages.direction import DIRECTION
from tuner.stages.probe import AS_IT_STANDS
from tuner.storage.tables import SAME_TASK

_SAME_ANSWERS = 6  # pairs of runs that it takes to call a parameter unused
_CASES_COMPARED, _RUNS_COMPARED = 100, 24


def unused_parameters(result: TuneAnswer) -> Iterator[str]:
    """Name the parameters that often differed between runs of one case, and never had an effect."""
    known = {f.subject for f in result.findings if f.kind is FindingKind.UNUSED_PARAMETER}
    for name in sorted(_without_effect(result) - known):
        evidence = (
            "runs that differed in it gave exactly the same answers. "
            "Check its spelling in the solver, and that its value is used."
        )
        yield unused_parameter(name, evidence).message


def _without_effect(result: TuneAnswer) -> set[str]:
    """Equal answers may also come from a region in which one parameter hides the others.

    There the solver fails, gives up, or skips a step. So failures and a case's worst answer do not
    count. Nor do pairs that all share one value of another parameter, unless that is its default.
    """
    table = result.trial_parameters
    codes = np.column_stack([pd.factorize(table[name])[0] for name in table.columns])
    no_effect, effective = defaultdict(list), set()
    for trials, answers, worst in _cases(result):
        rows = table.index.get_indexer(pd.Index(trials))
        for i, j in combinations(range(len(rows)), 2):
            differing = frozenset(np.flatnonzero(codes[rows[i]] != codes[rows[j]]).tolist())
            if answers[i] != answers[j]:
                effective.add(differing)
            elif not worst[i]:
                no_effect[differing].append(rows[i])
    if not effective:  # Nothing mattered, which is another finding.
        return set()

    unused: set[str] = set()
    defaults = np.array([result.defaults.get(name) for name in table.columns], dtype=object)
    for group, own in no_effect.items():
        # A plateau also gives equal answers, but elsewhere the same parameters make a difference.
        if len(own) < _SAME_ANSWERS or any(some <= group for some in effective):
            continue
        values = table.iloc[own].to_numpy(dtype=object)
        hiding = (values == values[0]).all(axis=0) & (values[0] != defaults)
        if set(np.flatnonzero(hiding).tolist()) <= group:
            unused.update(table.columns[list(group)])
    return unused


def _cases(
    result: TuneAnswer,
) -> Iterator[tuple[list[int], list[tuple[str, float, str]], list[bool]]]:
    """Yield some runs of each case: their trials, their answers, and whether each is the worst."""
    runs = result.all_runs
    runs = runs[~runs["arm"].isin([AS_IT_STANDS, DIRECTION]) & (runs["digest"] != "")]
    for _, own in islice(runs.groupby(SAME_TASK, dropna=False, sort=False), _CASES_COMPARED):
        first = own.head(_RUNS_COMPARED)
        gains = result.info.direction.sign * first["score"]
        worst = (first["status"] != Status.OK) | ((gains == gains.min()) & (gains < gains.max()))
        answers = zip(first["status"], first["score"].fillna(0), first["digest"], strict=True)
        yield first["trial"].tolist(), list(answers), worst.tolist()
