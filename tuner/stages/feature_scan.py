"""The pilot of a study with features: each schedule's temperature, on far-apart instances."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from tuner.core.cases import Cases
from tuner.core.runs import Case
from tuner.execution.runner import Limit
from tuner.search.axes import Array, Axis, Point
from tuner.space.features.model import FeatureModel, Slopes, parameter_groups
from tuner.space.features.thresholds import Scan, find_thresholds, fit_trend, spread_out
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.temperature_posterior import TemperaturePosterior
from tuner.stages.arm import Tuning

_FIRST_RUNS, _BISECTIONS = 4, 3  # on each instance
_SCAN_SHARE, _MAX_SCANS = 0.16, 12
_TOWARDS_THE_CLIFF = 1.5  # from the dip, in ln T


def scan_instances(
    tuning: Tuning, cases: Cases, limit: Limit, names: list[str], runs: float
) -> FeatureModel:
    """Place the search's search_space, and return a first feature_model, in a share of `runs`."""
    space = tuning.space
    offsets = np.array([space.offsets(name) for name in names])
    spreads = offsets.std(axis=0)
    # The scans reach both ways from the pilot's answer, so the pilot runs on middling instances.
    middling = copy(cases)
    nearest = np.argsort(np.linalg.norm(offsets / spreads, axis=1), kind="stable")
    middling.searched = [names[row] for row in nearest]
    axes = tuning.place(middling, limit)
    centre = {axis.name: axis.centre for axis in axes}
    heats = [axis for axis in axes if is_log_temperature(axis)]
    count = runs * _SCAN_SHARE // (_FIRST_RUNS + _BISECTIONS) // max(len(heats), 1)
    chosen = spread_out(offsets, tuning.kept("scans", int(min(count, _MAX_SCANS))))
    scanned = [cases.search(cases.searched.index(names[row])) for row in chosen]
    ranges = space.feature_model.ranges
    logs = [math.log(span.high / span.low) if span.log else 2.0 for span in ranges.values()]
    reach = min(2.0 + 0.5 * max(logs), 6.0)
    slopes: Slopes = {}
    prior_stds: Slopes = {}
    for axis, knob in zip(heats, parameter_groups(space.tuned, space.parameters), strict=False):
        scans = _scan(tuning, axis, centre, scanned, reach, limit) if len(scanned) > 1 else []
        if not scans:
            continue
        cliffs = np.array([cliff.heat for cliff in find_thresholds(scans)])
        trend, errors = fit_trend(cliffs, offsets[chosen], spreads)
        if trend.any():
            for into, values in ((slopes, trend), (prior_stds, errors)):
                found = {k: float(f"{v:.3g}") for k, v in zip(ranges, values, strict=True) if v}
                into.update(dict.fromkeys((parameter.name for parameter in knob), found))
            axes[axes.index(axis)] = centred(axis, _dip(axis, scans, offsets[chosen] @ trend))
    tuning.note_axes(axes)
    return replace(space.feature_model, slopes=slopes, prior_slopes=slopes, prior_stds=prior_stds)


def _scan(
    tuning: Tuning, axis: Axis, centre: Point, cases: list[Case], reach: float, limit: Limit
) -> list[Scan]:
    """Run a coarse grid on all the cases, then bisect for their cliffs. Empty if runs ran out."""
    grid = axis.centre + _TOWARDS_THE_CLIFF + np.linspace(-reach, reach, _FIRST_RUNS)
    # Staggered, so that the scans do not all step over the same heats.
    wanted = [grid + reach / 5 * (number % 3 - 1) for number in range(len(cases))]
    seen: list[dict[float, float]] = [{} for _ in cases]
    # Many workers make all the further runs at once, across the gap that the grid leaves.
    at_once = tuning.breadth > 1
    across = np.linspace(-1, 1, _BISECTIONS) * (grid[1] - grid[0]) / 4 if at_once else np.zeros(1)
    for step in range(2 if at_once else 1 + _BISECTIONS):
        tries = [
            (number, heat)
            for number, heats in enumerate(wanted)
            for heat in np.unique(np.clip(heats, axis.floor, axis.ceiling)).tolist()
            if heat not in seen[number]
        ]
        runs = [({**centre, axis.name: heat}, cases[number]) for number, heat in tries]
        costs = tuning.evaluate(f"trend/{axis.name}/{step}", runs, limit)
        if len(costs) < len(runs):
            return []
        for (number, heat), cost in zip(tries, costs, strict=True):
            seen[number][heat] = cost
        scans = [Scan(*np.array(sorted(own.items())).T) for own in seen]
        wanted = [cliff.next_try + across for cliff in find_thresholds(scans)]
    return scans


def _dip(axis: Axis, scans: list[Scan], shifts: Array) -> float:
    """Return the dip of a typical instance, on which the trend lines the scans up."""
    heats = np.concatenate([scan.heats - shift for scan, shift in zip(scans, shifts, strict=True)])
    costs = np.concatenate([scan.costs for scan in scans])
    blocks = np.repeat(np.arange(len(scans)), [len(scan.heats) for scan in scans])
    return TemperaturePosterior(axis.centre, heats, costs, blocks).place
