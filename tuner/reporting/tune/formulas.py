"""Parameters that follow the instances' features."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np

from tuner.jobs.tune.answer import TuneAnswer
from tuner.reporting.html.figures import BLUE, GREY, INK, Plot, axis_for, line, points
from tuner.reporting.html.frame import Group, Section

_CURVE_POINTS, _MOST_INSTANCES = 120, 400


def findings(result: TuneAnswer) -> list[str]:
    """Say how formulas fared against the constants, if they were tried."""
    gain = result.formula_gain
    if not gain:
        return []
    if result.formulas:
        return [
            f"The formulas gain {gain} over the constants, on instances kept out of the search."
        ]
    return [f"Formulas of the features were tried and not kept. Over the constants: {gain}."]


def section(result: TuneAnswer) -> Section:
    formulas = result.formulas
    seen = [f for f in result.features.values() if f and formulas.ranges.keys() <= f.keys()]
    seen = seen[:: len(seen) // _MOST_INSTANCES + 1]
    plots = [
        _plot(result, name, feature, seen)
        for name, formula in formulas.by_parameter.items()
        for feature in formula.slopes
        if seen
    ]
    text = (
        "The value that each instance is given, beside the constant that would serve them all. "
        "Outside the range shown, a feature counts as the nearer end of it."
    )
    return Section("formulas", "Formulas", text, [Group("", plots, columns=min(len(plots), 2))])


def _plot(result: TuneAnswer, name: str, feature: str, seen: Sequence[Mapping[str, float]]) -> Plot:
    formulas, span = result.formulas, result.formulas.ranges[feature]
    middle = {other: median(features[other] for features in seen) for other in formulas.ranges}
    x = (np.geomspace if span.log else np.linspace)(span.low, span.high, _CURVE_POINTS)
    curve = [formulas.apply(result.params, {**middle, feature: value})[name] for value in x]
    given = [formulas.apply(result.params, features)[name] for features in seen]
    constant = float(result.params[name])
    places = [min(max(features[feature], span.low), span.high) for features in seen]
    drawn = [
        line(x, curve, "Formula", {"color": BLUE}),
        line(x, [constant] * len(x), "Constant", {"color": GREY, "dash": "dash"}),
        points(places, given, "Instances", {"color": INK, "size": 5, "opacity": 0.55}),
    ]
    mix = next((names for names in formulas.mixes(result.params) if name in names), [])
    movers = [formulas.by_parameter[n] for n in mix or [name] if n in formulas.by_parameter]
    others = [f for f in middle if f != feature and any(f in mover.slopes for mover in movers)]
    held = ", ".join(f"{other} = {middle[other]:.4g}" for other in others)
    notes = [f"The line is for {held}."] if others else []
    if mix:
        notes.append("The mix is then scaled to sum to 1, as it is here.")
    y_axis = axis_for([*curve, *given, constant], name)
    title = f"{name} = {formulas.text(name)}"
    return Plot(title, drawn, axis_for(x, feature, zeroline=False), y_axis, " ".join(notes))
