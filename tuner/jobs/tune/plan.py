"""The plan of `tune`: probe, search, and validate the candidate against the defaults."""

from tuner.core.cases import Cases
from tuner.core.runs import MAIN, Config
from tuner.core.trials import Stage
from tuner.jobs.tune.checking import CASES_OF_A_QUICK_CHECK, check
from tuner.jobs.tune.drawing import keep_drawing
from tuner.jobs.tune.judging import CANDIDATE, DEFAULTS, FORMULAS
from tuner.jobs.tune.pacing import Pacing
from tuner.jobs.tune.size import cap_text
from tuner.space.warm_start import WarmStart
from tuner.stages.allocate import Round, cut_short, spend_rest
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.forecast import forecast
from tuner.stages.formulas import constants_and_formulas, search_with_features
from tuner.stages.interruption import CheckNowError, offering_to_check
from tuner.stages.pilot import WARM_START
from tuner.stages.probe import AS_IT_STANDS, probe_as_it_stands, split_cases
from tuner.stages.short_result import ShortResult, searched_lengths
from tuner.stages.short_runs import ShortRuns
from tuner.stages.validate import Validation, ValidationPlan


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
        if ctx.until_clear:
            ctx.say(cap_text(ctx.runner))
        baselines = {DEFAULTS: arm.defaults}
        if as_it_stands := probe_as_it_stands(ctx, arm):
            baselines[AS_IT_STANDS] = as_it_stands
        pacing, quick = Pacing(ctx, arm, cases, len(baselines) + 1), False
        if this_round := pacing.next_round():
            quick = not _search(ctx, arm, cases, this_round, pacing, short)
            if pacing.smallest or not cases.most_validation_cases:
                plan = _validation_plan(arm, baselines, cases, short.refresh())
                Validation.begin(ctx.store, this_round.number, plan)
        latest = Validation.all(ctx.store)[-1:]
        if not latest or check(ctx, latest[0], cases, quick):
            spend_rest(ctx, Stage.PROBE, {MAIN: arm.defaults}, cases)


def _search(
    ctx: Context, arm: SearchArm, cases: Cases, this_round: Round, pacing: Pacing, short: ShortRuns
) -> bool:
    """Returns False if the user ended the search, to check its candidate now."""

    def question() -> str | None:
        size = min(CASES_OF_A_QUICK_CHECK, cases.most_validation_cases)
        if not (size and (arm.searched or searched_lengths(ctx.store))):
            return None
        return f"Check the best parameters so far, on at most {size} cases?"

    try:
        with offering_to_check(ctx, question):
            if short.search(cases):
                this_round = pacing.again(this_round)
            if short.leaves_a_search(ctx.runner.affordable(this_round.search_until)):
                search_with_features(ctx, arm, cases, this_round)
    except CheckNowError:
        ctx.runner.drain()
        cut_short(ctx, this_round)
        return False
    return True


def _set_start(ctx: Context, arm: SearchArm, start: WarmStart) -> None:
    if ctx.store.get(WARM_START):
        return
    if arm.trials(Stage.PILOT) or arm.trials(Stage.SEARCH):
        ctx.say("--from has no effect on a study that has already begun. Give a new --out.")
    else:
        ctx.store.set(WARM_START, start)


def _validation_plan(
    arm: SearchArm, baselines: dict[str, Config], cases: Cases, short: ShortResult | None
) -> ValidationPlan:
    constants, formulas = constants_and_formulas(arm)
    if short:
        constants = arm.config(short.params)
    challengers = [CANDIDATE, FORMULAS] if formulas else [CANDIDATE]
    typical = arm.candidate() if formulas else constants
    risk = arm.collapse_risk(typical.params)
    forecasts = {}
    if short:
        forecasts = {CANDIDATE: short.forecast(arm.run_count)}
    elif arm.searched:
        model, params = arm.model(), {CANDIDATE: constants.params, FORMULAS: typical.params}
        forecasts = {name: forecast(arm, model, params[name]) for name in challengers}
    return ValidationPlan(
        arms=baselines | dict.fromkeys(challengers, constants),
        held_out=cases.unseen,
        fresh=bool(cases.most_validation_cases),
        formulas={FORMULAS: formulas} if formulas else {},
        collapses=dict.fromkeys(challengers, risk) if risk else {},
        forecasts=forecasts,
    )
