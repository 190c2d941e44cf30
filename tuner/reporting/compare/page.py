"""The page of a comparison."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tuner.core.parameters import defaults_of
from tuner.jobs.compare.answer import CompareResult
from tuner.jobs.compare.strategies import TAG, all_parameters
from tuner.reporting.arms import Side
from tuner.reporting.compare import text as wording
from tuner.reporting.curves import Curves
from tuner.reporting.diagnoses import diagnose
from tuner.reporting.html import figures
from tuner.reporting.html.figures import Plot
from tuner.reporting.html.frame import (
    Block,
    Code,
    Group,
    Headline,
    Notes,
    Section,
    Table,
    cell,
    render,
)
from tuner.reporting.sections import cooling, failures, moves
from tuner.reporting.text import counted, without_home
from tuner.reporting.tune.answer import assignments
from tuner.stats.gain import PERCENT
from tuner.stats.ranking import BEST, TIED, WORSE, Standing

_MOST_DRAWN = 8  # strategies in the plots of a run: one for each colour
_FAR = 12  # A strategy is close if the last is this many times further behind.
_MARKS = {
    BEST: {"color": figures.BLUE, "symbol": "diamond", "size": 12},
    TIED: {"color": figures.GREEN, "symbol": "circle", "size": 10},
    WORSE: {"color": figures.RED, "symbol": "square", "size": 9},
}


def comparison_page(result: CompareResult) -> str:
    sides = _sides(result)
    lead: list[Block] = [
        Notes("Which moves to keep", wording.advice(result)),
        Notes(
            "What does not work", [f"{n}: {without_home(t)}" for n, t in result.troubles.items()]
        ),
        Notes("Warnings", list(map(without_home, result.warnings)), warning=True),
        Code("The leader's parameters", assignments(result.params) * bool(result.leader)),
    ]
    sections = [
        _ranking(result),
        _parameters(result),
        _through_a_run(result, sides),
        _why(result, sides),
        failures.section(result.store),
    ]
    return render(result.name, _headline(result), lead, sections)


def _headline(result: CompareResult) -> Headline:
    facts = [
        ("Strategies", f"{len(result.strategies):,}"),
        ("Solver runs", f"{result.store.run_count:,}"),
        ("Better score", "higher" if result.store.notes["direction"] == "maximize" else "lower"),
    ]
    verdict = {"clear": "Clear winner", "tied": "Tied"}.get(result.verdict, "Unchecked")
    text, explanation = wording.answer(result), wording.conditions(result)
    return Headline(verdict, text, explanation, facts, bool(result.leader))


def _sides(result: CompareResult) -> list[Side]:
    """Return the finalists, best first, traced on the same cases."""
    names = [one.name for one in result.standings if one.name in result.tuned]
    traces = {name: [run.outcome.trace for run in result.final_runs[name]] for name in names}
    working = [some for some in traces.values() if any(some)]
    shared = [all(case) for case in zip(*working, strict=True)]
    sides = []
    for number, name in enumerate(names):
        kept = [trace for trace, by_all in zip(traces[name], shared, strict=False) if by_all]
        used = result.strategies[name].moves
        curves = Curves([_of_moves(trace, used) for trace in kept or traces[name] if trace])
        sides.append(Side(name, name, result.tuned[name], figures.style(number), curves))
    return sides


def _of_moves(trace: dict[str, Any], used: tuple[str, ...]) -> dict[str, Any]:
    """Leave out the moves that are turned off, unless the solver tried them all the same."""
    recorded = trace.get("moves", {}).items()
    return {**trace, "moves": {m: c for m, c in recorded if m in used or any(c.get("tries", ()))}}


def _ranking(result: CompareResult) -> Section:
    unit = result.ranking.unit or ""
    rows = [
        [
            place,
            row["strategy"],
            row["verdict"],
            *(cell(_three_digits(row[end]), "+,.12g", unit) for end in ("mean", "low", "high")),
            cell(row["mean_score"], ",.7g"),
            cell(row["mean_seconds"], ".3g"),
            row["failed"] or None,
            row["tuning_runs"],
        ]
        for place, row in enumerate(result.comparison.to_dict("records"), 1)
    ]
    headings = ["#", "Strategy", "Verdict", "Gain", "Low", "High", "Mean score", "Seconds"]
    table = Table("", [*headings, "Failed", "Tuning runs"], rows)
    text = (
        "Each strategy's gain over the leader, case by case. The intervals hold together with 95% "
        f"confidence, over the {counted(result.ranking.comparisons, 'pair')} of strategies. "
        "Tied means that these runs could not tell a strategy from the leader."
    )
    return Section("ranking", "Ranking", text, [*_interval_plots(result.standings, unit), table])


def _three_digits(value: float) -> float:
    return float(f"{value:.3g}")


def _closest(standings: list[Standing]) -> list[Standing]:
    """Return those near the leader, which a hopeless strategy would squeeze into a dot."""
    behind = {one.name: abs(one.gain.mean) for one in standings if one.gain}
    near = [s for s in standings if s.gain and _FAR * behind[s.name] < max(behind.values())]
    return near if len(near) > 1 else []


def _interval_plots(standings: list[Standing], unit: str) -> Iterator[Plot]:
    yield _intervals("Gain over the leader", [one for one in standings if one.gain], unit)
    yield _intervals("The closest, enlarged", _closest(standings), unit)


def _intervals(title: str, standings: list[Standing], unit: str) -> Plot:
    drawn = []
    for verdict in dict.fromkeys(one.verdict for one in standings):
        places, means, lows, highs = np.array(
            [
                (place, one.gain.mean, one.gain.low, one.gain.high)
                for place, one in enumerate(standings)
                if one.gain and one.verdict == verdict
            ]
        ).T
        mark = _MARKS.get(verdict, {"color": figures.GREY, "size": 9})
        bars = figures.error_bars(means, lows, highs)
        drawn.append(figures.points(means, places, verdict, mark, error_x=bars, hoverinfo="x"))
    # Names stand above their rows: beside them, they would leave a phone no room for the plot.
    where = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 4}
    names = [
        {"text": figures.label(one.name), "y": place, "showarrow": False, **where}
        for place, one in enumerate(standings)
    ]
    x = figures.axis("Gain" if unit == PERCENT else "Gain in score", unit=unit)
    y = figures.names_axis([""] * len(names), range=[len(names) - 0.5, -0.8], showgrid=True)
    return Plot(title, drawn, x, y, height=100 + 38 * len(names), layout={"annotations": names})


def _parameters(result: CompareResult) -> Section:
    tuned = {
        one.name: result.tuned[one.name] for one in result.standings if one.name in result.tuned
    }
    names = list(dict.fromkeys(name for params in tuned.values() for name in params))
    rows = [[name, *(cell(p.get(key), ".10g") for key in names)] for name, p in tuned.items()]
    text = "Each strategy ran with its own settings, tuned on an equal budget. best.json has them."
    table = Table("", ["Strategy", *names], rows if names else [])
    return Section("parameters", "Tuned parameters", text, [table])


def _through_a_run(result: CompareResult, sides: list[Side]) -> Section:
    """Strategies that do not work are left out: their curves would flatten the others."""
    working = [side for side in sides if side.name not in result.troubles] or sides
    drawn = working[:_MOST_DRAWN]
    drawn = [side._replace(look=figures.style(number)) for number, side in enumerate(drawn)]
    own = [result.strategies[side.name] for side in drawn]
    shared = [
        p
        for p in all_parameters(own)
        if p.name != TAG and all(p.name in defaults_of(s.parameters) for s in own)
    ]
    direction = result.store.notes["direction"]
    section = cooling.section(shared, drawn, direction)
    plots = _plots_in(section)
    close = {one.name for one in _closest(result.standings)}
    if len(near := [side for side in drawn if side.name in close]) > 1:
        plots[-1:] = _plots_in(cooling.section(shared, near, direction))[-1:]  # the run's end
    room = 20 * len(drawn)  # for the legend
    text = section.introduction + f" The best {len(drawn)} are drawn." * (len(drawn) < len(sides))
    taller = [replace(plot, height=plot.height + room) for plot in plots]
    return section._replace(introduction=text, blocks=[Group("", taller, columns=2)])


def _plots_in(section: Section) -> list[Plot]:
    blocks = (
        inner for group in section.blocks if isinstance(group, Group) for inner in group.blocks
    )
    return [block for block in blocks if isinstance(block, Plot)]


def _why(result: CompareResult, sides: list[Side]) -> Section:
    findings = [
        sentence
        for side in sides
        if side.name not in result.troubles
        for sentence in diagnose(side.curves, side.subject)
    ]
    section = moves.section(sides)
    *groups, table = section.blocks
    # The leader, and the strategy in which most moves compete.
    traced = [side for side in sides if side.curves.moves]
    fullest = max(traced, key=lambda side: len(side.curves.moves), default=None)
    shown = {side.name for side in [*traced[:1], fullest] if side}
    plots = [group for group in groups if isinstance(group, Group) and group.title in shown]
    blocks = [Notes("What the runs show", findings), *plots, table]
    return section._replace(title="Why", blocks=blocks)
