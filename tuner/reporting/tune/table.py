"""The table of parameters, for the terminal and the page."""

from tuner.core.parameters import MIX_ROLE
from tuner.core.runs import Params
from tuner.core.text import shown
from tuner.jobs.tune.answer import TuneAnswer
from tuner.reporting.arms import Arm
from tuner.reporting.html.frame import Table, cell
from tuner.reporting.text import aligned


def worth_showing(result: TuneAnswer, params: Params) -> Params:
    """Leave out the weight of a mix's only move, which is always 1."""
    weights = [p for p in result.space.parameters if p.role == MIX_ROLE]
    alone = [p.name for p in weights if sum(q.phase == p.phase for q in weights) == 1]
    return {name: value for name, value in params.items() if name not in alone}


def range_texts(result: TuneAnswer) -> dict[str, str]:
    """Say for each tuned parameter which values are as good as the best."""
    ranges = {effect.name: effect.as_good_text for effect in result.effects}
    inactive = result.space.rules.inactive(result.candidate)
    unused = (p for p in result.space.tuned if p.name in inactive)
    return ranges | {p.name: f"used only when {p.when}" for p in unused}


def place(result: TuneAnswer, name: str) -> str:
    """Return the file and the line of a parameter's literal, if it has one."""
    literal = result.source and result.source.literals.get(name)
    return literal.place if literal else ""


def _label(result: TuneAnswer, name: str) -> str:
    return f"{name} ({place(result, name)})" if place(result, name) else name


def table_lines(result: TuneAnswer) -> list[str]:
    ranges = range_texts(result)
    for name in result.validated_formulas.by_parameter.keys() & ranges:
        ranges[name] += " on a typical instance"
    rows: list[tuple[str, ...]]
    rows = [("", "candidate", "default", "as good as the best" if ranges else "")]
    for name, default in worth_showing(result, result.defaults).items():
        rows.append((name, shown(result.candidate[name]), shown(default), ranges.get(name, "")))
    if result.source:
        rows = [(row[0], place(result, row[0]), *row[1:]) for row in rows]
    return aligned(rows)


def page_table(result: TuneAnswer, arms: list[Arm]) -> Table:
    ranges = range_texts(result)
    ranges.update({p.name: "fixed" for p in result.space.parameters if p.fixed})
    note = "A range holds while the other parameters stay as they are."
    if result.formulas:
        note += " Ranges are for a typical instance; the values are the best constants."
    return Table(
        "Parameters",
        ["Name", *(arm.name for arm in arms), "As good as the best"],
        [
            [
                _label(result, name),
                *(cell(arm.params[name], ".15g") for arm in arms),
                ranges.get(name, ""),
            ]
            for name in worth_showing(result, result.defaults)
        ],
        note if result.effects else "",
    )
