"""A search that also learns how the best parameters depend on the instances' features."""

import math
import time
from dataclasses import replace
from functools import partial

from solvers.parameters.formulas import NO_FORMULAS, Formulas
from tuner.core.budget import Budget
from tuner.core.cases import Cases
from tuner.core.runs import Config
from tuner.core.trials import Stage, TrialKey
from tuner.execution.runner import Request
from tuner.space import constants
from tuner.space.feature_model import FeatureModel
from tuner.space.features.fitting import best_constants, refined
from tuner.space.observations import recommended
from tuner.space.warm_start import carried_slopes
from tuner.stages.allocate import Round
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.feature_scan import scan_instances
from tuner.stages.features import FEATURES, features_of, read_features
from tuner.stages.pilot import WARM_START
from tuner.stages.search import search
from tuner.storage.records import Key
from tuner.storage.store import Store

_FEATURE_MODEL = Key("feature_model", FeatureModel)  # at each step that fitted one
_PLANNED_RUNS = Key("planned_runs", int)
_FEATURE_RUNS = Key("feature_runs", int)
_SEARCH_BEGAN = Key("search_began", int)  # at each round: the study's runs by then


def latest_feature_model(store: Store) -> FeatureModel | None:
    return next(reversed(store.get_all(_FEATURE_MODEL).values()), None)


def load_feature_model(store: Store, arm: SearchArm) -> bool:
    """Give the arm's space the latest feature model. Returns whether there is one."""
    model = latest_feature_model(store)
    if model:
        arm.space.feature_model = model
        arm.space.features = dict(store.get_all(FEATURES))
    return model is not None


def search_with_features(ctx: Context, arm: SearchArm, cases: Cases, this_round: Round) -> None:
    """Search for formulas if the instances' features vary, and otherwise for constants."""
    store, until = ctx.store, this_round.search_until
    # The other samplers compare points on a fixed panel of a few instances.
    if store.info.sampler == "block" and cases.unseen and not latest_feature_model(store):
        runs = partial(ctx.runner.affordable, until)
        _begin(ctx, arm, cases, until, store.decide(_PLANNED_RUNS.at(ctx.job), runs))
    if not load_feature_model(store, arm):
        search(ctx, arm, cases, until, this_round.step(arm.name), this_round.has_paid)
        return
    cases = cases.searching([name for name in cases.searched if name in arm.space.features])
    began = store.decide(_SEARCH_BEGAN.at(this_round.number), lambda: ctx.runner.spent)
    for share in constants.REFIT_SHARES:
        step = this_round.step(arm.name, share)
        stop = ctx.stop_at(step, partial(_end_of_step, ctx, arm, cases, until, began, share))
        search(ctx, arm, cases, stop, step, this_round.has_paid)
        refit = _FEATURE_MODEL.at(ctx.job, step)
        arm.space.feature_model = store.decide(refit, partial(_refitted, arm))


def _end_of_step(
    ctx: Context, arm: SearchArm, cases: Cases, until: Budget, began: int, share: float
) -> Budget:
    """Return the point at which `share` of the round's search is done."""
    done, left = ctx.runner.spent - began, ctx.runner.affordable(until)
    if share == 1 and arm.space.feature_model.slopes:  # The validation will have a third arm.
        most = cases.most_validation_cases / max(done + left, 1)
        share -= min(constants.FORMULA_VALIDATION_SHARE, most)
    more = max(share * (done + left) - done, 0.0)
    if until.counts_runs:
        return Budget(math.floor(ctx.runner.spent + more))
    now = time.monotonic()
    return Budget(deadline=now + (until.deadline - now) * more / max(left, 1))


def _begin(ctx: Context, arm: SearchArm, cases: Cases, until: Budget, runs: int) -> None:
    """Read the features and, if they vary, store a first feature model."""
    if runs < constants.MIN_RUNS_FOR_FORMULAS:
        return
    features = _features_of_searched(ctx, arm, cases, until, runs)
    model = FeatureModel.flat(list(features.values()))
    if not model.ranges:
        return
    arm.space.features = dict(features)
    start = ctx.store.get(WARM_START)
    if start and (inherited := carried_slopes(arm.space, start, model.ranges)):
        model = replace(model, slopes=inherited, prior_slopes=inherited)
    else:
        arm.space.feature_model = model
        model = scan_instances(ctx, arm, cases, until, runs)
    ctx.store.set(_FEATURE_MODEL.at("first"), model)


def _features_of_searched(
    ctx: Context, arm: SearchArm, cases: Cases, until: Budget, runs: int
) -> dict[str, dict[str, float]]:
    """Where only a run tells the features, the defaults run on as many instances as is cheap."""
    names = cases.searched[: constants.MAX_FEATURE_INSTANCES]
    if cases.endless:  # Reading an instance's features may need it to be generated.
        names = names[: runs // 2]
    made = []
    if read_features(ctx, names[0]) is None:
        affordable = runs // constants.RUNS_PER_FEATURE_RUN
        names = names[: ctx.store.decide(_FEATURE_RUNS.at(arm.name), lambda: affordable)]
        trial = ctx.store.trial(TrialKey(Stage.PROBE, arm.name, "features"), arm.defaults)
        requests = (Request(trial, slot, cases.for_search(slot)) for slot in range(len(names)))
        ctx.runner.run_each(requests, until)
        ctx.store.finish(trial)
        made = trial.ordered_runs()
    else:
        sample = names[: constants.FEATURE_SAMPLE_INSTANCES]
        if not FeatureModel.flat([read_features(ctx, name) or {} for name in sample]).ranges:
            return {}
    known = {name: features_of(ctx, name, made) for name in names}
    return {name: features for name, features in known.items() if features}


def _refitted(arm: SearchArm) -> FeatureModel:
    space = arm.space
    for _ in range(constants.FEATURE_REFIT_STEPS):
        seen = arm.observations()[-constants.FEATURE_REFIT_RUNS :]
        before, space.feature_model = space.feature_model, refined(arm.model(seen), space, seen)
        if space.feature_model == before:
            break
    return space.feature_model


def constants_and_formulas(arm: SearchArm) -> tuple[Config, Formulas]:
    """Return the best constants, and formulas that may do better than some of them."""
    space = arm.space
    if not space.feature_model.slopes:
        return arm.candidate(), NO_FORMULAS
    model = arm.model()
    typical = recommended(model, space)
    best = best_constants(model, space, typical, list(space.features))
    return arm.config(best), space.feature_model.formulas(typical, space.parameters)
