"""`tuner.compare`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from tuner.api.running import running
from tuner.config.study_file import StudyFile
from tuner.config.target import Instances, JobOptions, Study, read_target
from tuner.execution.pool import LocalPool, NewPool
from tuner.execution.runner import Progress, Runner
from tuner.jobs.compare import size as budget
from tuner.jobs.compare.answer import CompareResult
from tuner.jobs.compare.loading import Wanted, load_lineup
from tuner.jobs.compare.plan import run_comparison
from tuner.jobs.compare.strategies import Lineup, all_parameters
from tuner.reporting.compare.text import footing
from tuner.reporting.files import write_files


def compare(
    target: str | Path,
    instances: Instances = (),
    *,
    strategies: Sequence[Wanted] | str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    **options: Unpack[JobOptions],
) -> CompareResult:
    """Tune each strategy on an equal budget, rank all on fresh runs, and write a report.

    A strategy is a list of moves, a text such as "a,b", or a name from the study file. The options,
    Ctrl-C and bad input are as for `tune`.
    """
    found = read_target(target, instances, options)
    lineup = load_lineup(found, [strategies] if isinstance(strategies, str) else strategies or ())
    settings = found.sized(budget.usual_runs(lineup, found.settings), budget.usual_seconds(lineup))
    return compare_lineup(found.name, lineup, settings, on_progress, on_message)


def compare_lineup(
    name: str,
    lineup: Lineup,
    options: StudyFile,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    new_pool: NewPool = LocalPool,
) -> CompareResult:
    """Compare strategies that are already loaded, on the workers of `new_pool(objective, jobs)`."""
    budget.refuse_too_small(lineup, options)
    study = Study(f"{name}-compare", lineup, all_parameters(lineup.strategies), options)

    def work(runner: Runner) -> None:
        runner.store.note("footing", footing(options, lineup.obeys_seed is None))
        run_comparison(runner, lineup.strategies, options)

    with running(study, work, on_progress, on_message, new_pool) as (runner, interrupted):
        result = CompareResult(runner.store, study.folder, interrupted)
        write_files(result)
    return result
