"""The page of a tuning study."""

from tuner.reporting.frame import render
from tuner.reporting.sections import (
    answer,
    cooling,
    failures,
    formulas,
    history,
    instances,
    landscape,
    moves,
    parameters,
    solution,
)
from tuner.reporting.sides import sides_of
from tuner.result import TuneResult


def page_of(result: TuneResult) -> str:
    sides = sides_of(result)
    sections = [
        formulas.section(result),
        cooling.section(result.space.parameters, sides, result.store.notes["direction"]),
        moves.section(sides),
        history.section(result),
        parameters.section(result),
        landscape.section(result),
        instances.section(result),
        failures.section(result.store),
        solution.section(result.store.notes.get("drawing")),
    ]
    return render(result.name, answer.headline(result), answer.blocks(result, sides), sections)
