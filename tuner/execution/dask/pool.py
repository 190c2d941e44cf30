"""Running tasks on a Dask cluster's workers, which may come and go."""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, suppress

import dask
from dask.utils import parse_timedelta
from distributed import Client

from solvers.common.errors import InputError
from tuner.core.runs import Outcome, Task, Trial
from tuner.execution.dask import worker_service as station
from tuner.execution.dask.bundle import Bundle
from tuner.execution.dask.dispatcher import Dispatcher
from tuner.execution.dask.remote_worker import PendingRun, cancel
from tuner.execution.pool import SWITCH_INTERVAL

_POLL = 0.25  # seconds between looks at the scheduler's list of workers
_TO_LEAVE = 8.0  # seconds; after that the workers notice by themselves that we are gone
_QUIET_SECONDS = 2.0  # of waiting, before we say what for
_LONGER_ONCE_BEGUN = 10  # times the patience at the start, for a study that has lost every worker
_KEPT = "Every finished run is kept: the same command goes on."


class ClusterPool:
    """Talks to Dask from a thread of its own. It is ready once the workers have built the study."""

    def __init__(self, address: str, parcel: Bundle, say: Callable[[str], None]) -> None:
        self._address, self._say = address, say
        self._patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._crew = Dispatcher(parcel, say)
        self._client: Client | None = None
        self._opened: Future[None] = Future()
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()
        try:
            while not self._opened.done():  # A plain wait would be deaf to Ctrl-C on Windows.
                time.sleep(0.02)
            self._opened.result()
        except BaseException:
            self.close()
            raise

    @property
    def jobs(self) -> int:
        return max(self._crew.slots, 1)

    def recall(self, trials: Iterable[Trial]) -> None:
        """Take a stored run as the test of a worker, or an unfit one would fail many at once."""
        sound = (Task(t.params, r.case) for t in trials for r in t.runs.values() if r.outcome.ok)
        self._crew.sound_task = next(sound, None)

    def submit(self, task: Task) -> Future[Outcome]:
        order = PendingRun(task)
        self._loop.call_soon_threadsafe(self._crew.add, order)
        return order.outcome

    def close(self) -> None:
        with suppress(RuntimeError):  # It is closed already.
            self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run_loop(self) -> None:
        with ExitStack() as stack:
            # Dask would log a traceback for each lost connection, which we explain in a line.
            log = logging.getLogger("distributed")
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(SWITCH_INTERVAL)
            stack.enter_context(asyncio.Runner(loop_factory=lambda: self._loop)).run(self._main())

    async def _main(self) -> None:
        serving = asyncio.create_task(self._serve())
        await self._stop.wait()
        cancel(serving)
        await asyncio.wait([serving])
        if self._client:
            with suppress(OSError):
                await asyncio.wait_for(self._crew.leave(self._client), _TO_LEAVE)
            with suppress(OSError):
                await asyncio.wait_for(self._client.close(), _QUIET_SECONDS)

    async def _serve(self) -> None:
        try:
            await self._follow(await self._connect())
        except Exception as error:
            if not self._opened.done():
                self._opened.set_exception(error)
            await self._crew.refuse_all(error)

    def _error(self, cause: str) -> InputError:
        kept = f"\n{_KEPT}" * self._opened.done()
        return InputError(f"--scheduler {self._address}: {cause}{kept}")

    async def _connect(self) -> Client:
        notice = self._loop.call_later(
            _QUIET_SECONDS, self._say, f"Waiting for the scheduler at {self._address}."
        )
        try:
            self._client = client = Client(self._address, asynchronous=True, set_as_default=False)
            await asyncio.wait_for(client, self._patience)
        except OSError:
            cause = f"no scheduler answered in {self._patience:g} s; is `dask scheduler` running?"
            raise self._error(cause) from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise self._error(f"expected an address such as tcp://HOST:8786 ({error})") from None
        finally:
            notice.cancel()
        try:  # It unpickles each task, and with it the name of our function.
            await client.run_on_scheduler(station.lease_key, "")
        except ImportError:
            raise self._error("install this anneal-tuner on the scheduler too") from None
        return client

    async def _follow(self, client: Client) -> None:
        """Keep the crew in step with the scheduler's workers."""
        crew, began = self._crew, time.monotonic()
        staffed, waiting_said, open_by = began, False, float("inf")
        while True:
            crew.update(client, await self._workers(client))
            now = time.monotonic()
            if crew.slots:
                staffed, waiting_said = now, False
            elif now - staffed >= self._longest_wait():
                raise self._unstaffed(now - staffed)
            elif now - staffed > _QUIET_SECONDS and not waiting_said:
                waiting_said = True
                self._say(f"Waiting for a worker to join {self._address}.")
            if crew.ready_slots and not self._opened.done():
                # The others get as long again as the first took; later they join as they can.
                open_by = min(open_by, now + max(now - began, _QUIET_SECONDS))
                if crew.ready_slots == crew.slots or now > open_by:
                    self._opened.set_result(None)
            await asyncio.sleep(_POLL)

    def _longest_wait(self) -> float:
        if self._crew.has_run:
            return self._patience * _LONGER_ONCE_BEGUN
        return 0.0 if self._crew.refusals else self._patience

    def _unstaffed(self, seconds: float) -> InputError:
        if refusals := self._crew.refusals:
            return self._error(f"no worker can run the study. {refusals[0]}")
        return self._error(f"no worker for {seconds:.0f} s; start one with `dask worker ADDRESS`.")

    async def _workers(self, client: Client) -> dict[str, int]:
        with suppress(OSError):
            if client.status == "running":
                return dict(await asyncio.wait_for(client.nthreads(), self._patience))
        raise self._error("the connection to the scheduler was lost.")
