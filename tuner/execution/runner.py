"""Sending runs to the pool, storing each as it finishes, and keeping to the job's budget."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from tuner.config.options import default_batch
from tuner.core.runs import Case, Outcome, Params, Run, Task, Trial
from tuner.execution.pool import Pool
from tuner.objectives import Objective
from tuner.storage.store import Store

_POLL = 0.2  # seconds between updates of the progress bar
_GRACE = 1.0  # seconds past the deadline after which runs under way are given up
_OUR_TURN = 0.3  # seconds; whoever killed a run may be ending the whole job, which is no failure


class Limit(NamedTuple):
    """A point at which to stop: a count of all the study's runs, a `time.monotonic`, or both."""

    runs: float = math.inf
    deadline: float = math.inf


@dataclass(frozen=True)
class Progress:
    phase: str
    runs: int
    failed: int
    fraction: float

    def __str__(self) -> str:
        return f"{self.phase}: {self.runs:,} runs" + (
            f", {self.failed:,} failed" * bool(self.failed)
        )


class Job(NamedTuple):
    trial: Trial
    slot: int  # which of the trial's runs this is
    case: Case
    traced: bool = False


class _Occupancy:
    """The mean wall time for which a run holds a worker: set-up and a busy machine add to it."""

    def __init__(self, jobs: int) -> None:
        self.submitted: deque[float] = deque()
        self._freed = deque([-math.inf] * jobs)
        self._holds = -jobs  # The first runs also wait for their workers to start.
        self.mean = 0.0

    @property
    def jobs(self) -> int:
        return len(self._freed)

    def resize(self, jobs: int) -> None:
        self._freed = deque([*self._freed, *[time.monotonic()] * jobs][:jobs])

    def finished(self, now: float) -> None:
        held = now - max(self.submitted.popleft(), self._freed.popleft())
        self._freed.append(now)
        self._holds += 1
        if self._holds > 0:
            self.mean += (held - self.mean) / self._holds


