"""TSPLIB tours. Files count cities from 1, and solutions from 0."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.tsp.instance import Instance, evaluate
from solvers.tsp.sections import Sections
from solvers.tsp.tsplib import MAX_CITIES

_TOUR, _END = "TOUR_SECTION", -1


def read_solution(path: Path, instance: Instance) -> NDArray[np.int64]:
    """Read a tour file, or a bare list of cities."""
    file = Sections(path)
    if file.lines or not file.loose:
        file.require(_TOUR)
    size = len(instance.metric.table)
    if "DIMENSION" in file.values and (claimed := file.dimension(MAX_CITIES)) != size:
        raise file.error("DIMENSION", f"DIMENSION is {claimed}, but the instance has {size} cities")
    rows = file.rows.get(_TOUR, file.loose)
    values = file.numbers(rows)
    ended = np.logical_or.accumulate(values == _END)
    for wrong, cause in (
        (values != np.floor(values), "a city's number must be whole"),
        (ended & (values != _END), f"more cities follow the {_END} that ends the tour"),
    ):
        if wrong.any():
            raise file.error_at(rows, int(wrong.argmax()), cause)
    return values[~ended].astype(np.int64) - 1


def format_solution(instance: Instance, solution: Any) -> str:
    lines = [
        f"NAME : {' '.join(instance.name.split())}.tour",
        f"COMMENT : Length {evaluate(instance, solution):.15g}",
        "TYPE : TOUR",
        f"DIMENSION : {len(solution)}",
        _TOUR,
        *(np.asarray(solution, np.int64) + 1).tolist(),
        _END,
        "EOF",
    ]
    return "".join(f"{line}\n" for line in lines)
