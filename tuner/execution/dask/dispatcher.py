"""The workers of one study, and the runs that wait for them."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping

from distributed import Client

from tuner.core.runs import Outcome, Status
from tuner.execution.dask import worker_service
from tuner.execution.dask.bundle import Bundle
from tuner.execution.dask.remote_worker import (
    MAX_LOSSES,
    PendingRun,
    RemoteWorker,
    SharedState,
    cancel,
)

# Runs that a worker may hold, for each slot. A few waiting runs hide the network's delay.
# More would wait behind slow runs while other workers had nothing to do.
_RUNS_PER_SLOT = 1.25


class Dispatcher:
    """Gives each pending run to the least busy worker.

    Only `slots` and `shared` may be used from outside the pool's own thread.

    Parameters
    ----------
    bundle
        What each worker is sent.
    say
        It is called with each message for the user.
    """

    def __init__(self, bundle: Bundle, say: Callable[[str], None]) -> None:
        self.shared, self._say = SharedState(bundle), say
        self.slots = 0  # of the workers that are ready or getting ready
        self._workers: dict[str, RemoteWorker] = {}
        self._pending: deque[PendingRun] = deque()
        self._error: Exception | None = None
        self._reported: set[str] = set()

    @property
    def ready_slots(self) -> int:
        return sum(worker.slots for worker in self._workers.values() if worker.ready)

    @property
    def refusals(self) -> list[str]:
        return [worker.refusal for worker in self._workers.values() if worker.refusal]

    def update(self, client: Client, workers: Mapping[str, int]) -> None:
        """Add the workers that have joined, and remove those that are gone.

        Parameters
        ----------
        client
            The connection to the scheduler.
        workers
            The number of threads of each worker, by its address.
        """
        for address in self._workers.keys() - workers.keys():
            worker = self._workers.pop(address)
            cancel(worker.work)
            if not worker.refusal:
                self._say(f"The worker {address} is gone. Its unfinished runs will be repeated.")
        for address in workers.keys() - self._workers.keys():
            self._workers[address] = RemoteWorker(
                self.shared, client, address, workers[address], self.dispatch, self.repeat
            )
        self.slots = sum(worker.slots for worker in self._workers.values() if not worker.refusal)
        if not (self.ready_slots or self.shared.has_run):
            return  # If no worker can run the study, the pool's error gives the cause.
        for refusal in self.refusals:
            if refusal not in self._reported:
                self._reported.add(refusal)
                self._say(f"Warning: a worker is left out. {refusal}")

    def add(self, run: PendingRun) -> None:
        """Put a run at the end of the queue."""
        self._pending.append(run)
        self.dispatch()

    def repeat(self, runs: list[PendingRun]) -> None:
        """Put lost runs at the front of the queue, because the search may be waiting for them."""
        for run in reversed(runs):
            if run.losses < MAX_LOSSES:
                self._pending.appendleft(run)
            else:
                reason = f"{run.losses} workers were lost while making this run"
                run.outcome.set_result(Outcome(Status.CRASH, reason=reason))
        self.dispatch()

    def dispatch(self) -> None:
        """Give out pending runs until no worker has room for more."""
        while self._pending and self._error:
            self._pending.popleft().outcome.set_exception(self._error)
        while self._pending:
            ready = (w for w in self._workers.values() if w.ready and not w.work.cancelling())
            free = [w for w in ready if len(w.held) + 1 <= _RUNS_PER_SLOT * w.slots]
            if not free:
                return
            min(free, key=lambda w: (len(w.held) / w.slots, w.taken)).take(self._pending.popleft())

    async def refuse_all(self, error: Exception) -> None:
        """Answer every run with `error`, from now on."""
        self._error = error
        await self._stop()
        self.dispatch()

    async def leave(self, client: Client) -> None:
        """Return once the workers have ended their solvers and removed their files."""
        await self._stop()
        if self._workers and client.status == "running":
            await client.run(
                worker_service.leave, self.shared.name, workers=[*self._workers], on_error="ignore"
            )

    async def _stop(self) -> None:
        tasks = [worker.work for worker in self._workers.values()]
        for task in tasks:
            cancel(task)
        await asyncio.gather(*tasks, return_exceptions=True)
