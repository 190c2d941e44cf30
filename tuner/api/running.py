"""The Python interface. The command line only parses, calls these, and prints."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from solvers.common.errors import InputError
from tuner.config.options import default_batch
from tuner.config.target import Instances, JobOptions, Study, load_study
from tuner.core.parameters import defaults_of
from tuner.execution.dask import connected
from tuner.execution.pool import LocalPool, NewPool, physical_cores
from tuner.execution.runner import Limit, Progress, Runner
from tuner.jobs.compare.answer import CompareResult
from tuner.jobs.compare.strategies import STRATEGIES
from tuner.jobs.sweep.answer import SweepResult
from tuner.jobs.sweep.lengths import SWEEP
from tuner.jobs.tune.answer import TuneResult
from tuner.jobs.tune.plan import run_session
from tuner.reporting.files import write_files
from tuner.resuming import carry_out
from tuner.space.space import ParameterSpace, to_json
from tuner.space.warm_start import START, carried_over
from tuner.stages.arm import searched_space
from tuner.stages.validate import Round
from tuner.storage.folder import (
    follow_renaming,
    locked,
    open_store,
    read_store,
    reading_to_publish,
    refuse_if_taken,
)
from tuner.storage.publishing import sole_publisher
from tuner.storage.store import Store
from tuner.sweeping.files import write_sweep

_FOR_THE_REPORT = 1.0  # seconds of a time budget


def tune(
    target: str | Path,
    instances: Instances = (),
    *,
    start_from: str | Path | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    **options: Unpack[JobOptions],
) -> TuneResult:
    """Tune a problem or a study file, check the winner against the defaults, and write a report.

    The options are those of `anneal-tuner tune`; `start_from` is `--from`. Ctrl-C stops the runs
    and returns a result of what there is, with `interrupted` set. Bad input raises
    `solvers.InputError` before any run.
    """
    start = None if start_from is None else _head_start(Path(start_from))
    study = load_study(target, instances, options)
    if not searched_space(study.parameters, study.options.sampler).tuned:
        raise InputError(f"{target}: there is no parameter to tune; add [params], or --param")
    if start and not carried_over(ParameterSpace(study.parameters), start["params"]):
        raise InputError(f"--from {start_from}: it shares no tuned parameter with {target}")
    return tune_study(study, on_progress, on_message, start=start)


def _head_start(folder: Path) -> dict[str, Any]:
    store = read_store(folder)
    if not any(trial.runs for trial in store.under("search/")):
        if START in store.notes:  # With --out the same, a stopped study must find its start again.
            return dict(store.notes[START])
        raise InputError(f"--from {folder}: it holds no search made by `tune`")
    return TuneResult(store, folder).head_start()


def tune_study(
    study: Study,
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    new_pool: NewPool = LocalPool,
    start: dict[str, Any] | None = None,
) -> TuneResult:
    """Tune a study that is already loaded, on the workers of `new_pool(objective, jobs)`."""

    def work(runner: Runner) -> None:
        store = runner.store
        if start and START not in store.notes:
            if not (store.under("pilot/") or store.under("search/")):
                store.note(START, start)
            elif on_message:
                on_message("--from has no effect on a study already begun; give a new --out.")
        run_session(runner, study.parameters, study.options)

    with running(study, work, on_progress, on_message, new_pool) as (runner, interrupted):
        _keep_drawing(runner)
        result = TuneResult(runner.store, study.folder, interrupted)
        write_files(result)
    return result


def report(folder: str | Path) -> TuneResult | CompareResult | SweepResult:
    """Write a study's files anew from its journal. The study may still be running."""
    with reading_to_publish(Path(folder)) as store:
        if SWEEP in store.notes["identity"]:
            return write_sweep(SweepResult(store, Path(folder)))
        kind = CompareResult if STRATEGIES in store.notes["identity"] else TuneResult
        result = kind(store, Path(folder))
        write_files(result)
    return result


@contextmanager
def running(
    study: Study,
    work: Callable[[Runner], None],
    on_progress: Callable[[Progress], None] | None = None,
    on_message: Callable[[str], None] | None = None,
    new_pool: NewPool = LocalPool,
) -> Iterator[tuple[Runner, bool]]:
    """Prepare the solver, take the folder, and do `work` on workers that are then stopped.

    It yields the runner, and whether Ctrl-C cut the work short, while the folder is still held.
    """
    options, objective = study.options, study.objective
    say = on_message or (lambda message: None)
    with ExitStack() as stack:
        stack.enter_context(_sigterm_as_interrupt())
        stack.enter_context(closing(objective))
        refuse_if_taken(study.folder)
        warnings = [f.message for f in objective.prepare(defaults_of(study.parameters))]
        cluster = stack.enter_context(connected(study, say)) if options.scheduler else None
        started = time.monotonic()
        stack.enter_context(locked(study.folder))
        identity, notes = identity_and_notes(study)
        renamed = "" if options.out else follow_renaming(study.folder, identity)
        store, message = open_store(study.folder, study.name, objective.direction, identity, notes)
        stack.enter_context(closing(store))
        if cluster:
            cluster.recall(store.trials)
        jobs = cluster.jobs if cluster else options.jobs or physical_cores()
        store.note("batch", options.batch or max(store.notes.get("batch", 0), default_batch(jobs)))
        store.note("warnings", warnings)
        for line in filter(None, [renamed, message, *(f"Warning: {text}" for text in warnings)]):
            say(line)
        seconds = options.budget or math.inf
        limit = Limit(
            options.runs or math.inf, started + seconds - min(_FOR_THE_REPORT, seconds / 10)
        )
        # The model's matrices are small: more threads would only take cores from the workers.
        stack.enter_context(threadpool_limits(1))
        interrupted = False
        with closing(cluster or new_pool(objective, jobs)) as pool:
            runner = Runner(objective, pool, store, limit, on_progress, not options.batch)
            try:
                carry_out(work, runner)
            except KeyboardInterrupt:
                interrupted = True
        store.check_in_place()
        stack.enter_context(sole_publisher(study.folder))
        yield runner, interrupted


def identity_and_notes(study: Study) -> tuple[dict[str, Any], dict[str, Any]]:
    options, parameters = study.options, to_json(study.parameters)
    chosen = {"seed": options.seed, "sampler": options.sampler, "objective": options.objective}
    identity = {**study.objective.identity(), "parameters": parameters, **chosen}
    notes = {
        **chosen,
        "parameters": parameters,
        "instances": len(study.objective.instances),
        "time_limit": study.objective.time_limit,
        "scaled": getattr(study.objective, "scaled", False),
    }
    return identity, notes


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _keep_drawing(runner: Runner) -> None:
    """Store a picture of the best solution on one instance: one of the check's, if any."""
    found, store = runner.best_solutions, runner.store
    if not found:
        return
    instance = next((name for name in _checked_instances(store) if name in found), [*found][-1])
    score, solution = found[instance]
    before = store.notes.get("drawing")
    if before and before["instance"] == instance and before["score"] <= score:
        return
    if drawing := runner.objective.draw(instance, solution):
        picture = asdict(drawing)
        for layer in picture["layers"]:
            for axis in "xy":
                values = np.asarray(layer[axis], dtype=float).tolist()
                layer[axis] = [float(f"{v:.7g}") if math.isfinite(v) else None for v in values]
        store.note("drawing", {"instance": instance, "score": score, **picture})


def _checked_instances(store: Store) -> list[str]:
    return [old.case.instance for check in [*Round.all(store)][-1:] for old, _ in check.pairs()]
