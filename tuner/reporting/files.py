"""Writing a result's files. Each replaces the old one whole, or not at all."""

import json
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from tuner.jobs.compare.answer import CompareResult
from tuner.jobs.tune.answer import TuneResult
from tuner.reporting.compare.page import comparison_page
from tuner.reporting.tune.page import page_of
from tuner.storage.folder import BEST, COMPARISON, PAGE, RUNS, TRIALS
from tuner.storage.publishing import publish, publishing

_FORMULA_START = r"^(?=[=+\-@\t\r])"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    with publishing(path) as scratch:
        safe = table.replace(_FORMULA_START, "'", regex=True)
        safe.to_csv(scratch, index=False, lineterminator="\n", errors="backslashreplace")


def write_files(result: TuneResult | CompareResult) -> None:
    # The model's matrices are small: on a busy machine, more threads only wait for each other.
    with threadpool_limits(1):
        publish(result.folder / BEST, json.dumps(result.best(), indent=2) + "\n")
        write_csv(result.folder / RUNS, result.runs)
        write_csv(result.folder / TRIALS, result.trials)
        if isinstance(result, CompareResult):
            write_csv(result.folder / COMPARISON, result.comparison)
            publish(result.folder / PAGE, comparison_page(result))
        else:
            publish(result.folder / PAGE, page_of(result))
