"""Writing a sweep's files."""

from threadpoolctl import threadpool_limits

from tuner.jobs.sweep.answer import SweepResult
from tuner.reporting.files import write_csv
from tuner.reporting.sweep.page import page_of
from tuner.storage.folder import PAGE, RUNS, SWEEP_TABLE
from tuner.storage.publishing import publish


def write_sweep(result: SweepResult) -> SweepResult:
    with threadpool_limits(1):
        write_csv(result.folder / SWEEP_TABLE, result.table)
        write_csv(result.folder / RUNS, result.runs)
        publish(result.folder / PAGE, page_of(result))
    return result
