"""How much each parameter matters, and what it does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tuner.jobs.tune.answer import TuneAnswer
from tuner.reporting.html.figures import (
    BLUE,
    ORANGE,
    Plot,
    Spec,
    axis,
    axis_for,
    band,
    error_bars,
    line,
    names_axis,
    points,
    series,
)
from tuner.reporting.html.frame import Block, Group, Section
from tuner.reporting.tune.arms import candidate_name
from tuner.search.axes import Array
from tuner.space.effects import Effect
from tuner.space.rate import Rate

_HEADROOM = 2.5
CHOSEN = {"color": BLUE, "size": 11, "line": {"color": "white", "width": 1.5}}
DEFAULT = {**CHOSEN, "color": ORANGE, "symbol": "diamond"}


def section(result: TuneAnswer) -> Section:
    effects = [effect for effect in result.effects if len(effect.values) > 1]
    effects.sort(key=lambda effect: -effect.loss.max())
    blocks: list[Block] = [_importance(effects)] if len(effects) > 1 else []
    blocks.append(Group("", [_effect(result, effect) for effect in effects], columns=3))
    return Section(
        "parameters",
        "Parameters",
        "The score lost when one parameter moves and the others are fixed, by a model of the "
        "search's runs. Bands and whiskers are 95% intervals. The grey area is as good as the "
        f"best. A dot marks the {candidate_name(result).lower()} value, and a diamond the default.",
        blocks,
    )


def _loss_axis(loss: Array, low: Array, high: Array, unit: str) -> Spec:
    """Far from the runs an interval can be vast; it may leave the plot, and not flatten it."""
    top = _HEADROOM * float(np.abs(loss).max())
    if not 0 < top < high.max():
        return axis("Loss", unit=unit)
    return axis("Loss", unit=unit, range=[min(max(float(low.min()), -top), -0.06 * top), top])


def _importance(effects: Sequence[Effect]) -> Plot:
    worst = [(effect, effect.loss.argmax()) for effect in effects]
    loss, low, high = np.array([(e.loss[at], e.low[at], e.high[at]) for e, at in worst]).T
    bars = series("bar", loss, range(len(effects)), orientation="h", hoverinfo="x")
    bars.update(marker={"color": "#56b4e9"}, error_x=error_bars(loss, low, high))
    return Plot(
        "Importance: the loss at the worst value searched",
        [bars],
        _loss_axis(loss, low, high, effects[0].unit),
        names_axis([effect.name for effect in effects], autorange="reversed"),
        height=70 + 26 * len(effects),
    )


def _effect(result: TuneAnswer, effect: Effect) -> Plot:
    x: list[Any]
    default: Any = result.defaults[effect.name]
    chosen: Any = result.candidate[effect.name]
    if isinstance(result.space.part_of(effect.name), Rate):
        effect, default, chosen = _from_one(effect), 1 - default, 1 - chosen
    if effect.is_choice:
        x = list(range(len(effect.values)))
        whiskers = error_bars(effect.loss, effect.low, effect.high)
        drawn = [points(x, effect.loss, "", {"color": BLUE}, error_y=whiskers)]
        good = [(n - 0.5, n + 0.5) for n in x if effect.values[n] in effect.as_good]
        x_axis = names_axis(effect.values, range=[-0.5, len(x) - 0.5])
    else:
        x = effect.values
        drawn = [band(x, effect.low, effect.high), line(x, effect.loss, "", {"color": BLUE})]
        good = [(effect.as_good[0], effect.as_good[1])]
        x_axis = axis_for(x if effect.log else [], zeroline=False)
    for value, marker in ((default, DEFAULT), (chosen, CHOSEN)):
        if effect.is_choice:
            value = effect.values.index(value) if value in effect.values else -1
        if x[0] <= value <= x[-1]:
            drawn.append(points([value], [np.interp(value, x, effect.loss)], "", marker))
    layout = {"shapes": [_shaded(*ends) for ends in good]}
    y_axis = _loss_axis(effect.loss, effect.low, effect.high, effect.unit)
    return Plot(effect.name, drawn, x_axis, y_axis, height=200, layout=layout)


def _from_one(effect: Effect) -> Effect:
    """Rates crowd together near 1, so their distance from 1 is drawn, on a log scale."""
    values, as_good = ([1 - x for x in reversed(own)] for own in (effect.values, effect.as_good))
    name = f"1 - {effect.name}"
    loss, low, high = effect.loss[::-1], effect.low[::-1], effect.high[::-1]
    return replace(
        effect, name=name, values=values, as_good=as_good, loss=loss, low=low, high=high, log=True
    )


def _shaded(start: float, end: float) -> Spec:
    place = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return {**place, "fillcolor": "rgba(107,116,128,0.12)", "line": {"width": 0}, "layer": "below"}
