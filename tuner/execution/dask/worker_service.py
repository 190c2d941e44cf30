"""What runs inside a Dask worker: functions that pass a study's files and runs to its agent."""

import asyncio
import hashlib
import importlib.metadata
import itertools
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from solvers.common.cleanup import end_tree
from solvers.common.errors import InputError
from solvers.common.files import read_text

PARCEL = "parcel.zip"
READY = 0
_AGENT = "import sys; sys.path[:] = sys.argv[3:]; from tuner.execution.dask.study_process import main; main()"
_LEASE_POLL, _TO_CLOSE = 0.1, 5.0  # seconds
_stations: dict[str, "_Station"] = {}


class LostError(Exception):
    """The worker no longer holds the study. It says nothing about the solver."""


def version() -> str:
    """Two installations with one release number may differ, so this covers the code as well."""
    root, code = Path(__file__).parents[3], hashlib.sha256()
    files = (path for name in ("solvers", "tuner") for path in (root / name).rglob("*.py"))
    for path in sorted(files, key=Path.as_posix):
        code.update(read_text(path).encode())
    release = importlib.metadata.version("anneal-tuner")
    python = "{}.{}".format(*sys.version_info)
    return f"anneal-tuner {release} (code {code.hexdigest()[:8]}) on Python {python}"


def admit(lease: str) -> None:
    """Make room for a study, for as long as its client holds the future of `lease_key`."""
    from distributed import get_worker  # The agent imports this module too, and needs no Dask.

    _stations[lease] = _Station(lease, get_worker())


def receive(lease: str, offset: int, chunk: bytes) -> None:
    with (_station(lease).folder / PARCEL).open("r+b") as file:
        file.seek(offset)
        file.write(chunk)


def start(lease: str, slots: int) -> None:
    _station(lease).start(slots)


def run(lease: str, task: bytes) -> bytes:
    return _station(lease).run(task)


async def leave(study: str) -> None:
    """It takes no thread of Dask's, since runs may be holding them all."""
    for lease, station in list(_stations.items()):
        if lease.startswith(study):
            await asyncio.to_thread(station.close)


def lease_key(lease: str) -> str:
    return f"anneal_tuner_lease-{lease}"


def _station(lease: str) -> "_Station":
    if station := _stations.get(lease):
        return station
    raise LostError


class _Station:
    def __init__(self, lease: str, worker: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="anneal-tuner-", dir=worker.local_directory))
        (self.folder / PARCEL).touch()
        self._agent: subprocess.Popen[bytes] | None = None
        self._numbers = itertools.count(READY + 1)
        self._waiting: dict[int, Future[bytes]] = {}
        self._lock, self._closing = threading.Lock(), threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=(lease, worker), daemon=True).start()

    def _watch(self, lease: str, worker: Any) -> None:
        """Dask drops a client's futures once the client is gone, even after kill -9."""
        while not self._closed.wait(_LEASE_POLL):
            if lease_key(lease) not in worker.data or worker.status.name in ("closing", "closed"):
                break
        self.close()
        del _stations[lease]

    def start(self, slots: int) -> None:
        scratch, places = str(self.folder), map(os.path.abspath, sys.path)
        environment = {"ANNEAL_TUNER_CACHE": os.path.join(scratch, "cache"), **os.environ}
        environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's setting slows a solver's malloc.
        with self._lock:
            reply = self._expect(READY)
            self._agent = subprocess.Popen(
                [sys.executable, "-c", _AGENT, scratch, str(slots), *places],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C at the worker must leave it time to clear up.
            )
        threading.Thread(target=self._listen, args=(self._agent.stdout,), daemon=True).start()
        reply.result()

    def run(self, task: bytes) -> bytes:
        with self._lock:
            number = next(self._numbers)
            reply = self._expect(number)
            assert self._agent and self._agent.stdin
            with suppress(OSError):  # If the agent has died, `_listen` is about to say so.
                pickle.dump((number, task), self._agent.stdin)
                self._agent.stdin.flush()
        return reply.result()

    def _expect(self, number: int) -> Future[bytes]:
        if self._closed.is_set():
            raise LostError
        return self._waiting.setdefault(number, Future())

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, content = pickle.load(replies)
                # Closing takes all that wait, so a run that it kills is never seen as a crash.
                if reply := self._waiting.pop(number, None):
                    if isinstance(content, str):
                        reply.set_exception(InputError(content))
                    else:
                        reply.set_result(content)
        self.close()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            waiting, self._waiting = self._waiting, {}
        for reply in list(waiting.values()):
            if not reply.done():
                reply.set_exception(LostError())
        with self._closing:
            if agent := self._agent:
                with suppress(OSError):
                    cast(IO[bytes], agent.stdin).close()
                try:
                    agent.wait(_TO_CLOSE)
                except subprocess.TimeoutExpired:
                    end_tree(agent.pid)
                    agent.wait()
            shutil.rmtree(self.folder, ignore_errors=True)
