"""The process that serves one study on one Dask worker.

Users' code stays out of Dask's own process, where it would share a GIL, signals and any crash with
the other runs. When its stdin closes, for any reason, it ends all that it started and
removes its folder.

Requests are (number, pickled task). Replies are (number, pickled outcome), or (number, the text of
an error); number `READY` answers for the build.
"""

import os
import pickle
import shutil
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import cloudpickle
import psutil

from solvers.common.cleanup import end_tree
from solvers.common.errors import InputError
from tuner.core.runs import Outcome
from tuner.execution.dask.bundle import unpack
from tuner.execution.dask.worker_service import BUNDLE_FILE, READY
from tuner.execution.pool import LocalPool

_SHUTDOWN_SECONDS = 1.0


class StudyProcess:
    """Builds a study, and answers requests on stdin with replies on stdout.

    Parameters
    ----------
    folder
        It holds the bundle, and is removed at the end.
    slots
        The number of runs to make at once.
    """

    def __init__(self, folder: Path, slots: int) -> None:
        self._folder, self._slots = folder, slots
        self._files = folder / "files"
        # What a problem prints must not get among the replies.
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._requests: SimpleQueue[tuple[int, bytes] | None] = SimpleQueue()
        self._building = True

    def serve(self) -> None:
        """Answer requests until stdin closes."""
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self._work()
        except Exception as error:
            self._reply(READY, self._error_text(error))
        finally:
            self._remove_folder()

    def _work(self) -> None:
        objective, defaults = unpack(self._folder / BUNDLE_FILE, self._files)
        (self._folder / BUNDLE_FILE).unlink()
        with closing(objective):
            objective.prepare(defaults)
            self._building = False
            with closing(LocalPool(objective, self._slots)) as pool:
                threading.Thread(target=self._announce, args=(pool,), daemon=True).start()
                for number, task in iter(self._requests.get, None):
                    pool.submit(pickle.loads(task)).add_done_callback(partial(self._report, number))

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._requests.put(pickle.load(self._input))
        self._requests.put(None)
        if self._building:  # The main thread may be busy for minutes.
            for child in psutil.Process().children():
                end_tree(child.pid)
            self._remove_folder()
            os._exit(0)

    def _announce(self, pool: LocalPool) -> None:
        try:
            pool.wait_until_ready()
        except Exception as error:
            self._reply(READY, self._error_text(error))
        else:
            self._reply(READY, b"")

    def _report(self, number: int, done: Future[Outcome]) -> None:
        try:
            outcome = done.result()
            if outcome.killed:
                # A machine that shuts down may end the solver first. Wait, so that the
                # run is lost with the worker and repeated, and is not recorded as a failure.
                time.sleep(_SHUTDOWN_SECONDS)
            outcome.reason, outcome.stderr = map(
                self._with_users_paths, (outcome.reason, outcome.stderr)
            )
            if outcome.dependencies:
                outcome.dependencies = list(map(self._with_users_paths, outcome.dependencies))
            self._reply(number, cloudpickle.dumps(outcome))
        except (Exception, KeyboardInterrupt) as error:
            self._reply(number, self._error_text(error))

    def _reply(self, number: int, content: bytes | str) -> None:
        with self._writing, suppress(OSError):
            pickle.dump((number, content), self._output)
            self._output.flush()

    def _error_text(self, error: BaseException) -> str:
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return self._with_users_paths(text)

    def _with_users_paths(self, text: str) -> str:
        """Name files as the user knows them, which also lets a report hide their home folder."""
        return text.replace(str(self._files), "")

    def _remove_folder(self) -> None:
        os.chdir(self._folder.anchor)  # Windows removes no folder that a process is in.
        shutil.rmtree(self._folder, ignore_errors=True)


def main() -> None:
    """Serve the study whose folder and number of slots are on the command line."""
    StudyProcess(Path(sys.argv[1]), int(sys.argv[2])).serve()
