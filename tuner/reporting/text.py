"""Small pieces of text that several sections share."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tuner.core.cases import ENOUGH_TO_HOLD_OUT, Seeding
from tuner.core.runs import Direction, Params, Status, Value
from tuner.stats.gain import Gain


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the lines of an indented table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def without_home(text: str) -> str:
    """Write the user's home folder as ~, outside any opening quote so that a shell expands it."""
    home = re.escape(str(Path("~").expanduser()).rstrip("/"))
    if not home:
        return text
    text = re.sub(rf"(?<!\S)'{home}/", "~/'", text)
    return re.sub(rf"(?<![\w/.-]){home}(?![\w.-])", "~", text)


def interval_text(gain: Gain) -> str:
    return f"{gain.text(gain.low)} to {gain.text(gain.high)}" if gain.has_interval else ""


def better_score(direction: Direction) -> str:
    return "higher" if direction is Direction.MAXIMIZE else "lower"


def failure_warnings(runs: pd.DataFrame) -> list[str]:
    """Return a sentence on the runs that failed, if any did."""
    statuses = runs.loc[runs["status"] != Status.OK, "status"].value_counts()
    if statuses.empty:
        return []
    kinds = ", ".join(f"{count} {status}" for status, count in statuses.items())
    return [f"Some runs failed ({kinds}). The report gives reasons, and commands to repeat them."]


def seed_ignored(purpose: str) -> str:
    """Say that there are too few instances for a solver that ignores its seed."""
    return (
        f"The solver ignores SEED, so only unseen instances can {purpose}. Give at least "
        f"{ENOUGH_TO_HOLD_OUT[Seeding.IGNORED]} (20 or more is better), or use SEED."
    )


def assignments(params: Params) -> str:
    """Return a line NAME=VALUE for each parameter."""
    return "\n".join(f"{name}={_literal(value)}" for name, value in params.items())


def _literal(value: Value) -> str:
    return shlex.quote(value) if isinstance(value, str) else json.dumps(value)
