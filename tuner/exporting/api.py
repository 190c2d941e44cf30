"""`tuner.export`."""

from collections.abc import Mapping
from pathlib import Path

from solvers.errors import InputError, unknown
from tuner.exporting.answer import read_answer
from tuner.exporting.cpp import Cpp
from tuner.exporting.functions import source_code
from tuner.exporting.python import Python
from tuner.exporting.rust import Rust
from tuner.exporting.shell import shell_lines

_LANGUAGES = {"cpp": Cpp(), "rust": Rust(), "python": Python()}
FORMATS = (*_LANGUAGES, "env")


def export(folder: str | Path, format: str, *, set: Mapping[str, float] | None = None) -> str:
    """Return a study's parameters as "cpp", "rust" or "python" code, or as "env" lines.

    `set` gives features' values, and so turns the formulas into constants for one instance.
    """
    format = format.lower().replace("c++", "cpp")
    if format not in FORMATS:
        raise InputError(f"--format: {unknown('format', format, FORMATS)}")
    answer = read_answer(Path(folder))
    if set:
        answer = answer.at(set)
    return source_code(answer, _LANGUAGES[format]) if format in _LANGUAGES else shell_lines(answer)
