"""The candidate and the defaults, as the page shows them."""

from tuner.core.trials import Stage
from tuner.jobs.tune.answer import TuneAnswer
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS
from tuner.reporting.arms import Arm, paired_traces
from tuner.reporting.curves import Curves
from tuner.reporting.html.figures import BLUE, ORANGE


def candidate_name(result: TuneAnswer) -> str:
    return "Tuned" if result.uses_candidate else "Candidate"


def arms_of(result: TuneAnswer) -> list[Arm]:
    """Return the candidate, once there is one, and the defaults; both traced on the same cases."""
    traces, runs = paired_traces(result.validation_runs, [DEFAULTS, CANDIDATE]), result.all_runs
    first = runs.loc[runs["phase"] == Stage.PROBE, "trace"].dropna().tolist()
    look = {"color": ORANGE, "dash": "dash"}
    curves = Curves(traces[DEFAULTS] or first)
    defaults = Arm("Defaults", "the defaults", result.defaults, look, curves)
    if not result.validation and result.candidate == result.defaults:
        return [defaults]
    subject = "the tuned parameters" if result.uses_candidate else "the candidate"
    curves = Curves(traces[CANDIDATE])
    candidate = Arm(candidate_name(result), subject, result.candidate, {"color": BLUE}, curves)
    return [candidate, defaults]
