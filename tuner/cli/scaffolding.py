"""The command that writes a first study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import tuner
from tuner.cli.asking import ask


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="A contest or empty folder.")] = Path(),
    language: Annotated[
        str | None, Option(metavar="NAME", help="Of a starter: python, cpp or rust.")
    ] = None,
    direction: Annotated[str | None, Option(metavar="WAY", help="maximize or minimize.")] = None,
    source: Annotated[
        Path | None, Option(metavar="FILE", help="The solver's source, relative to DIR.")
    ] = None,
    listing: Annotated[
        bool, Option("--list", help="Print the source's constants as CSV, and write nothing.")
    ] = False,
) -> None:
    """Write a study for a contest folder, or a starter in an empty one."""
    if listing:
        print(tuner.list_constants(folder, source=source).summary())
        return
    result = tuner.init(folder, language=language, direction=direction, source=source, ask=ask)
    print(result.summary())
