"""One Dask worker as the client sees it: it is sent the study, and then makes runs."""

import asyncio
import pickle
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from solvers.common.errors import InputError
from tuner.core.runs import Outcome, Task
from tuner.execution.dask import SHIP_ADVICE
from tuner.execution.dask import worker_service as station

if TYPE_CHECKING:
    from tuner.execution.dask.dispatcher import Dispatcher

MOST_LOSSES = 4  # of one run, which is then taken to be their cause; or of one worker, in a row
_LOSSES = (station.LostError, KilledWorker, CancelledError, CommClosedError)


@dataclass(eq=False)
class PendingRun:
    task: Task
    outcome: Future[Outcome] = field(default_factory=Future)
    losses: int = 0


def cancel(task: asyncio.Task[None]) -> None:
    """Keep at it: a cancellation that meets the end of a `wait_for`, as in Dask, is lost."""
    if task.cancel():
        task.get_loop().call_later(0.1, cancel, task)


class RemoteWorker:
    def __init__(self, crew: "Dispatcher", client: Client, address: str, slots: int) -> None:
        self._crew, self._client, self._address, self.slots = crew, client, address, slots
        self.ready, self.refusal = False, ""
        self.held: dict[PendingRun, asyncio.Task[None]] = {}
        self.taken = 0
        self._lease, self._losses, self._proven = "", 0, False
        self._faults: asyncio.Queue[Exception] = asyncio.Queue()
        self.work = asyncio.create_task(self._work())

    def take(self, order: PendingRun) -> None:
        self.held[order] = asyncio.create_task(self._fulfil(order))
        self.taken += 1

    async def _work(self) -> None:
        while not self.refusal:
            try:
                await self._check_version()
                await self._serve()
            except _LOSSES:
                self._losses += 1
                if self._losses == MOST_LOSSES:
                    self._refuse("the process that holds the study keeps dying; see its log")
                await asyncio.sleep(1)  # If the whole worker is gone, we are cancelled meanwhile.
            except Exception as error:
                self._refuse(str(error) if isinstance(error, InputError) else repr(error))

    def _refuse(self, cause: str) -> None:
        self.refusal = f"On {self._address}: {cause}"

    async def _check_version(self) -> None:
        try:
            [theirs] = (await self._client.run(station.version, workers=[self._address])).values()
        except (ImportError, AttributeError):
            theirs = "no anneal-tuner that serves a cluster"
        except OSError:
            raise station.LostError from None
        if theirs != self._crew.version:
            raise InputError(f"it has {theirs}; install the same as here, {self._crew.version}")

    async def _serve(self) -> None:
        """It ends only with an error, or by being cancelled."""
        self._lease, self._faults = f"{self._crew.name}{uuid.uuid4().hex}", asyncio.Queue()
        key = station.lease_key(self._lease)
        lease = self._client.submit(bool, key=key, workers=[self._address])
        fault = None
        try:
            await lease
            await self._send_study()
            self.ready = True
            self._crew.hand_out()
            raise (fault := await self._faults.get())
        finally:
            self.ready = False
            lease.release()
            held, self.held = self.held, {}
            for order, task in held.items():
                cancel(task)
                order.losses += not isinstance(fault, InputError)
            self._crew.repeat(list(held))

    async def _send_study(self) -> None:
        await self._call(station.admit)
        for offset, chunk in self._crew.parcel.chunks():
            await self._call(station.receive, offset, chunk)
        try:
            await self._call(station.start, self.slots)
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

    async def _fulfil(self, order: PendingRun) -> None:
        try:
            outcome = await self._trusted_run(order.task)
        except Exception as error:
            self._faults.put_nowait(error)
            return
        if self.held.pop(order, None):
            order.outcome.set_result(outcome)
            self._crew.hand_out()

    async def _trusted_run(self, task: Task) -> Outcome:
        """A worker that lacks a library fails every run. That must not count against the solver."""
        outcome, sound = await self._run(task), self._crew.sound_task
        if not (outcome.ok or self._proven) and sound and not (await self._run(sound)).ok:
            cause = f"a run that succeeds elsewhere fails here: {outcome.reason}"
            raise InputError(f"{cause}\n{SHIP_ADVICE}")
        return outcome

    async def _run(self, task: Task) -> Outcome:
        outcome: Outcome = pickle.loads(await self._call(station.run, pickle.dumps(task)))
        self._losses = 0
        if outcome.ok:
            self._proven = self._crew.has_run = True
            self._crew.sound_task = self._crew.sound_task or task
        return outcome
