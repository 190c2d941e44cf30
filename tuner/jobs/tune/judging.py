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
    formula_gain
        Of formulas over the constants.
    more_runs
        About how many more runs would decide an open question.
    """

    judgement: Judgement
    challenger: str = CANDIDATE
    baseline: str = DEFAULTS
    formula_gain: Gain | None = None
    more_runs: int | None = None


def judge_round(validation: Validation) -> RoundVerdict:
    """Judge a validation's candidate against the defaults, and against the program as it stands."""
    if not validation.finished:
        return RoundVerdict(Judgement(Reason.STOPPED))
    if not validation.plan.fresh:
        return RoundVerdict(Judgement(Reason.TOO_FEW_INSTANCES))
    paired = validation.paired()
    challenger, formula_gain = _best_challenger(validation, paired)
    judgement, baseline = judge_arm(validation, paired, challenger)
    more_runs = None
    if judgement.pairs_needed:
        more_runs = len(validation.plan.arms) * (judgement.pairs_needed - judgement.pairs)
    return RoundVerdict(judgement, challenger, baseline, formula_gain, more_runs)


def judge_arm(validation: Validation, paired: PairedRuns, arm: str) -> tuple[Judgement, str]:
    """Return the verdict on one arm, and the baseline that it is against."""
    judgement = _against_defaults(validation, paired, arm)
    lead = paired.gain(DEFAULTS, AS_IT_STANDS) if AS_IT_STANDS in paired.runs else None
    if not (lead and lead.has_interval and lead.is_likely(_MAY_LEAD)):
        return judgement, DEFAULTS
    outdated = lead.low > 0  # If so, a forecast of the gain over the defaults is of no use.
    forecast = None if outdated else validation.plan.forecasts.get(arm)
    against = judge(paired, AS_IT_STANDS, arm, forecast)
    proved = judgement.verdict is Verdict.IMPROVED
    if judgement.chosen and against.chosen:
        # The verdict is the weaker of the two.
        if not proved or (against.verdict is Verdict.IMPROVED and not outdated):
            return judgement, DEFAULTS
        return against, AS_IT_STANDS
    if outdated or proved:
        return replace(against, reason=Reason.AS_IT_STANDS, pairs_needed=None), AS_IT_STANDS
    return (against, AS_IT_STANDS) if judgement.chosen else (judgement, DEFAULTS)


def _against_defaults(validation: Validation, paired: PairedRuns, arm: str) -> Judgement:
    plan = validation.plan
    judgement = judge(paired, DEFAULTS, arm, plan.forecasts.get(arm))
    same = arm not in plan.formulas and plan.arms[arm] == plan.arms[DEFAULTS]
    if same and judgement.reason not in (Reason.STOPPED, Reason.AS_GOOD):
        return replace(judgement, reason=Reason.NO_CHANGE, expected=0.0, pairs_needed=None)
    return judgement


def _best_challenger(validation: Validation, paired: PairedRuns) -> tuple[str, Gain | None]:
    """Formulas win only if they beat the constants, and their verdict is at least as good."""
    if FORMULAS not in validation.plan.arms:
        return CANDIDATE, None
    duel = judge(replace(paired, collapses={}), CANDIDATE, FORMULAS)  # They share their collapses.
    level = _AHEAD if _follows_the_threshold(validation) else _CONFIRMED
    ahead = not duel.clearly_worse and duel.gain and duel.gain.is_likely(level)
    if not (ahead or duel.verdict is Verdict.IMPROVED):
        return CANDIDATE, duel.gain
    formulas, constants = (_against_defaults(validation, paired, a) for a in (FORMULAS, CANDIDATE))
    loses_a_proof = constants.verdict is Verdict.IMPROVED and formulas.verdict != constants.verdict
    return FORMULAS if formulas.chosen and not loses_a_proof else CANDIDATE, duel.gain


def _follows_the_threshold(validation: Validation) -> bool:
    model = latest_feature_model(validation.store)
    scanned = model.prior_slopes if model else {}
    return any(
        formula.slopes.keys() & scanned.get(name, {}).keys()
        for name, formula in validation.plan.formulas[FORMULAS].by_parameter.items()
    )
