"""The command that tunes at several run lengths."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tuner.cli.studies import run_job, with_job_options
from tuner.core.parameters import parse_value

_HELP = "{} for one run: a list, or one length L for L/16, L/4, L and 4L."
RunTimes = Annotated[list[str] | None, Option(metavar="S,S,...", help=_HELP.format("Seconds"))]
Counts = Annotated[list[str] | None, Option(metavar="N,N,...", help=_HELP.format("Moves"))]
Out = Annotated[Path | None, Option(metavar="DIR", help="[default: reports/NAME-sweep]")]


def _lengths(texts: list[str] | None) -> list[Any] | None:
    """Whole numbers may be written as 1e6. What is no length is left for `sweep` to refuse."""
    values = [parse_value(part) for text in texts or () for part in text.replace(",", " ").split()]
    whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
    return whole if texts else None


@with_job_options
def sweep(
    run_time: RunTimes = None, iterations: Counts = None, out: Out = None, **options: Any
) -> None:
    """See how the best T0 moves with run length, and what speed gains."""
    options |= {"run_time": _lengths(run_time), "iterations": _lengths(iterations), "out": out}
    run_job("sweep", **options)
