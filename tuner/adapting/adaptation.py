"""A search that learns a dependence on the features as it goes."""

import math
import time
from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np

from solvers.formulas import NO_FORMULAS, Formulas
from tuner.adapting.dependence import Dependence, Slopes, knobs
from tuner.adapting.features import features_of
from tuner.adapting.fitting import best_constants, refined
from tuner.adapting.trend import fit_trend, spread_out
from tuner.cases import Cases
from tuner.cooling import centred, is_heat
from tuner.dip import DipEstimate
from tuner.evidence import observations, recommended
from tuner.rounds import Round
from tuner.runner import Job, Limit, Runner
from tuner.runs import Params
from tuner.search.axes import Box
from tuner.search.model import Model
from tuner.tuning import DEPENDENCE, Tuning, recall_dependence

FEWEST_RUNS = 100  # of search; with fewer, constants are all that can be learnt
_GLANCE = 12  # instances that show whether any feature varies
_MAX_INSTANCES = 200
_RUNS_PER_SCOUT = 12
_SCAN_RUNS, _SCAN_SHARE, _MAX_SCANS = 7, 0.16, 12
_TOWARDS_THE_CLIFF = 1.0  # It shows where the dip is, and the cold plateau does not.
_STAGES = (0.3, 0.6, 1.0)  # shares of the search after which the dependence is refitted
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
    # The shares are of the round's whole search, part of which may have come before a stop.
    begun = tuning.kept(f"stages_from/{len(list(Round.all(store)))}", spent - checked)
    done = spent - checked - begun
    for share in _STAGES:
        if share == _STAGES[-1] and tuning.space.dependence.slopes:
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
    """Read the features and, if they vary, store a first dependence on them."""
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
        if not Dependence.flat(glance).ranges:
            return
        known = {name: features_of(runner, name) for name in names}
    features = {name: values for name, values in known.items() if values}
    dependence = Dependence.flat(list(features.values()))
    if not dependence.ranges:
        return
    tuning.space.features = features
    if inherited := tuning.inherited_slopes(dependence):
        dependence = replace(dependence, slopes=inherited)
    else:
        tuning.space.dependence = dependence
        dependence = _scan_instances(runner, tuning, cases, limit, list(features), runs)
    runner.store.note(DEPENDENCE, dependence.to_json())


def _scan_instances(
    runner: Runner, tuning: Tuning, cases: Cases, limit: Limit, names: list[str], runs: float
) -> Dependence:
    """Scan each schedule's temperature on instances with far-apart features."""
    space = tuning.space
    offsets = np.array([space.offsets(name) for name in names])
    # The scans reach both ways from the pilot's answer, so the pilot runs on middling instances.
    middling = copy(cases)
    nearest = np.argsort(np.linalg.norm(offsets / offsets.std(axis=0), axis=1), kind="stable")
    middling.searched = [names[row] for row in nearest]
    axes = tuning.place(middling, limit)
    centre = {axis.name: axis.centre for axis in axes}
    heats = [axis for axis in axes if is_heat(axis)]
    count = min(runs * _SCAN_SHARE // _SCAN_RUNS // max(len(heats), 1), _MAX_SCANS)
    chosen = spread_out(offsets, tuning.kept("scans", int(count)))
    logs = [math.log(s.high / s.low) if s.log else 2.0 for s in space.dependence.ranges.values()]
    reach = min(2.0 + 0.65 * max(logs), 6.5)
    slopes: Slopes = {}
    for axis, knob in zip(heats, knobs(space.tuned, space.parameters), strict=False):
        dips, scanned = [], []
        for number, row in enumerate(chosen):
            # Staggered, so that the scans do not all step over the same heats.
            steps = np.linspace(-reach, reach, _SCAN_RUNS) + reach / 6 * (number % 3 - 1)
            steps += _TOWARDS_THE_CLIFF
            tried = np.unique(np.clip(axis.centre + steps, axis.floor, axis.ceiling))
            points = [{**centre, axis.name: heat} for heat in tried.tolist()]
            case = cases.search(cases.searched.index(names[row]))
            costs = np.array(tuning.evaluate(f"trend/{axis.name}/{number}", points, case, limit))
            if len(costs) == len(tried) > 2:
                dips.append(DipEstimate(axis.centre, tried, costs, np.zeros(len(costs), np.intp)))
                scanned.append(row)
        if len(dips) > 1:
            heat, trend = fit_trend(dips, offsets[scanned], offsets.std(axis=0))
            spans = zip(space.dependence.ranges.items(), trend.tolist(), strict=True)
            # A slope on the feature itself, not its logarithm, is as small as the feature is large.
            found = {k: round(v, 3) if span.log else float(f"{v:.3g}") for (k, span), v in spans}
            if trend.any():
                slopes |= {p.name: {k: v for k, v in found.items() if v} for p in knob}
                axes[axes.index(axis)] = centred(axis, heat)
    tuning.note_axes(axes)
    return replace(space.dependence, slopes=slopes)


def _refit(runner: Runner, tuning: Tuning) -> None:
    store, space = runner.store, tuning.space
    for _ in range(_STEPS):
        seen = observations(store.trials, space, runner.objective.direction)[-_LATEST_RUNS:]
        model = Model(Box(tuning.axes()), seen, by_size=store.notes["objective"] == "raw")
        before, space.dependence = space.dependence, refined(model, space, seen)
        if space.dependence == before:
            break
    store.note(DEPENDENCE, space.dependence.to_json())


def candidates(tuning: Tuning) -> tuple[Params, Formulas]:
    """Return the best constants, and formulas that may do better than some of them."""
    space = tuning.space
    if not space.dependence.slopes:
        return tuning.candidate(), NO_FORMULAS
    model = tuning.model()
    typical = recommended(model, space)
    constants = best_constants(model, space, typical, list(space.features))
    return constants, space.dependence.formulas(typical, space.parameters)
