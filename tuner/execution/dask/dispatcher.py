"""The workers of one study, and the runs that wait for them."""

import asyncio
import uuid
from collections import deque
from collections.abc import Callable, Mapping

from distributed import Client

from tuner.core.runs import Outcome, Task
from tuner.execution.dask import worker_service as station
from tuner.execution.dask.bundle import Bundle
from tuner.execution.dask.remote_worker import MOST_LOSSES, PendingRun, RemoteWorker, cancel

# Runs that a worker may hold, for each slot. The few that wait there hide the way to it and back;
# more would be stuck behind slow runs while other workers stood idle.
_HELD = 1.25


class Dispatcher:
    """But for `slots` and `sound_task`, it is used only from the pool's own thread."""

    def __init__(self, parcel: Bundle, say: Callable[[str], None]) -> None:
        self.parcel, self.say = parcel, say
        self.name, self.version = uuid.uuid4().hex, station.version()
        self.sound_task: Task | None = None  # one that has succeeded, here or before a resume
        self.has_run = False  # whether a run has succeeded on these workers
        self.slots = 0  # of the workers that are ready or getting ready
        self._members: dict[str, RemoteWorker] = {}
        self._orders: deque[PendingRun] = deque()
        self._error: Exception | None = None
        self._told: set[str] = set()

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
            self._members[address] = RemoteWorker(self, client, address, workers[address])
        self.slots = sum(member.slots for member in self._members.values() if not member.refusal)
        for refusal in self.refusals if self.ready_slots or self.has_run else ():
            if refusal not in self._told:
                self._told.add(refusal)
                self.say(f"Warning: a worker is left out. {refusal}")

    def add(self, order: PendingRun) -> None:
        self._orders.append(order)
        self.hand_out()

    def repeat(self, orders: list[PendingRun]) -> None:
        """They go first, since the search may be waiting for them."""
        for order in reversed(orders):
            if order.losses < MOST_LOSSES:
                self._orders.appendleft(order)
            else:
                reason = f"{order.losses} workers were lost while making this run"
                order.outcome.set_result(Outcome("crash", reason=reason))
        self.hand_out()

    def hand_out(self) -> None:
        while self._orders and self._error:
            self._orders.popleft().outcome.set_exception(self._error)
        while self._orders:
            ready = (m for m in self._members.values() if m.ready and not m.work.cancelling())
            free = [m for m in ready if len(m.held) + 1 <= _HELD * m.slots]
            if not free:
                return
            min(free, key=lambda m: (len(m.held) / m.slots, m.taken)).take(self._orders.popleft())

    async def refuse_all(self, error: Exception) -> None:
        """Answer every order with `error`, from now on."""
        self._error = error
        await self._stop()
        self.hand_out()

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
