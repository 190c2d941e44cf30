"""The [params] and [mix] tables of a first study."""

import json
from textwrap import shorten
from typing import Any

from solvers.parameters.settings import MIX
from tuner.objectives.command.environment import is_taken
from tuner.objectives.source.declaring import table_of, usual_mix, usual_parameters
from tuner.objectives.source.finding.names import is_never_tuned
from tuner.objectives.source.reading import Constant, Reading, Role

_CODE_WIDTH = 70


def parameter_tables(reading: Reading) -> list[str]:
    """Return the lines of [params], and of [mix] if the solver reads move weights."""
    tuned, mix = usual_parameters(reading), usual_mix(reading)
    lines = [
        "",
        "# Each is a number in the source. With no low and high, the search starts near the",
        "# default, and widens as it needs. Also: log = true, choices = [...].",
        "[params]",
        *(_line(constant, reading) for constant in tuned),
        *(f"# {name} = {{ default = ? }}  # {_FILL_IN}" for name in without_default(reading)),
    ]
    listed = {*(constant.name for constant in tuned), *(MIX + move for move in mix)}
    others = [c for c in reading.constants if c.name not in listed and not is_taken(c.name)]
    if others := [constant for constant in others if constant.role is not Role.TIME_LIMIT]:
        lines += ["", "# These are switched off. To tune one, remove the # before it."]
        lines += [f"# {_line(constant, reading)}" for constant in others]
    if mix:
        lines += ["", f"# Move weights, passed as {MIX}<move> and summing to 1.", "[mix]"]
        lines += [f"{move} = {_toml(weight)}" for move, weight in mix.items()]
    return lines


_FILL_IN = "fill in the value that the solver uses today"


def without_default(reading: Reading) -> list[str]:
    """Return the environment variables that could be tuned, if their defaults were known."""
    known = {constant.name for constant in reading.constants}
    return [n for n in reading.variables if not (n in known or is_taken(n) or is_never_tuned(n))]


def _toml(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return json.dumps(int(value) if is_whole else value)


def _line(constant: Constant, reading: Reading) -> str:
    keys = ", ".join(f"{key} = {_toml(value)}" for key, value in table_of(constant).items())
    return f"{constant.name} = {{ {keys} }}  # {_printable(_place_and_code(constant, reading))}"


def _place_and_code(constant: Constant, reading: Reading) -> str:
    """The number is left out, since `apply` changes it."""
    literal = constant.literal
    data = reading.files[literal.file].data
    before = data[max(literal.start - 200, 0) : literal.start].rpartition(b"\n")[2]
    after = data[literal.end : literal.end + 200].partition(b"\n")[0]
    left, right = (text.decode(errors="ignore") for text in (before, after))
    left = shorten(f"{left}?"[::-1], _CODE_WIDTH // 2, placeholder="")[::-1] or "?"
    return f"{literal.place}: {shorten(left + right, _CODE_WIDTH, placeholder='')}"


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))
