"""The plan of `tune`: probe, search, and validate the candidate against the defaults."""

from tuner.core.cases import Cases
from tuner.core.runs import MAIN
from tuner.core.trials import Stage, TrialKey
from tuner.jobs.tune.drawing import keep_drawing
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS, FORMULAS, judge_round
from tuner.space.warm_start import WarmStart
from tuner.stages.allocate import allocate, spend_rest
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.formulas import constants_and_formulas, search_with_features
from tuner.stages.pilot import WARM_START
from tuner.stages.probe import probe, split_cases
from tuner.stages.validate import FEWEST_CASES, Validation, ValidationPlan, validate
from tuner.storage.records import Key

VALIDATION_SHARE = 0.16
_USUAL_FEWEST_PAIRS = 6
_PAIRS = Key("pairs", int)  # at each job


def tune(ctx: Context, start: WarmStart | None = None) -> None:
    """Make the runs of a tuning study. `start` is an earlier study's answer to begin at."""
    arm = SearchArm(ctx.store, MAIN, ctx.store.info.parameters)
    if start:
        _set_start(ctx, arm, start)
    with keep_drawing(ctx):
        cases = split_cases(ctx, [probe(ctx, arm)])
        if cases is None:
            return
        pairs = ctx.store.decide(_PAIRS.at(ctx.job), lambda: _pairs_to_validate(ctx, cases))
        if this_round := allocate(ctx, 2 * pairs, _least_search(ctx, cases, pairs)):
            if pairs:  # The defaults' trial takes its number before those of the search.
                ctx.store.trial(
                    TrialKey(Stage.VALIDATION, DEFAULTS, "0", this_round.number), arm.defaults
                )
            search_with_features(ctx, arm, cases, this_round)
            if pairs or not cases.most_validation_cases:
                Validation.begin(ctx.store, this_round.number, _validation_plan(arm, cases))
        for latest in Validation.all(ctx.store)[-1:]:
            validate(ctx, latest, cases)
        spend_rest(ctx, Stage.PROBE, {MAIN: arm.defaults}, cases)


def _set_start(ctx: Context, arm: SearchArm, start: WarmStart) -> None:
    if ctx.store.get(WARM_START):
        return
    if arm.trials(Stage.PILOT) or arm.trials(Stage.SEARCH):
        ctx.say("--from has no effect on a study that has already begun. Give a new --out.")
    else:
        ctx.store.set(WARM_START, start)


def _pairs_to_validate(ctx: Context, cases: Cases) -> int:
    left = ctx.runner.affordable()
    pairs = max(
        VALIDATION_SHARE * (ctx.runner.spent + left) / 2, min(_USUAL_FEWEST_PAIRS, left / 4)
    )
    for latest in Validation.all(ctx.store)[-1:]:
        pairs = max(pairs, min(judge_round(latest).judgement.pairs_needed or 0, left / 4))
    pairs = min(pairs, cases.most_validation_cases, left / 2)
    return int(pairs) if pairs >= FEWEST_CASES else 0


def _least_search(ctx: Context, cases: Cases, pairs: int) -> int:
    """A new round is not worth its validation, while the latest one could use those runs."""
    for latest in Validation.all(ctx.store)[-1:]:
        if not latest.finished or latest.looks[-1] < cases.most_validation_cases:
            return 2 * len(latest.plan.arms) * max(pairs, FEWEST_CASES) - 2 * pairs
    return 2 * max(FEWEST_CASES - pairs, 0)


def _validation_plan(arm: SearchArm, cases: Cases) -> ValidationPlan:
    constants, formulas = constants_and_formulas(arm)
    arms = {DEFAULTS: arm.defaults, CANDIDATE: constants}
    held_out, fresh = len(cases.held_out), bool(cases.most_validation_cases)
    if formulas:
        return ValidationPlan({**arms, FORMULAS: constants}, held_out, fresh, {FORMULAS: formulas})
    return ValidationPlan(arms, held_out, fresh)
