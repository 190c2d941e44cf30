"""The picture of the best solution, which the report shows."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from tuner.jobs.tune.judging import DEFAULTS
from tuner.objectives.protocol import Drawable
from tuner.stages.context import Context
from tuner.stages.validate import Validation
from tuner.storage.records import Key


@dataclass(frozen=True)
class StoredLayer:
    """A `solvers.Layer`, with None for each gap in its lines."""

    kind: str
    x: list[float | None]
    y: list[float | None]
    name: str


@dataclass(frozen=True)
class StoredDrawing:
    """A `solvers.Drawing` of a run with this instance and score."""

    instance: str
    score: float
    caption: str
    layers: list[StoredLayer]
    x_title: str
    y_title: str


DRAWING = Key("drawing", StoredDrawing)


@contextmanager
def keep_drawing(ctx: Context) -> Iterator[None]:
    """Keep the solutions of the runs in this block, and store a picture of one at its end."""
    if not isinstance(ctx.objective, Drawable):
        yield
        return
    ctx.runner.keeps_solutions = True
    try:
        yield
    except KeyboardInterrupt:
        _store_drawing(ctx, ctx.objective)
        raise
    _store_drawing(ctx, ctx.objective)


def _store_drawing(ctx: Context, objective: Drawable) -> None:
    """Draw the best solution on one instance: the validation's first, if there is one."""
    found, store = ctx.runner.best_solutions, ctx.store
    if not found:
        return
    latest = Validation.all(store)[-1:]
    validated = [run.case.instance for v in latest for _, run in sorted(v.runs(DEFAULTS).items())]
    instance = next((name for name in validated if name in found), [*found][-1])
    score, solution = found[instance]
    before = store.get(DRAWING)
    sign = store.info.direction.sign
    if before and before.instance == instance and sign * score <= sign * before.score:
        return
    if drawing := objective.draw(instance, solution):
        layers = [StoredLayer(a.kind, _short(a.x), _short(a.y), a.name) for a in drawing.layers]
        titles = drawing.x_title, drawing.y_title
        store.set(DRAWING, StoredDrawing(instance, score, drawing.caption, layers, *titles))


def _short(values: Sequence[float]) -> list[float | None]:
    floats = np.asarray(values, dtype=float).tolist()
    return [float(f"{value:.7g}") if math.isfinite(value) else None for value in floats]
