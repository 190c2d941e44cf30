"""Why a strategy does not work, in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tuner.core.runs import Status
from tuner.core.study import Strategy
from tuner.reporting.curves import MOVES, Curves, total

_ROUNDING = 1e-5  # of the sum of a trace's gains, which have six digits
_SAME_ANSWERS = 6
_LONGEST_REASON = 120


def failure_reason(
    strategy: Strategy, tuning: pd.DataFrame, final: pd.DataFrame, worse: bool
) -> str:
    """Return a sentence, or nothing for a strategy that works.

    Parameters
    ----------
    tuning, final
        Its runs before the validation, and in it.
    worse
        Whether it is ranked below the leader.
    """
    alone = strategy.only_moves_differ and len(strategy.moves) == 1
    cannot = "Cannot work alone" if alone else "Does not work"
    runs, which = (final, "final") if len(final) else (tuning, "first")
    failures = runs[runs["status"] != Status.OK].fillna({"reason": ""})
    if len(failures) and (len(final) or len(failures) == len(runs)):
        status = failures["status"].value_counts().index[0]
        reason = failures.loc[failures["status"] == status, "reason"].iloc[0].partition("\n")[0]
        why = f"({status}: {reason[:_LONGEST_REASON]})"
        if len(failures) < len(runs):
            return f"Failed in {len(failures)} of {len(runs)} final runs {why}."
        return f"{cannot}: all {len(runs)} {which} runs failed {why}."
    traces = final["trace"].dropna().tolist()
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


def _always_one_answer(runs: pd.DataFrame) -> bool:
    cases = len(runs.drop_duplicates(["instance", "seed"]))
    answers = len(runs.drop_duplicates(["instance", "seed", "score", "digest"]))
    return len(runs) - cases >= _SAME_ANSWERS and answers == cases
