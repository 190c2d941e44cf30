"""The pilot of a study with features: each schedule's temperature, on instances far apart."""

import math
from dataclasses import replace

import numpy as np

from tuner.core.budget import Budget
from tuner.core.cases import Cases
from tuner.core.parameters import Parameter
from tuner.core.runs import Case
from tuner.search.axes import Array, Axis
from tuner.space import constants
from tuner.space.feature_model import FeatureModel, Slopes, parameter_groups
from tuner.space.features.thresholds import Scan, find_thresholds, fit_trend, spread_out
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.space import ParameterSpace
from tuner.space.temperature_posterior import TemperaturePosterior
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.pilot import pilot, run_points, scan_density
from tuner.storage.records import Key

_SCANNED_INSTANCES = Key("scanned_instances", int)


def scan_instances(
    ctx: Context, arm: SearchArm, cases: Cases, budget: Budget, runs: int
) -> FeatureModel:
    """Place the ranges of the search, and return a first feature model.

    Parameters
    ----------
    runs
        Of the whole search. The scans take a share of them.
    """
    space, names = arm.space, list(arm.space.features)
    offsets = np.array([space.offsets(name) for name in names])  # (instances, features)
    spreads = offsets.std(axis=0)
    # The scans reach both ways from the pilot's answer, so the pilot runs on typical instances.
    nearest = np.argsort(np.linalg.norm(offsets / spreads, axis=1), kind="stable")
    pilot(ctx, arm, cases.searching([names[row] for row in nearest]), budget)
    axes = arm.axes()
    temperatures = _temperatures(space, axes)

    runs_each = constants.THRESHOLD_GRID_RUNS + constants.THRESHOLD_BISECTIONS
    affordable = runs * constants.THRESHOLD_SCAN_SHARE // runs_each // max(len(temperatures), 1)
    count = int(min(affordable, constants.MAX_THRESHOLD_SCANS))
    chosen = spread_out(offsets, ctx.store.decide(_SCANNED_INSTANCES.at(arm.name), lambda: count))
    scanned = [cases.for_search(cases.searched.index(names[row])) for row in chosen]
    if len(scanned) < 2:
        return space.feature_model

    slopes: Slopes = {}
    stds: Slopes = {}
    for axis, group in temperatures:
        scans = _scan(ctx, arm, axis, scanned, budget)
        if not scans:
            continue
        thresholds = np.array([found.log_temperature for found in find_thresholds(scans)])
        trend, errors = fit_trend(thresholds, offsets[chosen], spreads)
        if trend.any():
            for parameter in group:
                slopes[parameter.name] = _by_feature(space.feature_model, trend)
                stds[parameter.name] = _by_feature(space.feature_model, errors)
            best = _best_on_typical(axis, scans, offsets[chosen] @ trend)
            axes[axes.index(axis)] = centred(axis, best)
    arm.set_axes(axes)
    return replace(space.feature_model, slopes=slopes, prior_slopes=slopes, prior_stds=stds)


def _temperatures(space: ParameterSpace, axes: list[Axis]) -> list[tuple[Axis, list[Parameter]]]:
    """Return each group of temperatures that may follow features, after the axis that moves it."""
    by_name = {axis.name: axis for axis in axes if is_log_temperature(axis)}
    found = {}
    for group in parameter_groups(space.tuned, space.parameters):
        part = space.part_of(group[0].name)
        if part and part not in found and group[0].role in ("T0", "T1"):
            found[part] = next(by_name[a.name] for a in part.axes() if a.name in by_name), group
    return list(found.values())


def _by_feature(model: FeatureModel, values: Array) -> dict[str, float]:
    named = zip(model.ranges, values, strict=True)
    return {feature: float(f"{value:.3g}") for feature, value in named if value}


def _reach(model: FeatureModel) -> float:
    """Return how far a scan goes each way, in ln T. Features that vary more need wider scans."""
    widest = max(
        math.log(span.high / span.low) if span.log else constants.LINEAR_FEATURE_LOG_RANGE
        for span in model.ranges.values()
    )
    reach = constants.THRESHOLD_HALF_RANGE_BASE + constants.THRESHOLD_HALF_RANGE_SLOPE * widest
    return min(reach, constants.THRESHOLD_HALF_RANGE_MAX)


def _scan(
    ctx: Context, arm: SearchArm, axis: Axis, cases: list[Case], budget: Budget
) -> list[Scan]:
    """Run a coarse grid on each case, then bisect for its too-hot threshold.

    The list is empty if the budget ran out.
    """
    centre = {other.name: other.centre for other in arm.axes()}
    reach = _reach(arm.space.feature_model)
    steps = np.linspace(-reach, reach, constants.THRESHOLD_GRID_RUNS)
    grid = axis.centre + constants.THRESHOLD_GRID_OFFSET + steps
    # The grids are staggered, so that they do not all miss the same temperatures.
    stagger = reach / constants.THRESHOLD_STAGGER_DIVISOR
    wanted = [grid + stagger * (number % 3 - 1) for number in range(len(cases))]
    rounds, across = 1 + constants.THRESHOLD_BISECTIONS, np.zeros(1)
    if scan_density(ctx, arm) > 1:  # Many workers make all the further runs at once.
        across = np.linspace(-1, 1, constants.THRESHOLD_BISECTIONS) * (grid[1] - grid[0])
        rounds, across = 2, across / constants.THRESHOLD_GAP_DIVISOR
    seen: list[dict[float, float]] = [{} for _ in cases]  # the cost at each ln T
    for step in range(rounds):
        tries = [
            (number, value)
            for number, values in enumerate(wanted)
            for value in np.unique(np.clip(values, axis.floor, axis.ceiling)).tolist()
            if value not in seen[number]
        ]
        runs = [({**centre, axis.name: value}, cases[number]) for number, value in tries]
        costs = run_points(ctx, arm, f"trend/{axis.name}/{step}", runs, budget)
        if len(costs) < len(runs):
            return []
        for (number, value), cost in zip(tries, costs, strict=True):
            seen[number][value] = cost
        scans = [Scan(*np.array(sorted(own.items())).T) for own in seen]
        wanted = [found.next_try + across for found in find_thresholds(scans)]
    return scans


def _best_on_typical(axis: Axis, scans: list[Scan], shifts: Array) -> float:
    """Return the best ln T of a typical instance. The trend's `shifts` align the scans on it."""
    tried = np.concatenate(
        [scan.log_temperatures - shift for scan, shift in zip(scans, shifts, strict=True)]
    )
    costs = np.concatenate([scan.costs for scan in scans])
    blocks = np.repeat(np.arange(len(scans)), [len(scan.costs) for scan in scans])
    return TemperaturePosterior(axis.centre, tried, costs, blocks).place
