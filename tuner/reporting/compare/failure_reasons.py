"""Why a strategy does not work, in words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from tuner.core.runs import Run
from tuner.jobs.compare.strategies import Strategy
from tuner.reporting.curves import MOVES, Curves, total

_ROUNDING = 1e-5  # of the sum of a trace's gains, which have six digits
_SAME_ANSWERS = 6
_LONGEST_REASON = 120


def trouble_of(strategy: Strategy, tuning: Sequence[Run], final: Sequence[Run], worse: bool) -> str:
    """Return a sentence, or nothing for a strategy that works."""
    alone = strategy.plain and len(strategy.moves) == 1
    cannot = "Cannot work alone" if alone else "Does not work"
    runs = final or tuning
    failures = [outcome for _, outcome in runs if not outcome.ok]
    if failures and (final or len(failures) == len(runs)):
        status = Counter(outcome.status for outcome in failures).most_common(1)[0][0]
        reason = next(o.reason for o in failures if o.status == status).partition("\n")[0]
        why = f"({status}: {reason[:_LONGEST_REASON]})"
        if len(failures) < len(runs):
            return f"Failed in {len(failures)} of {len(runs)} final runs {why}."
        return f"{cannot}: all {len(runs)} {'final' if final else 'first'} runs failed {why}."
    traces = [outcome.trace for _, outcome in final if outcome.trace]
    if traces and _never_improves(traces):
        return f"{cannot}: it never improves on its start."
    if worse and not traces and _always_one_answer(tuning):
        return f"{cannot}, it seems: no setting changed its answer, as if it never left its start."
    return ""


def _never_improves(traces: Sequence[dict[str, Any]]) -> bool:
    curves = Curves(traces)
    gains = total(curves["gain"], MOVES)
    if not np.isfinite(gains).any():
        return False
    gains = np.nan_to_num(gains)
    if not gains.any():  # The solver may only have left its gains uncounted.
        return not np.nan_to_num(np.diff(curves.cost)).any()
    noise = _ROUNDING * np.abs(gains).sum(axis=1, keepdims=True)
    return bool((np.cumsum(gains, axis=1) <= noise).all())


def _always_one_answer(runs: Sequence[Run]) -> bool:
    answers = defaultdict(set)
    for case, outcome in runs:
        answers[case].add((outcome.score, outcome.digest))
    repeats = len(runs) - len(answers)
    return repeats >= _SAME_ANSWERS and all(len(found) == 1 for found in answers.values())
