"""The `export` command."""

from typing import Annotated

from typer import Option

import tuner
from tuner.cli import arguments as arg

Format = Annotated[str, Option(metavar="NAME", help="cpp, rust, python or env.")]
Features = Annotated[
    list[str] | None,
    Option("--set", metavar="FEATURE=VALUE", help="Work out the formulas for one instance."),
]


def export(folder: arg.StudyFolder, format: Format, features: Features = None) -> None:
    """Print a study's parameters as code to paste, or as settings for a shell."""
    print(tuner.export(folder, format, set=arg.parse_settings(features)), end="")
