"""Sending runs to the pool, storing each as it finishes, and keeping to the job's budget."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from tuner.core.budget import Budget, Progress
from tuner.core.runs import Case, Config, Outcome, Run, Task
from tuner.core.trials import Trial, TrialKey
from tuner.execution.pool import Pool
from tuner.objectives.protocol import Objective, dependency_digest
from tuner.storage.dependencies import record_dependencies
from tuner.storage.store import Store

_POLL = 0.2  # seconds between updates of the progress bar
_GRACE = 1.0  # seconds past the deadline after which unfinished runs are given up
# Whoever killed a run may be about to stop the whole job, and then the run is no failure.
_SECONDS_AFTER_A_KILL = 0.3
_OVERHEAD = 0.001  # seconds that sending and storing add to a run


class Request(NamedTuple):
    """A run that a stage wants, and the slot of the trial in which to store it."""

    trial: Trial
    slot: int
    case: Case
    traced: bool = False


class _Occupancy:
    """The mean wall time for which a run holds a worker. Set-up and a busy machine add to it."""

    def __init__(self, jobs: int) -> None:
        self.submitted: deque[float] = deque()
        self._freed = deque([-math.inf] * jobs)
        self._counted = -jobs  # The first runs also wait for their workers to start.
        self.mean = 0.0

    @property
    def jobs(self) -> int:
        return len(self._freed)

    def resize(self, jobs: int) -> None:
        self._freed = deque([*self._freed, *[time.monotonic()] * jobs][:jobs])

    def finished(self, now: float) -> None:
        held = now - max(self.submitted.popleft(), self._freed.popleft())
        self._freed.append(now)
        self._counted += 1
        if self._counted > 0:
            self.mean += (held - self.mean) / self._counted


class Runner:
    """Makes the runs that the stages request. A run that is stored is never made again.

    Parameters
    ----------
    budget
        Of the whole job.
    on_progress
        Called after each run, and several times a second.

    Attributes
    ----------
    best_solutions
        The best score and solution on each instance since this job began. It is filled only
        while `keeps_solutions` is set.
    """

    def __init__(
        self,
        objective: Objective,
        pool: Pool,
        store: Store,
        budget: Budget,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._objective, self._pool, self._store, self.budget = objective, pool, store, budget
        self.keeps_solutions = False
        self.best_solutions: dict[str, tuple[float, Any]] = {}
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._pending: dict[Future[Outcome], tuple[Request, Task]] = {}
        # Not `futures.wait`: Ctrl-C inside it can leave a future locked, and its thread stuck.
        self._finished: SimpleQueue[tuple[Future[Outcome], float]] = SimpleQueue()
        self._occupancy = _Occupancy(pool.jobs)
        self._phase = ""
        self._expected_seconds: float | None = None
        outcomes = [run.outcome for trial in store.all_trials for run in trial.runs.values()]
        self._failed = sum(not outcome.ok for outcome in outcomes)
        self._seconds = sum(outcome.seconds for outcome in outcomes)

    @property
    def jobs(self) -> int:
        """How many runs are made at once."""
        return self._pool.jobs

    @property
    def spent(self) -> int:
        """The study's runs, stored or pending."""
        return self._store.run_count + len(self._pending)

    @property
    def run_seconds(self) -> float:
        """The mean time for which a run holds a worker."""
        so_far = self._seconds / max(self._store.run_count, 1) + _OVERHEAD
        return max(self._expected_seconds or so_far, self._occupancy.mean)

    @property
    def has_room(self) -> bool:
        """Whether to submit another run. A few wait in the queue, so that no worker is idle."""
        return len(self._pending) < 2 * self.jobs

    def expect(self, seconds: float) -> None:
        """Plan for runs that take this long, whatever the last ones took. None may be pending."""
        self._expected_seconds = seconds + _OVERHEAD
        self._occupancy = _Occupancy(self.jobs)

    def affordable(self, budget: Budget | None = None) -> int:
        """Estimate how many more runs fit in `budget`, or in the job's."""
        runs, deadline = budget or self.budget
        left = runs - self.spent
        if math.isfinite(deadline):
            waves = (deadline - time.monotonic()) // self.run_seconds
            left = min(left, waves * self.jobs - len(self._pending))
        return int(max(left, 0))

    def is_due(self, request: Request) -> bool:
        """Return whether a run is neither stored nor pending, and its trial still takes runs."""
        trial, slot = request.trial, request.slot
        pending = (other.slot for other, _ in self._pending.values() if other.trial is trial)
        return not (trial.finished or slot in trial.runs or slot in pending)

    def submit(self, request: Request) -> None:
        """Start a run, if it is due."""
        if self.is_due(request):
            task = Task(request.trial.config, request.case, request.traced, self.keeps_solutions)
            self._occupancy.submitted.append(time.monotonic())
            future = self._pool.submit(task)
            self._pending[future] = request, task
            future.add_done_callback(lambda done: self._finished.put((done, time.monotonic())))
            self._phase = request.trial.key.stage.value
            if future.done():  # Store it now, in case the next run is interrupted.
                self.collect()

    def collect(self) -> None:
        """Wait a moment for runs to finish, and store those that have."""
        with suppress(Empty):
            future, when = self._finished.get(timeout=_POLL)
            while True:
                if future in self._pending:
                    self._occupancy.finished(when)
                    self._keep(*self._pending.pop(future), future.result())
                future, when = self._finished.get_nowait()
        if self.jobs != self._occupancy.jobs:  # A cluster's workers come and go.
            self._occupancy.resize(self.jobs)
        if time.monotonic() > self.budget.deadline + _GRACE:
            self._pending.clear()  # Closing the pool ends them.
        if self._on_progress:
            self._on_progress(self._progress())

    def drain(self) -> None:
        """Wait for all pending runs."""
        while self._pending:
            self.collect()

    def wait_for_room(self) -> None:
        while not self.has_room:
            self.collect()

    def run_each(self, requests: Iterable[Request], budget: Budget | None = None) -> None:
        """Make the runs that are due, until they or the budget run out."""
        for request in filter(self.is_due, requests):
            self.wait_for_room()
            if not self.affordable(budget):
                break
            self.submit(request)
        self.drain()

    def run_alone(self, key: TrialKey, config: Config, case: Case) -> Outcome | None:
        """Return the outcome of a trial of one run, or None if the budget has no room for it."""
        if not (self._store.find(key) or self.affordable()):
            return None
        trial = self._store.trial(key, config)
        self.run_each([Request(trial, 0, case)])
        if not trial.runs:
            return None
        self._store.finish(trial)
        return trial.runs[0].outcome

    def _progress(self) -> Progress:
        runs = self._store.run_count
        allowed = max(self.budget.deadline - self._started, _POLL)
        fraction = max(runs / self.budget.runs, (time.monotonic() - self._started) / allowed)
        return Progress(self._phase, runs, self._failed, min(fraction, 1.0))

    def _keep(self, request: Request, task: Task, outcome: Outcome) -> None:
        if outcome.killed:
            time.sleep(_SECONDS_AFTER_A_KILL)
        if not outcome.ok:
            self._failed += 1
            outcome.replay = self._objective.replay(task)
        names, outcome.dependencies = outcome.dependencies or [], None
        record_dependencies(self._store, names, partial(dependency_digest, self._objective))
        solution, outcome.solution = outcome.solution, None
        self._store.add_run(request.trial, request.slot, Run(request.case, outcome))
        self._seconds += outcome.seconds
        if solution is not None and outcome.score is not None:
            best = self.best_solutions.get(request.case.instance)
            if best is None or self._objective.direction.sign * (outcome.score - best[0]) > 0:
                self.best_solutions[request.case.instance] = outcome.score, solution