class Runner:
    def __init__(
        self,
        objective: Objective,
        pool: Pool,
        store: Store,
        limit: Limit,
        on_progress: Callable[[Progress], None] | None = None,
        batch_may_grow: bool = False,
    ) -> None:
        self.objective, self.pool, self.store, self.limit = objective, pool, store, limit
        self.best_solutions: dict[str, tuple[float, Any]] = {}  # by instance, of this invocation
        self._on_progress, self._batch_may_grow = on_progress, batch_may_grow
        self._started = time.monotonic()
        self._flying: dict[Future[Outcome], tuple[Job, Task]] = {}
        # Not `futures.wait`: Ctrl-C inside it can leave a future locked, and its thread stuck.
        self._landed: SimpleQueue[tuple[Future[Outcome], float]] = SimpleQueue()
        self._occupancy = _Occupancy(pool.jobs)
        self._phase = ""
        self._spare: Iterator[Job] = iter(())
        self.filled = 0  # spare runs, which `spent` leaves out until `filling` ends
        self._expected: float | None = None
        outcomes = [run.outcome for trial in store.trials for run in trial.runs.values()]
        self._failed = sum(not outcome.ok for outcome in outcomes)
        self._seconds = sum(outcome.seconds for outcome in outcomes)

    @property
    def in_flight(self) -> int:
        return len(self._flying)

    @property
    def spent(self) -> int:
        return self.store.run_count + self.in_flight - self.filled

    @property
    def run_seconds(self) -> float:
        """The mean time that a run holds a worker."""
        usual = self._expected or self._seconds / max(self.store.run_count, 1) + 0.001
        return max(usual, self._occupancy.mean)

    def expect(self, seconds: float) -> None:
        """With no run under way: plan for runs that take this long, whatever the last ones took."""
        self._expected, self._occupancy = seconds, _Occupancy(self.pool.jobs)

    @property
    def has_room(self) -> bool:
        """Whether to queue another run: a few wait, so that no worker does."""
        return self.in_flight < 2 * self.pool.jobs

    def affordable(self, limit: Limit) -> float:
        """Estimate how many more runs fit before `limit`."""
        by_time = math.inf
        if math.isfinite(limit.deadline):
            rounds = (limit.deadline - time.monotonic()) // self.run_seconds
            by_time = rounds * self.pool.jobs - self.in_flight
        return max(min(limit.runs - self.spent, by_time), 0)

    def is_due(self, job: Job) -> bool:
        """Whether a run is neither stored nor under way."""
        flying = (other for other, _ in self._flying.values() if other.trial is job.trial)
        return job.slot not in job.trial.runs and all(other.slot != job.slot for other in flying)

    def submit(self, job: Job) -> None:
        if self.is_due(job) and not self.store.recall(job.trial, job.slot):
            task = Task(job.trial.params, job.case, job.traced)
            self._occupancy.submitted.append(time.monotonic())
            future = self.pool.submit(task)
            self._flying[future] = job, task
            future.add_done_callback(lambda done: self._landed.put((done, time.monotonic())))
            self._phase = job.trial.phase

    def collect(self) -> None:
        """Wait a moment for runs to finish, and store those that have."""
        with suppress(Empty):
            future, when = self._landed.get(timeout=_POLL)
            while True:
                if future in self._flying:
                    self._occupancy.finished(when)
                    self._store(*self._flying.pop(future), future.result())
                future, when = self._landed.get_nowait()
        self._follow_pool()
        if time.monotonic() > self.limit.deadline + _GRACE:
            self._flying.clear()  # Closing the pool ends them.
        if self._on_progress:
            allowed = max(self.limit.deadline - self._started, _POLL)
            elapsed = (time.monotonic() - self._started) / allowed
            fraction = min(max(self.store.run_count / self.limit.runs, elapsed), 1.0)
            self._on_progress(Progress(self._phase, self.store.run_count, self._failed, fraction))

    def _follow_pool(self) -> None:
        """A cluster's workers come and go."""
        if (jobs := self.pool.jobs) != self._occupancy.jobs:
            if self._batch_may_grow:
                self.store.note("batch", max(self.store.notes["batch"], default_batch(jobs)))
            self._occupancy.resize(jobs)

    def _store(self, job: Job, task: Task, outcome: Outcome) -> None:
        if not outcome.ok:
            if "SIGKILL" in outcome.reason or "SIGTERM" in outcome.reason:
                time.sleep(_OUR_TURN)
            self._failed += 1
            outcome.replay = self.objective.replay(task)
        self.store.add_run(job.trial, job.slot, Run(job.case, outcome))
        self._seconds += outcome.seconds
        if outcome.solution is not None and outcome.score is not None:
            best = self.best_solutions.get(job.case.instance)
            if best is None or outcome.score < best[0]:
                self.best_solutions[job.case.instance] = outcome.score, outcome.solution

    def run_alone(self, key: str, phase: str, params: Params, case: Case) -> Outcome | None:
        """Return the outcome of a trial of one run, or None if the budget has no room for it."""
        if key not in self.store.by_key and not self.affordable(self.limit):
            return None
        trial = self.store.trial(key, phase, params)
        self.run_groups([[Job(trial, 0, case)]], self.limit)
        if not trial.runs:
            return None
        self.store.finish(trial)
        return trial.runs[0].outcome

    def drain(self) -> None:
        while self._flying:
            self.collect()

    def run_groups(self, groups: Iterable[list[Job]], limit: Limit) -> None:
        """Run groups of jobs, each whole or not at all, until they or the limit run out."""
        made = 0
        for group in groups:
            due = [job for job in group if self.is_due(job)]
            while due and not self.has_room:
                self.collect()
            if len(due) > self.affordable(limit):
                break
            for job in due:
                self.submit(job)
            made += len(due)
        if 0 < made < self.pool.jobs:
            self._fill(self.pool.jobs - made)
        self.drain()

    @contextmanager
    def filling(self, spare: Iterator[Job]) -> Iterator[None]:
        """Let `spare` jobs, for which room is reserved, take the workers that groups leave idle."""
        self._spare = spare
        try:
            yield
        finally:
            self._spare, self.filled = iter(()), 0

    def _fill(self, count: int) -> None:
        phase = self._phase
        for job in islice(filter(self.is_due, self._spare), count):
            self.submit(job)
            self.filled += 1
        self._phase = phase
