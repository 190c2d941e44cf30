"""Each schedule, and what the runs did under it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from solvers.parameters.schedule import temperature
from tuner.core.parameters import SCHEDULE_ROLES, Parameter
from tuner.reporting.arms import Side
from tuner.reporting.curves import MOVES, RUNS, mean_of_runs
from tuner.reporting.html.figures import Plot, axis, axis_for, line, progress_axis
from tuner.reporting.html.frame import Group, Section
from tuner.reporting.text import counted
from tuner.search.axes import Array
from tuner.stats.gain import PERCENT

_PROGRESS = np.linspace(0, 0.99, 100)
_CLOSE_UP = 0.7


def schedules(parameters: Sequence[Parameter]) -> dict[str, dict[str, Parameter]]:
    """Return each phase's parameters by role."""
    phases: dict[str, dict[str, Parameter]] = defaultdict(dict)
    for parameter in parameters:
        numeric = not any(isinstance(choice, str) for choice in parameter.choices)
        if parameter.role and parameter.role in SCHEDULE_ROLES and numeric:
            phases[parameter.phase][parameter.role] = parameter
    return phases


def section(parameters: Sequence[Parameter], sides: list[Side], direction: str) -> Section:
    word = "Score" if direction == "maximize" else "Cost"
    traced = [side for side in sides if side.curves.runs]
    plots = [*_temperatures(parameters, sides), _acceptance(traced), *_costs(traced, word)]
    text = ""
    if traced:
        same = ", on the same instances and seeds for each" if len(traced) > 1 else ""
        text = f"Measured curves come from {counted(traced[0].curves.runs, 'traced run')}{same}."
    return Section("cooling", "Through a run", text, [Group("", plots, columns=2)])


def _temperatures(parameters: Sequence[Parameter], sides: list[Side]) -> Iterator[Plot]:
    for phase, roles in schedules(parameters).items():
        if "T0" not in roles or len(roles) < 2:
            continue  # The schedule's shape is the solver's secret.
        curves = [
            _temperature({role: float(side.params[p.name]) for role, p in roles.items()})
            for side in sides
        ]
        yield Plot(
            f"Temperature: {phase}" if phase else "Temperature",
            [line(_PROGRESS, y, s.name, s.look) for s, y in zip(sides, curves, strict=True)],
            progress_axis(),
            axis_for(np.ravel(curves), "Temperature"),
            "Drawn as exponential cooling, or linear to an end of 0." if "T1" in roles else "",
        )


def _temperature(values: dict[str, float]) -> Array:
    start = values["T0"]
    if "T1" not in values:
        return temperature(_PROGRESS, start, values.get("paramA", 0), values.get("paramB", 0))
    if min(start, values["T1"]) <= 0:
        return start + (values["T1"] - start) * _PROGRESS
    return start * (values["T1"] / start) ** _PROGRESS


def _acceptance(sides: list[Side]) -> Plot:
    lines = [
        line(s.curves.middles, 100 * s.curves.rate("accepted", (RUNS, MOVES)), s.name, s.look)
        for s in sides
    ]
    y = axis("Accepted", unit=PERCENT, rangemode="tozero")
    return Plot("Acceptance of all moves", lines, progress_axis(), y)


def _costs(sides: list[Side], word: str) -> Iterator[Plot]:
    costs = [mean_of_runs(side.curves.cost) for side in sides]
    views = [(word, 0.0)]
    if len(sides) > 1 and min(side.curves.bins for side in sides) >= 10:
        views.append((f"{word} near the end", _CLOSE_UP))
    for title, start in views:
        lines, shown = [], []
        for side, cost in zip(sides, costs, strict=True):
            late = side.curves.progress >= start
            lines.append(line(side.curves.progress[late], cost[late], side.name, side.look))
            shown += cost[late].tolist()
        yield Plot(title, lines, progress_axis(start), axis_for(shown, f"Mean {word.lower()}"))
