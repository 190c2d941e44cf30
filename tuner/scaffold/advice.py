"""What to add to a solver that reads no parameters yet."""

import re
import textwrap
from dataclasses import dataclass

from solvers.parameters.schedule import STARTING_SHAPE
from tuner.scaffold.languages import Language
from tuner.scaffold.parameter_tables import role_of
from tuner.scaffold.starter import lines_to_copy, reader_lines
from tuner.scaffold.variables import Variable, constants, without_comments

_USUAL_T0 = 100.0
_OTHERS = (
    "Read any other constant, such as a move's probability, with param too,\n"
    "and list it under [params]."
)


@dataclass(frozen=True)
class Advice:
    """Instructions for the user, and the variables that the solver will then read."""

    variables: list[Variable]
    text: str


def advise(file: str, source: str, language: Language) -> Advice:
    """Say how to make a solver read its temperatures.

    Its own schedule is kept if possible, because the verdict is against the study's defaults.

    Parameters
    ----------
    file
        The name of the solver's source.
    source
        Its text.
    language
        Its language.

    Returns
    -------
    Advice
        The lines to add, and their variables.
    """
    values = constants(without_comments(source, language.comment))
    hot, cold = _named("T0", values), _named("T1", values)
    if hot and cold and values[hot] > values[cold]:
        return _own_schedule(file, language, {"T0": hot, "T1": cold}, values)
    return _our_schedule(file, language, values[hot] if hot else _USUAL_T0)


def _named(role: str, values: dict[str, float]) -> str | None:
    names = [n for n in values if role_of(n) == role and (values[n] > 0 or role == "T1")]
    # A `max_t` or a `t0` may be a time.
    return min(names, key=lambda name: "temp" not in name.lower(), default=None)


def _own_schedule(
    file: str, language: Language, names: dict[str, str], values: dict[str, float]
) -> Advice:
    definitions = "\n".join(
        language.definition.format(name=name, value=f'param("{role}", {values[name]!r})')
        for role, name in names.items()
    )
    parts = [
        f"Add this to {file}, {language.placing}:",
        _indented(reader_lines(language)),
        f"Replace its {' and '.join(names.values())} with these{language.scope}:",
        _indented(definitions),
        _OTHERS,
    ]
    return Advice([Variable(r, values[name]) for r, name in names.items()], "\n\n".join(parts))


def _our_schedule(file: str, language: Language, start: float) -> Advice:
    parts = [
        f"Add these lines to {file}, {language.placing}, in place of its own\n"
        "schedule. Then anneal at temperature(progress), with progress from 0 to 1.",
        _indented(re.sub(r'(?<="T0", )[\d.]+', repr(start), lines_to_copy(language))),
        "The gain is then measured against this schedule, not your present one. To keep yours,\n"
        'read its two ends as param("T0", ...) and param("T1", ...), and list those instead.',
        _OTHERS,
    ]
    values = {"T0": start, **STARTING_SHAPE}
    return Advice([Variable(name, value) for name, value in values.items()], "\n\n".join(parts))


def _indented(lines: str) -> str:
    return textwrap.indent(lines, "    ")
