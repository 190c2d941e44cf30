"""Going on with a stopped job, so that it ends just as it would have without the stop.

A job that is sized in runs makes the same choices whenever it sees the same scores. So it starts
again from its beginning, and takes its runs from the journal for as long as they last. That brings
back all that was only in memory: the sampler's generator, its model, and the budget's shares.
"""

import math
from collections.abc import Callable

from tuner.ahead import OffTrackError
from tuner.execution.runner import Runner
from tuner.stages.probe import DefaultsFailError

JOB = "job"  # the note that marks where an unfinished job began
# Beyond these a resume would be slow. It goes on from all the runs instead, with new proposals.
_MOST_RUNS, _CPU_SECONDS = 2000, 2.0


def carry_out(work: Callable[[Runner], None], runner: Runner) -> None:
    store = runner.store
    try:
        if not _retraced(work, runner):
            _end_job(runner)
            if store.run_count < runner.limit.runs < math.inf:
                store.note(JOB, {"size": _size(runner), "after": store.run_count})
            work(runner)
    except DefaultsFailError:  # The next job must try them afresh.
        _end_job(runner)
        raise
    _end_job(runner)


def _size(runner: Runner) -> list[float]:
    return [runner.limit.runs, runner.store.notes["batch"]]


def _end_job(runner: Runner) -> None:
    if runner.store.notes.get(JOB):
        runner.store.note(JOB, None)


def _retraced(work: Callable[[Runner], None], runner: Runner) -> bool:
    store, job = runner.store, runner.store.notes.get(JOB)
    if not job or job["size"] != _size(runner) or store.run_count - job["after"] > _MOST_RUNS:
        return False
    with store.rewound(JOB, _CPU_SECONDS):
        try:
            work(runner)
        except OffTrackError:
            runner.drain()
            return False
    return True
