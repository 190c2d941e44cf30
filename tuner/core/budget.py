"""How much a job may spend, and how far it has come."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Budget(NamedTuple):
    """The point at which to stop.

    Attributes
    ----------
    runs
        A count of all the study's runs, earlier ones included.
    deadline
        A value of `time.monotonic`.
    """

    runs: float = math.inf
    deadline: float = math.inf

    @property
    def counts_runs(self) -> bool:
        return math.isfinite(self.runs)


@dataclass(frozen=True)
class Progress:
    """What `on_progress` is told.

    Attributes
    ----------
    phase
        The stage of the latest run, as in runs.csv.
    runs, failed
        How many runs the study has, and how many of them failed.
    fraction
        The share of the job's budget that is used, from 0 to 1.
    """

    phase: str
    runs: int
    failed: int
    fraction: float

    def __str__(self) -> str:
        text = f"{self.phase}: {self.runs:,} runs"
        if self.failed:
            text += f", {self.failed:,} failed"
        return text
