"""The workers of one study: each is sent the study, and then takes runs from a common queue."""

import asyncio
import pickle
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from solvers.errors import InputError
from tuner.cluster import SHIP_ADVICE, station
from tuner.cluster.parcel import Parcel
from tuner.runs import Outcome, Task

_LOSSES = (station.LostError, KilledWorker, CancelledError, CommClosedError)
_MOST_LOSSES = 4  # of one run, which is then taken to be their cause; or of one worker, in a row


@dataclass
class Order:
    task: Task
    outcome: Future[Outcome] = field(default_factory=Future)
    losses: int = 0


def cancel(task: asyncio.Task[None]) -> None:
    """Keep at it: a cancellation that meets the end of a `wait_for`, as in Dask, is lost."""
    if task.cancel():
        task.get_loop().call_later(0.1, cancel, task)


class Crew:
    """But for `slots`, it is used only from the pool's own thread."""

    def __init__(self, parcel: Parcel, say: Callable[[str], None]) -> None:
        self.parcel, self.say = parcel, say
        self.name, self.version = uuid.uuid4().hex, station.version()
        self.orders: asyncio.Queue[Order] = asyncio.Queue()
        self.sound_task: Task | None = None  # one that has succeeded
        self.slots = 0  # of the workers that are ready or getting ready
        self._members: dict[str, _Member] = {}
        self._told: set[str] = set()

    @property
    def has_run(self) -> bool:
        return self.sound_task is not None

    @property
    def ready_slots(self) -> int:
        return sum(member.slots for member in self._members.values() if member.ready)

    @property
    def refusals(self) -> list[str]:
        return [member.refusal for member in self._members.values() if member.refusal]

    def update(self, client: Client, workers: Mapping[str, int]) -> None:
        """`workers` holds the number of threads of each that the scheduler now knows."""
        for address in self._members.keys() - workers.keys():
            member = self._members.pop(address)
            cancel(member.work)
            if not member.refusal:
                self.say(f"The worker {address} is gone. Its unfinished runs will be repeated.")
        for address in workers.keys() - self._members.keys():
            self._members[address] = _Member(self, client, address, workers[address])
        self.slots = sum(member.slots for member in self._members.values() if not member.refusal)
        for refusal in self.refusals if self.ready_slots or self.has_run else ():
            if refusal not in self._told:
                self._told.add(refusal)
                self.say(f"Warning: a worker is left out. {refusal}")

    async def refuse_all(self, error: Exception) -> None:
        """Answer every order with `error`, from now on."""
        await self._stop()
        while True:
            (await self.orders.get()).outcome.set_exception(error)

    async def leave(self, client: Client) -> None:
        """Return once the workers have ended their solvers and removed their files."""
        await self._stop()
        if self._members and client.status == "running":
            await client.run(station.leave, self.name, workers=[*self._members], on_error="ignore")

    async def _stop(self) -> None:
        tasks = [member.work for member in self._members.values()]
        for task in tasks:
            cancel(task)
        await asyncio.gather(*tasks, return_exceptions=True)


class _Member:
    def __init__(self, crew: Crew, client: Client, address: str, slots: int) -> None:
        self._crew, self._client, self._address, self.slots = crew, client, address, slots
        self.ready, self.refusal = False, ""
        self._lease, self._losses, self._proven = "", 0, False
        self.work = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while not self.refusal:
            try:
                await self._check_version()
                await self._serve()
            except _LOSSES:
                self._losses += 1
                if self._losses == _MOST_LOSSES:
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
        self._lease = f"{self._crew.name}{uuid.uuid4().hex}"
        lease = self._client.submit(
            bool, key=station.lease_key(self._lease), workers=[self._address]
        )
        slots: list[asyncio.Task[None]] = []
        try:
            await lease
            await self._call(station.admit)
            for offset, chunk in self._crew.parcel.chunks():
                await self._call(station.receive, offset, chunk)
            try:
                await self._call(station.start, self.slots)
            except InputError as error:
                raise InputError(f"{error}\n{SHIP_ADVICE}") from None
            self.ready = True
            slots = [asyncio.create_task(self._take_orders()) for _ in range(self.slots)]
            await asyncio.gather(*slots)
        finally:
            self.ready = False
            lease.release()
            for slot in slots:
                cancel(slot)

    async def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"anneal_tuner_{function.__name__}-{uuid.uuid4().hex}"
        future = self._client.submit(
            function, self._lease, *arguments, key=key, workers=[self._address]
        )
        try:
            return await future
        finally:
            future.release()

    async def _take_orders(self) -> None:
        orders = self._crew.orders
        while True:
            order = await orders.get()
            try:
                outcome = await self._trusted_run(order.task)
            except BaseException as error:
                order.losses += not isinstance(error, InputError)
                if order.losses < _MOST_LOSSES:
                    orders.put_nowait(order)
                else:
                    reason = f"{order.losses} workers were lost while making this run"
                    order.outcome.set_result(Outcome("crash", reason=reason))
                raise
            order.outcome.set_result(outcome)

    async def _trusted_run(self, task: Task) -> Outcome:
        """A worker that lacks a library fails every run. That must not count against the solver."""
        outcome, sound = await self._run(task), self._crew.sound_task
        if not (outcome.ok or self._proven) and sound and not (await self._run(sound)).ok:
            raise InputError(f"a run that succeeds elsewhere fails here: {outcome.reason}")
        return outcome

    async def _run(self, task: Task) -> Outcome:
        outcome: Outcome = pickle.loads(await self._call(station.run, pickle.dumps(task)))
        self._losses = 0
        if outcome.ok:
            self._proven, self._crew.sound_task = True, self._crew.sound_task or task
        return outcome
