"""What runs inside a Dask worker: functions that pass files and runs to a study process."""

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

BUNDLE_FILE = "bundle.zip"
READY = 0
_START_STUDY_PROCESS = (
    "import sys; sys.path[:] = sys.argv[3:]; "
    "from tuner.execution.dask.study_process import main; main()"
)
_LEASE_POLL, _CLOSE_TIMEOUT = 0.1, 5.0  # seconds
_services: dict[str, "_Service"] = {}


class LostError(Exception):
    """The worker no longer holds the study. It says nothing about the solver."""


def version() -> str:
    """Describe this installation, with a digest of its code: one release number may cover two."""
    root, code = Path(__file__).parents[3], hashlib.sha256()
    files = (path for name in ("solvers", "tuner") for path in (root / name).rglob("*.py"))
    for path in sorted(files, key=Path.as_posix):
        code.update(read_text(path).encode())
    release = importlib.metadata.version("anneal-tuner")
    python = "{}.{}".format(*sys.version_info)
    return f"anneal-tuner {release} (code {code.hexdigest()[:8]}) on Python {python}"


def admit(lease: str) -> None:
    """Create a study's folder. It is kept while the client holds the future of `lease_key`.

    Parameters
    ----------
    lease
        A new name for this study on this worker. The other functions take it too.
    """
    from distributed import get_worker  # The study process imports this module, and needs no Dask.

    _services[lease] = _Service(lease, get_worker())


def receive(lease: str, offset: int, chunk: bytes) -> None:
    """Write one chunk of the bundle, `offset` bytes from its start."""
    with (_service(lease).folder / BUNDLE_FILE).open("r+b") as file:
        file.seek(offset)
        file.write(chunk)


def start(lease: str, slots: int) -> None:
    """Start the study process with this many slots, and wait for its build."""
    _service(lease).start(slots)


def run(lease: str, task: bytes) -> bytes:
    """Make the run of a pickled task, and return its pickled outcome."""
    return _service(lease).run(task)


async def leave(study: str) -> None:
    """End the services of a study. It is async, because runs may hold all of Dask's threads."""
    for lease, service in list(_services.items()):
        if lease.startswith(study):
            await asyncio.to_thread(service.close)


def lease_key(lease: str) -> str:
    """Return the Dask key whose existence shows that the client is still there."""
    return f"anneal_tuner_lease-{lease}"


def _service(lease: str) -> "_Service":
    if service := _services.get(lease):
        return service
    raise LostError


class _Service:
    def __init__(self, lease: str, worker: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="anneal-tuner-", dir=worker.local_directory))
        (self.folder / BUNDLE_FILE).touch()
        self._process: subprocess.Popen[bytes] | None = None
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
        del _services[lease]

    def start(self, slots: int) -> None:
        scratch, places = str(self.folder), map(os.path.abspath, sys.path)
        environment = {"ANNEAL_TUNER_CACHE": os.path.join(scratch, "cache"), **os.environ}
        environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), scratch)
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's setting slows a solver's malloc.
        with self._lock:
            reply = self._expect(READY)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START_STUDY_PROCESS, scratch, str(slots), *places],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C at the worker must leave it time to clean up.
            )
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()
        reply.result()

    def run(self, task: bytes) -> bytes:
        with self._lock:
            number = next(self._numbers)
            reply = self._expect(number)
            assert self._process and self._process.stdin
            with suppress(OSError):  # If the process has died, `_listen` is about to say so.
                pickle.dump((number, task), self._process.stdin)
                self._process.stdin.flush()
        return reply.result()

    def _expect(self, number: int) -> Future[bytes]:
        if self._closed.is_set():
            raise LostError
        return self._waiting.setdefault(number, Future())

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, content = pickle.load(replies)
                # `close` empties `_waiting`, so a run that it kills is not reported as a crash.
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
            if process := self._process:
                with suppress(OSError):
                    cast(IO[bytes], process.stdin).close()
                try:
                    process.wait(_CLOSE_TIMEOUT)
                except subprocess.TimeoutExpired:
                    end_tree(process.pid)
                    process.wait()
            shutil.rmtree(self.folder, ignore_errors=True)
