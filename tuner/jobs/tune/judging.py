"""The verdict of one round: on the candidate's constants, or on its formulas if they are better."""

from typing import NamedTuple

from tuner.stages.formulas import latest_feature_model
from tuner.stages.validate import Validation
from tuner.stats.gain import Gain
from tuner.stats.verdict import Judgement, Reason, Verdict, judge

DEFAULTS, CANDIDATE, FORMULAS = "defaults", "candidate", "formulas"
# The search has already found a formula's slopes to be clear, on other instances. Unseen instances
# need only confirm its lead over the constants, at this one-sided level.
_CONFIRMED = 0.9
# Where the scans saw the too-hot threshold itself move, a second proof would only lose real gains.
_AHEAD = 0.5


class RoundVerdict(NamedTuple):
    """`judgement` is about the arm `challenger`. `formula_gain` is over the constants."""

    judgement: Judgement
    challenger: str = CANDIDATE
    formula_gain: Gain | None = None


def judge_round(validation: Validation) -> RoundVerdict:
    """Judge a validation. Its formulas win only if they beat both the other arms."""
    if not validation.finished:
        return RoundVerdict(Judgement(Reason.STOPPED))
    if not validation.plan.fresh:
        return RoundVerdict(Judgement(Reason.TOO_FEW_INSTANCES))
    paired = validation.paired()
    of_constants = judge(paired, DEFAULTS, CANDIDATE)
    if FORMULAS not in validation.plan.arms:
        return RoundVerdict(of_constants)
    duel, of_formulas = judge(paired, CANDIDATE, FORMULAS), judge(paired, DEFAULTS, FORMULAS)
    level = _AHEAD if _follows_the_threshold(validation) else _CONFIRMED
    ahead = duel.reason is not Reason.CANDIDATE_FAILS and duel.gain and duel.gain.is_likely(level)
    if (ahead or duel.verdict is Verdict.IMPROVED) and of_formulas.verdict is Verdict.IMPROVED:
        return RoundVerdict(of_formulas, FORMULAS, duel.gain)
    return RoundVerdict(of_constants, CANDIDATE, duel.gain)


def _follows_the_threshold(validation: Validation) -> bool:
    model = latest_feature_model(validation.store)
    scanned = model.prior_slopes if model else {}
    return any(
        formula.slopes.keys() & scanned.get(name, {}).keys()
        for name, formula in validation.plan.formulas[FORMULAS].by_parameter.items()
    )
