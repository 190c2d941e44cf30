"""The plan of `tune`: probe, search, and validate the candidate against the defaults."""

from tuner.core.cases import Cases
from tuner.core.runs import MAIN, Config
from tuner.core.trials import Stage
from tuner.jobs.tune.drawing import keep_drawing
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS, FORMULAS, judge_round
from tuner.space.warm_start import WarmStart
from tuner.stages.allocate import allocate, spend_rest
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.formulas import constants_and_formulas, search_with_features
from tuner.stages.pilot import WARM_START
from tuner.stages.probe import AS_IT_STANDS, probe_as_it_stands, split_cases
from tuner.stages.short_runs import ShortRuns
from tuner.stages.validate import FEWEST_CASES, Validation, ValidationPlan, validate
from tuner.storage.records import Key

VALIDATION_SHARE = 0.16  # of the runs, for the candidate and the defaults
_USUAL_FEWEST = 6  # cases
_CASES = Key("validation_cases", int)  # at each job


def tune(ctx: Context, start: WarmStart | None = None, short_runs: bool = True) -> None:
    """Make the runs of a tuning study. `start` is an earlier study's answer to begin at."""
    arm = SearchArm(ctx.store, MAIN, ctx.store.info.parameters)
    if start:
        _set_start(ctx, arm, start)
    with keep_drawing(ctx):
        short = ShortRuns(ctx, arm, short_runs)
        cases = split_cases(ctx, [short.probe()])
        if cases is None:
            return
        baselines = {DEFAULTS: arm.defaults}
        if as_it_stands := probe_as_it_stands(ctx, arm):
            baselines[AS_IT_STANDS] = as_it_stands
        arms = len(baselines) + 1
        short.search(cases)
        size = ctx.store.decide(_CASES.at(ctx.job), lambda: _cases_to_validate(ctx, arms, cases))
        if this_round := allocate(ctx, arms * size, _least_search(ctx, cases, arms, size)):
            if short.leaves_a_search(ctx.runner.affordable(this_round.search_until)):
                search_with_features(ctx, arm, cases, this_round)
            if size or not cases.most_validation_cases:
                plan = _validation_plan(arm, baselines, cases)
                if found := short.refresh():
                    plan.arms[CANDIDATE] = arm.config(found.params)
                Validation.begin(ctx.store, this_round.number, plan)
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


def _cases_to_validate(ctx: Context, arms: int, cases: Cases) -> int:
    left = ctx.runner.affordable()
    half_of_it = left / (2 * arms)
    size = max(VALIDATION_SHARE * (left) / 2, min(_USUAL_FEWEST, half_of_it))
    for latest in Validation.all(ctx.store)[-1:]:
        size = max(size, min(judge_round(latest).judgement.pairs_needed or 0, half_of_it))
    size = min(size, cases.most_validation_cases, left / arms)
    return int(size) if size >= FEWEST_CASES else 0


def _least_search(ctx: Context, cases: Cases, arms: int, size: int) -> int:
    """A new round is not worth its validation, while the latest one could use those runs."""
    for latest in Validation.all(ctx.store)[-1:]:
        if not latest.finished or latest.looks[-1] < cases.most_validation_cases:
            return 2 * len(latest.plan.arms) * max(size, FEWEST_CASES) - arms * size
    return arms * max(FEWEST_CASES - size, 0)


def _validation_plan(arm: SearchArm, baselines: dict[str, Config], cases: Cases) -> ValidationPlan:
    constants, formulas = constants_and_formulas(arm)
    challengers = [CANDIDATE, FORMULAS] if formulas else [CANDIDATE]
    typical = arm.candidate() if formulas else constants
    risk = arm.collapse_risk(typical.params)
    return ValidationPlan(
        arms=baselines | dict.fromkeys(challengers, constants),
        held_out=cases.unseen,
        fresh=bool(cases.most_validation_cases),
        formulas={FORMULAS: formulas} if formulas else {},
        collapses=dict.fromkeys(challengers, risk) if risk else {},
    )
