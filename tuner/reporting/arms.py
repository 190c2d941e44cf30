"""The configurations that the page sets side by side, with their traces."""

from typing import NamedTuple

from tuner.core.runs import Params
from tuner.jobs.tune.answer import TuneResult
from tuner.reporting.curves import Curves
from tuner.reporting.html.figures import BLUE, ORANGE, Spec
from tuner.stats.verdict import IMPROVED


class Side(NamedTuple):
    name: str
    subject: str  # its name in a sentence
    params: Params
    look: Spec
    curves: Curves


def candidate_name(result: TuneResult) -> str:
    return "Tuned" if result.verdict == IMPROVED else "Candidate"


def sides_of(result: TuneResult) -> list[Side]:
    """Return the candidate, once there is one, and the defaults; both traced on the same cases."""
    pairs = [
        (old.outcome.trace, new.outcome.trace)
        for old, new in (result.check.pairs() if result.check else [])
        if old.outcome.trace and new.outcome.trace
    ]
    first = [run.outcome.trace for t in result.store.under("defaults/") for run in t.ordered_runs()]
    curves = Curves([old for old, _ in pairs] or [trace for trace in first if trace])
    dashed = {"color": ORANGE, "dash": "dash"}
    defaults = Side("Defaults", "the defaults", result.defaults, dashed, curves)
    if not result.check and result.candidate == result.defaults:
        return [defaults]
    subject = "the tuned parameters" if result.verdict == IMPROVED else "the candidate"
    curves = Curves([new for _, new in pairs])
    candidate = Side(candidate_name(result), subject, result.candidate, {"color": BLUE}, curves)
    return [candidate, defaults]
