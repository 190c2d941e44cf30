"""The file under Optuna's `JournalStorage`: JSON lines that are appended whole or not at all.

Optuna's own file backend locks and syncs for every line, and a killed process leaves it with a
stale lock and a broken last line. Here one process writes, because it holds the output folder.

Optuna and its dashboard may append lines of their own at any time. We read only ours, so nothing
that they do can change a study's runs or its answer.
"""

import json
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from optuna.storages.journal import BaseJournalBackend

from solvers.common.errors import InputError, file_error
from solvers.common.files import needing_room

Log = dict[str, Any]  # one line of the journal
WRITER = "anneal-tuner"  # the `worker_id` of our lines
FIRST_BYTES = b'{"op_code":0,"worker_id":"anneal-tuner"'
_SYNC_EVERY = 1.0  # seconds that a power cut can lose. A killed process loses nothing.


def damaged(path: Path | None, line: int | None) -> InputError:
    return file_error(str(path), line, "damaged, or not a study of anneal-tuner's")


def encoded(logs: Iterable[Log]) -> bytes:
    """Return the lines of the file for these logs."""
    stamped = ({**log, "worker_id": WRITER} for log in logs)
    return "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in stamped).encode()


class JournalFile:
    """A journal on disk. Any number of processes may read it while one writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line = 0  # the number of the line that was read last
        self.rearranged = False  # whether another program added, ended or deleted trials
        self._whole_bytes = 0
        self._descriptor: int | None = None
        self._synced = 0.0

    def read(self) -> Iterator[Log]:
        """Yield our logs. A last line without its newline is ignored."""
        if not self.path.exists():
            return
        whole_bytes = 0
        with self.path.open("rb") as file:
            for self.line, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # A kill or a full disk cut it short, or it is still being written.
                whole_bytes += len(line)
                log = _parsed(line)
                if log["worker_id"] == WRITER:
                    yield log
                elif not log.keys() & {"user_attr", "system_attr"}:
                    self.rearranged = True
        self._whole_bytes = whole_bytes  # The first write cuts the file here.

    def start_afresh(self) -> None:
        """Let the first write replace all that was read."""
        self._whole_bytes = 0

    def append(self, data: bytes) -> None:
        with needing_room(self.path):
            if self._descriptor is None:
                flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
                self._descriptor = os.open(self.path, flags, 0o666)
                os.ftruncate(self._descriptor, self._whole_bytes)
            before = os.lseek(self._descriptor, 0, os.SEEK_END)
            try:
                written = 0
                while written < len(data):
                    written += os.write(self._descriptor, data[written:])
            except BaseException:
                os.ftruncate(self._descriptor, before)
                raise
            if time.monotonic() - self._synced > _SYNC_EVERY:
                os.fsync(self._descriptor)
                self.check_in_place()
                self._synced = time.monotonic()

    def check_in_place(self) -> None:
        """Raise InputError if the runs are going into a file that is no longer there."""
        if self._descriptor is not None and not (
            self.path.exists() and os.path.samestat(os.fstat(self._descriptor), self.path.stat())
        ):
            cause = "it was moved, replaced or deleted during the study, which has stopped"
            raise file_error(self.path, None, cause)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def _parsed(line: bytes) -> Log:
    """Another program's line may follow the start of one of ours that a kill cut short."""
    try:
        log: Log = json.loads(line)
    except ValueError:
        log = json.loads(line[line.rindex(b'{"op_code":', 1) :])
        if log["worker_id"] == WRITER:
            raise
    return log


class Backend(BaseJournalBackend):
    """Gives Optuna the `stored` logs, and then appends its new logs to `file`, if there is one."""

    def __init__(self, stored: Iterable[Log], file: JournalFile | None) -> None:
        self._stored, self._file = iter(stored), file
        self._new: deque[Log] = deque()

    def read_logs(self, log_number_from: int) -> Iterator[Log]:
        """Yield each log once. There is one reader, and it never asks for a log again."""
        yield from map(_without_distributions, self._stored)
        while self._new:
            yield _without_distributions(self._new.popleft())

    def append_logs(self, logs: list[Log]) -> None:
        if self._file:
            self._file.append(encoded(logs))
        self._new.extend(logs)


def _without_distributions(log: Log) -> Log:
    """Only the dashboard needs them, and decoding them takes most of the time to load a study."""
    if "distributions" in log:
        return {**log, "distributions": {}, "params": {}}
    return log
