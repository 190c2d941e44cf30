"""The verdict of one round: on the candidate's constants, or on its formulas if they are better."""

from dataclasses import replace
from typing import NamedTuple

from tuner.stages.formulas import latest_feature_model
from tuner.stages.probe import AS_IT_STANDS
from tuner.stages.validate import Validation
from tuner.stats.gain import Gain
from tuner.stats.paired import PairedRuns
from tuner.stats.verdict import Judgement, Reason, Verdict, judge

DEFAULTS, CANDIDATE, FORMULAS = "defaults", "candidate", "formulas"
# The search has already found a formula's slopes to be clear, on other instances. Unseen instances
# need only confirm its lead over the constants, at this one-sided level.
_CONFIRMED = 0.9
# Where the scans saw the too-hot threshold itself move, a second proof would only lose real gains.
_AHEAD = 0.5
# If the program as it stands leads the defaults by one standard error, it must be beaten too. At
# any true lead, this lets about 4% of candidates that are no better than it pass.
_MAY_LEAD = 0.84


class RoundVerdict(NamedTuple):
    """The verdict of one validation.

    Attributes
    ----------
    judgement
        Of the arm `challenger` against the arm `baseline`.
    beats_defaults
        Whether the challenger beat the study's defaults, whatever the baseline is.
    formula_gain
        Of formulas over the constants.
    """

    judgement: Judgement
    challenger: str = CANDIDATE
    baseline: str = DEFAULTS
    beats_defaults: bool = False
    formula_gain: Gain | None = None


def judge_round(validation: Validation) -> RoundVerdict:
    """Judge a validation's candidate against the defaults, and against the program as it stands."""
    if not validation.finished:
        return RoundVerdict(Judgement(Reason.STOPPED))
    if not validation.plan.fresh:
        return RoundVerdict(Judgement(Reason.TOO_FEW_INSTANCES))
    paired = validation.paired()
    challenger, formula_gain = _best_challenger(validation, paired)
    judgement = judge(paired, DEFAULTS, challenger)
    beats_defaults, baseline = judgement.verdict is Verdict.IMPROVED, DEFAULTS
    lead = paired.gain(DEFAULTS, AS_IT_STANDS) if AS_IT_STANDS in paired.runs else None
    if lead and lead.has_interval and lead.is_likely(_MAY_LEAD):
        against = judge(paired, AS_IT_STANDS, challenger)
        beats_both = beats_defaults and against.verdict is Verdict.IMPROVED
        if lead.low > 0:  # The study's defaults are out of date.
            stands = replace(against, reason=Reason.AS_IT_STANDS, pairs_needed=None)
            judgement, baseline = against if beats_both else stands, AS_IT_STANDS
        elif beats_defaults and not beats_both:
            judgement, baseline = against, AS_IT_STANDS
    return RoundVerdict(judgement, challenger, baseline, beats_defaults, formula_gain)


def _best_challenger(validation: Validation, paired: PairedRuns) -> tuple[str, Gain | None]:
    """Formulas win only if they beat both the constants and the defaults."""
    if FORMULAS not in validation.plan.arms:
        return CANDIDATE, None
    duel = judge(replace(paired, collapses={}), CANDIDATE, FORMULAS)  # They share their collapses.
    level = _AHEAD if _follows_the_threshold(validation) else _CONFIRMED
    ahead = not duel.clearly_worse and duel.gain and duel.gain.is_likely(level)
    wins = ahead or duel.verdict is Verdict.IMPROVED
    if wins and judge(paired, DEFAULTS, FORMULAS).verdict is Verdict.IMPROVED:
        return FORMULAS, duel.gain
    return CANDIDATE, duel.gain


def _follows_the_threshold(validation: Validation) -> bool:
    model = latest_feature_model(validation.store)
    scanned = model.prior_slopes if model else {}
    return any(
        formula.slopes.keys() & scanned.get(name, {}).keys()
        for name, formula in validation.plan.formulas[FORMULAS].by_parameter.items()
    )
