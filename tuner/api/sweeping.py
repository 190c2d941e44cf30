"""The Python interface to a sweep."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from solvers.common.errors import InputError
from tuner.api.running import running
from tuner.config.study_file import StudyFile
from tuner.config.target import Instances, Study, read_target
from tuner.execution.pool import LocalPool, NewPool
from tuner.execution.runner import Progress, Runner
from tuner.jobs.sweep.answer import SweepResult
from tuner.jobs.sweep.lengths import ITERATIONS, LENGTH, RUN_TIME, AnyLength, Ladder, at_length
from tuner.jobs.sweep.plan import Sweep
from tuner.objectives import Objective
from tuner.stages.arm import searched_space
from tuner.sweeping.files import write_sweep

RUNS_PER_LENGTH = 120


def sweep(
    target: str | Path,
    instances: Instances = (),
    *,
    run_time: float | Sequence[float] | None = None,
    iterations: int | Sequence[int] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    **options: Any,
) -> SweepResult:
    """Tune at several run lengths, to see how the best T0 moves and what more speed would gain.

    `run_time` or `iterations` lists the lengths. One length, given here or by the study, stands for
    a sixteenth of it, a quarter, itself and four times it. The rest is as for `tune`.
    """
    ladder = None
    for unit, given in ((RUN_TIME, run_time), (ITERATIONS, iterations)):
        lengths = _listed(given)
        if given is not None and len(lengths) != 1:
            ladder = Ladder.of(unit, lengths)
        options[unit] = min(lengths, default=None)
    found = read_target(target, instances, options)
    ladder = ladder or _usual_ladder(found.settings, target)
    settings = found.settings
    if not (settings.budget or settings.runs):
        settings = settings.model_copy(update={"runs": RUNS_PER_LENGTH * len(ladder.lengths)})
    study = Study(f"{found.name}-sweep", *found.load(), settings)
    if not searched_space(study.parameters, study.options.sampler).tuned:
        raise InputError(f"{target}: there is no parameter to tune; add [params], or --param")
    if any(parameter.name == LENGTH for parameter in study.parameters):
        raise InputError(f"{target}: params.{LENGTH}: a sweep needs this name; rename it")
    return sweep_study(study, ladder, on_progress, on_message)


def _listed(given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, Sequence) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def _usual_ladder(options: StudyFile, target: str | Path) -> Ladder:
    if options.iterations:
        return Ladder.around(ITERATIONS, options.iterations)
    if options.run_time:
        return Ladder.around(RUN_TIME, options.run_time)
    if options.problem is None:
        raise InputError(
            f"{target}: a sweep must set the length of a run. Give --run-time if the solver reads "
            "TIME_LIMIT, or --iterations if it reads ITERATIONS"
        )
    from tuner.objectives.jitted.loading import DEFAULT_RUN_TIME  # numba is slow to import.

    return Ladder.around(RUN_TIME, DEFAULT_RUN_TIME)


def sweep_study(
    study: Study,
    ladder: Ladder,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    new_pool: NewPool = LocalPool,
) -> SweepResult:
    """Sweep a study that is already loaded, on the workers of `new_pool(objective, jobs)`."""
    whole = replace(
        study,
        objective=cast(Objective, AnyLength(study.objective, ladder)),
        parameters=at_length(study.parameters, ladder.lengths[0]),
    )

    def work(runner: Runner) -> None:
        Sweep(runner, study.parameters, study.options, ladder).run()

    with running(whole, work, on_progress, on_message, new_pool) as (runner, interrupted):
        return write_sweep(SweepResult(runner.store, study.folder, interrupted))
