"""The page of a tuning study."""

from tuner.jobs.tune.answer import TuneResult
from tuner.reporting.arms import sides_of
from tuner.reporting.html.frame import render
from tuner.reporting.sections import cooling, failures, moves
from tuner.reporting.tune import (
    answer,
    formulas,
    history,
    instances,
    landscape,
    parameters,
    solution,
)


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
