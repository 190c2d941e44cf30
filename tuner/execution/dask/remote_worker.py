"""One Dask worker as the client sees it: it is sent the study, and then makes runs."""

import asyncio
import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from solvers.common.errors import InputError
from tuner.core.runs import Outcome, Task
from tuner.execution.dask import worker_service
from tuner.execution.dask.bundle import SHIP_ADVICE, Bundle

# A run that is lost this often is recorded as a crash. A worker that loses the study this often,
# with no run between, is not used.
MAX_LOSSES = 4
_LOSSES = (worker_service.LostError, KilledWorker, CancelledError, CommClosedError)


@dataclass
class SharedState:
    """What all the remote workers of one study share."""

    bundle: Bundle
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    version: str = field(default_factory=worker_service.version)
    known_good_task: Task | None = None  # one that has succeeded, here or before a resume
    has_run: bool = False  # whether a run has succeeded on these workers


@dataclass(eq=False)
class PendingRun:
    """A run with no outcome yet. `losses` counts the workers that were lost while they held it."""

    task: Task
    outcome: Future[Outcome] = field(default_factory=Future)
    losses: int = 0


def cancel(task: asyncio.Task[None]) -> None:
    """Cancel a task until it ends. A cancellation at the end of Dask's `wait_for` can be lost."""
    if task.cancel():
        task.get_loop().call_later(0.1, cancel, task)


class RemoteWorker:
    """Sends the study to one worker, and sends it again if the worker loses it.

    Parameters
    ----------
    shared
        The study, and what the other workers have found.
    client
        The connection to the scheduler.
    address
        The worker's address.
    slots
        The number of runs that it makes at once.
    on_free
        It is called when the worker can take another run.
    on_lost
        It is called with the runs that the worker held and will not finish.
    """

    def __init__(
        self,
        shared: SharedState,
        client: Client,
        address: str,
        slots: int,
        on_free: Callable[[], None],
        on_lost: Callable[[list[PendingRun]], None],
    ) -> None:
        self._shared, self._client, self._address, self.slots = shared, client, address, slots
        self._on_free, self._on_lost = on_free, on_lost
        self.ready, self.refusal = False, ""
        self.held: dict[PendingRun, asyncio.Task[None]] = {}
        self.taken = 0
        self._lease, self._losses, self._has_succeeded = "", 0, False
        self._faults: asyncio.Queue[Exception] = asyncio.Queue()
        self.work = asyncio.create_task(self._work())

    def take(self, run: PendingRun) -> None:
        """Start a run on this worker."""
        self.held[run] = asyncio.create_task(self._complete(run))
        self.taken += 1

    async def _work(self) -> None:
        while not self.refusal:
            try:
                await self._check_version()
                await self._serve()
            except _LOSSES:
                self._losses += 1
                if self._losses == MAX_LOSSES:
                    self._refuse("the study process ended several times; see the worker's log")
                await asyncio.sleep(1)  # If the whole worker is gone, we are cancelled meanwhile.
            except Exception as error:
                self._refuse(str(error) if isinstance(error, InputError) else repr(error))

    def _refuse(self, cause: str) -> None:
        self.refusal = f"On {self._address}: {cause}"

    async def _check_version(self) -> None:
        try:
            [theirs] = (
                await self._client.run(worker_service.version, workers=[self._address])
            ).values()
        except (ImportError, AttributeError):
            theirs = "no anneal-tuner that serves a cluster"
        except OSError:
            raise worker_service.LostError from None
        if theirs != self._shared.version:
            raise InputError(f"it has {theirs}; install the same as here, {self._shared.version}")

    async def _serve(self) -> None:
        """It ends only with an error, or by being cancelled."""
        self._lease, self._faults = f"{self._shared.name}{uuid.uuid4().hex}", asyncio.Queue()
        key = worker_service.lease_key(self._lease)
        lease = self._client.submit(bool, key=key, workers=[self._address])
        fault = None
        try:
            await lease
            await self._send_study()
            self.ready = True
            self._on_free()
            raise (fault := await self._faults.get())
        finally:
            self.ready = False
            lease.release()
            held, self.held = self.held, {}
            for run, task in held.items():
                cancel(task)
                if not isinstance(fault, InputError):
                    run.losses += 1
            self._on_lost(list(held))

    async def _send_study(self) -> None:
        await self._call(worker_service.admit)
        for offset, chunk in self._shared.bundle.chunks():
            await self._call(worker_service.receive, offset, chunk)
        try:
            await self._call(worker_service.start, self.slots)
        except InputError as error:
            raise InputError(f"{error}\n{SHIP_ADVICE}") from None

    async def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"anneal_tuner_{function.__name__}-{uuid.uuid4().hex}"
        future = self._client.submit(
            function, self._lease, *arguments, key=key, workers=[self._address]
        )
        try:
            return await future
        finally:
            future.release()

    async def _complete(self, run: PendingRun) -> None:
        try:
            outcome = await self._checked_run(run.task)
        except Exception as error:
            self._faults.put_nowait(error)
            return
        if self.held.pop(run, None):
            run.outcome.set_result(outcome)
            self._on_free()

    async def _checked_run(self, task: Task) -> Outcome:
        """A worker that lacks a library fails every run. That is not the solver's failure."""
        outcome, known_good = await self._run(task), self._shared.known_good_task
        if (
            not (outcome.ok or self._has_succeeded)
            and known_good
            and not (await self._run(known_good)).ok
        ):
            cause = f"a run that succeeds elsewhere fails here: {outcome.reason}"
            raise InputError(f"{cause}\n{SHIP_ADVICE}")
        return outcome

    async def _run(self, task: Task) -> Outcome:
        outcome: Outcome = pickle.loads(await self._call(worker_service.run, pickle.dumps(task)))
        self._losses = 0
        if outcome.ok:
            self._has_succeeded = self._shared.has_run = True
            self._shared.known_good_task = self._shared.known_good_task or task
        return outcome
