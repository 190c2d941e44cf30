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
from tuner.core.runs import Outcome, Task
from tuner.core.trials import Trial
from tuner.execution.dask import worker_service
from tuner.execution.dask.bundle import Bundle
from tuner.execution.dask.dispatcher import Dispatcher
from tuner.execution.dask.remote_worker import PendingRun, cancel
from tuner.execution.pool import SWITCH_INTERVAL

_POLL = 0.25  # seconds between looks at the scheduler's list of workers
_LEAVE_TIMEOUT = 8.0  # seconds; after that the workers notice by themselves that we are gone
_QUIET_SECONDS = 2.0  # of waiting, before we say what for
_LOST_WORKERS_FACTOR = 10  # A study that has lost every worker waits this many times the timeout.
_KEPT = "Every finished run is kept. Run the same command again to continue."


class ClusterPool:
    """Makes runs on a cluster. It talks to Dask from a thread of its own.

    The constructor returns once the workers have built the study.

    Parameters
    ----------
    address
        The scheduler's address, such as ``tcp://HOST:8786``.
    bundle
        What each worker is sent.
    say
        It is called with each message for the user.
    """

    def __init__(self, address: str, bundle: Bundle, say: Callable[[str], None]) -> None:
        self._address, self._say = address, say
        self._timeout = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._dispatcher = Dispatcher(bundle, say)
        self._client: Client | None = None
        self._opened: Future[None] = Future()
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()
        try:
            while not self._opened.done():  # A plain wait would ignore Ctrl-C on Windows.
                time.sleep(0.02)
            self._opened.result()
        except BaseException:
            self.close()
            raise

    @property
    def jobs(self) -> int:
        """The number of runs that the cluster can now make at once."""
        return max(self._dispatcher.slots, 1)

    def recall(self, trials: Iterable[Trial]) -> None:
        """Keep a successful run from `trials`, to test a worker whose first run fails."""
        known_good = (
            Task(t.config, r.case) for t in trials for r in t.runs.values() if r.outcome.ok
        )
        self._dispatcher.shared.known_good_task = next(known_good, None)

    def submit(self, task: Task) -> Future[Outcome]:
        """Queue a run, and return the future of its outcome."""
        run = PendingRun(task)
        self._loop.call_soon_threadsafe(self._dispatcher.add, run)
        return run.outcome

    def close(self) -> None:
        """End the runs, remove the study from the workers, and disconnect."""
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
                await asyncio.wait_for(self._dispatcher.leave(self._client), _LEAVE_TIMEOUT)
            with suppress(OSError):
                await asyncio.wait_for(self._client.close(), _QUIET_SECONDS)

    async def _serve(self) -> None:
        try:
            await self._follow(await self._connect())
        except Exception as error:
            if not self._opened.done():
                self._opened.set_exception(error)
            await self._dispatcher.refuse_all(error)

    def _error(self, cause: str) -> InputError:
        message = f"--scheduler {self._address}: {cause}"
        if self._opened.done():
            message += f"\n{_KEPT}"
        return InputError(message)

    async def _connect(self) -> Client:
        notice = self._loop.call_later(
            _QUIET_SECONDS, self._say, f"Waiting for the scheduler at {self._address}."
        )
        try:
            self._client = client = Client(self._address, asynchronous=True, set_as_default=False)
            await asyncio.wait_for(client, self._timeout)
        except OSError:
            cause = f"no scheduler answered in {self._timeout:g} s; is `dask scheduler` running?"
            raise self._error(cause) from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise self._error(f"expected an address such as tcp://HOST:8786 ({error})") from None
        finally:
            notice.cancel()
        try:  # It unpickles each task, and with it the name of our function.
            await client.run_on_scheduler(worker_service.lease_key, "")
        except ImportError:
            raise self._error("install this anneal-tuner on the scheduler too") from None
        return client

    async def _follow(self, client: Client) -> None:
        """Tell the dispatcher which workers the scheduler has, until the pool is closed."""
        dispatcher, began = self._dispatcher, time.monotonic()
        last_had_worker, waiting_said, open_by = began, False, float("inf")
        while True:
            dispatcher.update(client, await self._workers(client))
            now = time.monotonic()
            if dispatcher.slots:
                last_had_worker, waiting_said = now, False
            elif now - last_had_worker >= self._longest_wait():
                raise self._no_worker_error(now - last_had_worker)
            elif now - last_had_worker > _QUIET_SECONDS and not waiting_said:
                waiting_said = True
                self._say(f"Waiting for a worker to join {self._address}.")
            if dispatcher.ready_slots and not self._opened.done():
                # Wait as long again for the other workers. Slower ones join later.
                open_by = min(open_by, now + max(now - began, _QUIET_SECONDS))
                if dispatcher.ready_slots == dispatcher.slots or now > open_by:
                    self._opened.set_result(None)
            await asyncio.sleep(_POLL)

    def _longest_wait(self) -> float:
        if self._dispatcher.shared.has_run:
            return self._timeout * _LOST_WORKERS_FACTOR
        return 0.0 if self._dispatcher.refusals else self._timeout

    def _no_worker_error(self, seconds: float) -> InputError:
        if refusals := self._dispatcher.refusals:
            return self._error(f"no worker can run the study. {refusals[0]}")
        return self._error(f"no worker for {seconds:.0f} s; start one with `dask worker ADDRESS`.")

    async def _workers(self, client: Client) -> dict[str, int]:
        with suppress(OSError):
            if client.status == "running":
                return dict(await asyncio.wait_for(client.nthreads(), self._timeout))
        raise self._error("the connection to the scheduler was lost.")
