"""A search that learns a feature_model on the features as it goes."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

from solvers.parameters.formulas import NO_FORMULAS, Formulas
from tuner.core.cases import Cases
from tuner.core.runs import Params
from tuner.execution.runner import Job, Limit, Runner
from tuner.search.axes import SearchSpace
from tuner.search.surrogate import Surrogate
from tuner.space.features.fitting import best_constants, refined
from tuner.space.features.model import DEPENDENCE, FeatureModel
from tuner.space.observations import observations, recommended
from tuner.stages.arm import Tuning, recall_dependence
from tuner.stages.feature_scan import scan_instances
from tuner.stages.features import features_of
from tuner.stages.validate import Round

FEWEST_RUNS = 100  # of search; with fewer, constants are all that can be learnt
_GLANCE = 12  # instances that show whether any feature varies
_MAX_INSTANCES = 200
_RUNS_PER_SCOUT = 12
_STAGES = (0.3, 0.6, 1.0)  # shares of the search after which the feature_model is refitted
_FOR_TESTING_FORMULAS = 0.28  # of the search, handed to the check, which then has three sides
_STEPS = 3
_LATEST_RUNS = 1500


def search(
    runner: Runner, tuning: Tuning, cases: Cases, limit: Limit, spare: Iterator[Job]
) -> None:
    """Search until `limit`: for formulas if the instances' features vary, else for constants."""
    store = runner.store
    if DEPENDENCE not in store.notes and tuning.may_adapt and cases.held_out:
        _begin(runner, tuning, cases, limit)
    if DEPENDENCE not in store.notes:
        tuning.search(cases, limit, spare)
        return
    recall_dependence(tuning.space, store)
    cases.searched = [name for name in cases.searched if name in tuning.space.features]
    spent, now = runner.spent, time.monotonic()
    planned = runner.affordable(limit)
    checked = _runs_in_checks(runner)
    searched = spent + runner.filled - checked
    # The shares are of the round's whole search, part of which may have come before a stop.
    begun = tuning.kept(f"stages_from/{len(list(Round.all(store)))}", searched)
    done = searched - begun
    for share in _STAGES:
        if share == _STAGES[-1] and tuning.space.feature_model.slopes:
            share -= min(_FOR_TESTING_FORMULAS, cases.max_pairs / max(planned + done, 1))
        share = max(share - (1 - share) * done / max(planned, 1), 0.0)
        filled = _runs_in_checks(runner) - checked  # Spare jobs are outside the limit.
        runs = spent + filled + share * (limit.runs - spent)
        deadline = now + share * (limit.deadline - now)
        runs, deadline = (math.inf if math.isnan(end) else end for end in (runs, deadline))
        tuning.search(cases, Limit(runs // 1 if math.isfinite(runs) else runs, deadline), spare)
        _refit(runner, tuning)


def _runs_in_checks(runner: Runner) -> int:
    return sum(len(trial.runs) for trial in runner.store.under("check/"))


def _begin(runner: Runner, tuning: Tuning, cases: Cases, limit: Limit) -> None:
    """Read the features and, if they vary, store a first feature_model on them."""
    runs = runner.affordable(limit)
    if runs < FEWEST_RUNS:
        return
    names = cases.searched[:_MAX_INSTANCES]
    if runner.objective.features(names[0]) is None:
        names = names[: tuning.kept("scouts", int(runs // _RUNS_PER_SCOUT))]
        trial = runner.store.trial("scouts", "defaults", tuning.defaults)
        runner.run_groups(([Job(trial, n, cases.search(n))] for n in range(len(names))), limit)
        runner.store.finish(trial)
        known = {name: features_of(runner, name, trial.ordered_runs()) for name in names}
    else:
        glance = [runner.objective.features(name) or {} for name in names[:_GLANCE]]
        if not FeatureModel.flat(glance).ranges:
            return
        known = {name: features_of(runner, name) for name in names}
    features = {name: values for name, values in known.items() if values}
    feature_model = FeatureModel.flat(list(features.values()))
    if not feature_model.ranges:
        return
    tuning.space.features = features
    if inherited := tuning.inherited_slopes(feature_model):
        feature_model = replace(feature_model, slopes=inherited, prior_slopes=inherited)
    else:
        tuning.space.feature_model = feature_model
        feature_model = scan_instances(tuning, cases, limit, list(features), runs)
    runner.store.note(DEPENDENCE, feature_model.to_json())


def _refit(runner: Runner, tuning: Tuning) -> None:
    store, space = runner.store, tuning.space
    for _ in range(_STEPS):
        seen = observations(store.trials, space, runner.objective.direction)[-_LATEST_RUNS:]
        model = Surrogate(
            SearchSpace(tuning.axes()), seen, by_size=store.notes["objective"] == "raw"
        )
        before, space.feature_model = space.feature_model, refined(model, space, seen)
        if space.feature_model == before:
            break
    store.note(DEPENDENCE, space.feature_model.to_json())


def candidates(tuning: Tuning) -> tuple[Params, Formulas]:
    """Return the best constants, and formulas that may do better than some of them."""
    space = tuning.space
    if not space.feature_model.slopes:
        return tuning.candidate(), NO_FORMULAS
    model = tuning.model()
    typical = recommended(model, space)
    constants = best_constants(model, space, typical, list(space.features))
    return constants, space.feature_model.formulas(typical, space.parameters)
