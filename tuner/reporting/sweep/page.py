"""The page of a sweep."""

from collections.abc import Sequence
from typing import Any

from tuner.jobs.sweep.answer import Rung, SweepResult
from tuner.jobs.sweep.lengths import ITERATIONS, without_length
from tuner.reporting.html import figures as fig
from tuner.reporting.html.figures import Plot, Spec
from tuner.reporting.html.frame import (
    Block,
    Cell,
    Group,
    Headline,
    Notes,
    Section,
    Table,
    cell,
    render,
)
from tuner.reporting.sections import failures
from tuner.reporting.sweep import text as wording
from tuner.reporting.text import without_home
from tuner.space.length_trend import Estimate
from tuner.stats.gain import PERCENT, Gain


def page_of(result: SweepResult) -> str:
    warnings = Notes("Warnings", list(map(without_home, result.warnings)), warning=True)
    sections = [
        _temperature(result),
        _speed(result),
        _parameters(result),
        failures.section(result.store),
    ]
    return render(result.name, _headline(result), [_answers(result), warnings], sections)


def _headline(result: SweepResult) -> Headline:
    verdict, text = wording.trend_verdict(result)
    ladder, facts = result.ladder, []
    if result.trend:
        facts.append(("Factor for each doubling", f"{result.trend.factor.mean:.3f}"))
    facts += [
        ("Shortest run", ladder.text(ladder.lengths[0])),
        ("Longest run", ladder.text(ladder.lengths[-1])),
        ("Solver runs", f"{result.store.run_count:,}"),
        ("Better score", "higher" if result.store.notes["direction"] == "maximize" else "lower"),
    ]
    explanation = f"{wording.trend_size(result)} {wording.speed(result)}".strip()
    return Headline(verdict, text, explanation, facts, verdict in ("Hotter", "Colder"))


def _length(result: SweepResult, rung: Rung) -> Cell:
    return Cell(result.ladder.text(rung.length), rung.length)


def _answers(result: SweepResult) -> Table:
    best = f"Best {result.T0.name}" if result.T0 else ""
    rows = [
        [
            _length(result, rung),
            Cell(rung.profile.best.text(), rung.profile.best.mean) if rung.profile else None,
            *(
                Cell(wording.interval(gain), gain.mean) if gain else None
                for gain in (rung.speed_gain, rung.tuning_gain)
            ),
            rung.runs,
        ]
        for rung in result.rungs
    ]
    headings = ["Length", best, "Gain of twice the speed", "Gain of tuning", "Tuning runs"]
    return Table("", headings, rows, f"Brackets hold 95% intervals. {wording.common_shape(result)}")


def _length_axis(result: SweepResult) -> Spec:
    lengths, counted = result.ladder.lengths, result.ladder.unit == ITERATIONS
    title = "Moves in a run" if counted else "Seconds for a run"
    return fig.axis(title, type="log", tickvals=lengths, tickformat=".3~s" if counted else ".3~g")


def _estimates(known: dict[float, Any], name: str = "", mode: str = "markers") -> Spec:
    """Draw `Estimate`s or `Gain`s by length, with their intervals."""
    mean, low, high = ([getattr(e, end) for e in known.values()] for end in Estimate._fields)
    look = {"marker": {"color": fig.BLUE, "size": 8}, "error_y": fig.error_bars(mean, low, high)}
    return fig.series("scatter", list(known), mean, name, mode=mode, **look)


def _temperature(result: SweepResult) -> Section:
    known = {rung.length: rung.profile for rung in result.rungs if rung.profile}
    if not (known and result.T0):
        return Section("temperature", "", "", [])
    name = result.T0.name
    best = {length: profile.best for length, profile in known.items()}
    drawn = [_estimates(best, f"Best {name}")]
    if result.trend:
        look = {"color": fig.ORANGE, "dash": "dash"}
        drawn.append(fig.line(list(known), result.trend.at(list(known)), "Trend", look))
    y = fig.axis_for([end for estimate in best.values() for end in estimate], name, span=4)
    curves = [
        fig.line(profile.T0, profile.loss, result.ladder.text(length), fig.style(number))
        for number, (length, profile) in enumerate(known.items())
    ]
    unit = PERCENT if all(profile.relative for profile in known.values()) else ""
    tried = fig.axis_for([value for profile in known.values() for value in profile.T0], name)
    plots: list[Block] = [
        Plot(f"The best {name} at each length", drawn, _length_axis(result), y),
        Plot(f"What another {name} would lose", curves, tried, fig.axis("Loss", unit=unit)),
    ]
    text = (
        "A hotter start with a steeper fall is nearly the same schedule. "
        f"{wording.common_shape(result)} Both plots come from the searches' models."
    )
    return Section("temperature", "The best temperature", text, [Group("", plots, columns=2)])


def _gain_plot(result: SweepResult, title: str, gains: Sequence[Gain | None]) -> Plot:
    known = {n: gain for n, gain in zip(result.ladder.lengths, gains, strict=True) if gain}
    y = fig.axis("Gain", unit=result.unit or "", rangemode="tozero")
    return Plot(title, [_estimates(known, mode="lines+markers")], _length_axis(result), y)


def _speed(result: SweepResult) -> Section:
    plots = [
        _gain_plot(result, "Twice the speed", [rung.speed_gain for rung in result.rungs]),
        _gain_plot(result, "Over the shortest run", [rung.over_shortest for rung in result.rungs]),
    ]
    text = (
        "A solver twice as fast makes the moves of a run twice as long. So each length's tuned "
        "parameters also ran for twice that length, on the same fresh instances and seeds."
    )
    return Section("speed", "What speed is worth", text, [Group("", plots, columns=2)])


def _parameters(result: SweepResult) -> Section:
    tuned = [rung for rung in result.rungs if rung.params]
    defaults = without_length(result.space.defaults)
    columns = [defaults, *(rung.params or {} for rung in tuned)]
    table = Table(
        "",
        ["Name", "Default", *(result.ladder.text(rung.length) for rung in tuned)],
        [[name, *(cell(params[name], ".10g") for params in columns)] for name in defaults if tuned],
    )
    text = "Use a length's parameters where the interval of its gain of tuning lies above zero."
    return Section("parameters", "Tuned parameters", text, [table])
