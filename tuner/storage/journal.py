"""The file of a study's record: JSON lines that are appended whole or not at all."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from solvers.common.errors import InputError, file_error
from solvers.common.files import needing_room

Log = dict[str, Any]
CREATE_STUDY, SET_NOTE, CREATE_TRIAL, SET_STATE, SET_TRIAL_NOTE = 0, 2, 4, 6, 8  # Optuna's codes
_SYNC_EVERY = 1.0  # seconds; bounds what a power cut can lose. A killed process loses nothing.


def damaged(path: Path | None, line: int) -> InputError:
    return file_error(str(path), line, "damaged, or not a study of anneal-tuner's")


class Journal:
    """One process writes (`tuner.storage.folder` sees to that); any number may read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole_bytes = 0
        self._descriptor: int | None = None
        self._synced = 0.0

    def read(self) -> Iterator[Log]:
        if not self.path.exists():
            return
        whole_bytes = 0
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # Torn by a kill or a full disk, or still being written.
                try:
                    log = json.loads(line)
                except ValueError:
                    raise damaged(self.path, number) from None
                whole_bytes += len(line)
                yield log
        self._whole_bytes = whole_bytes  # Only now: a write cuts the file here.

    def start_afresh(self) -> None:
        """Let the first write take the place of all that was read."""
        self._whole_bytes = 0

    def append(self, logs: Sequence[Log]) -> None:
        data = "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in logs).encode()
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
        """Stop, rather than spend the night on runs that go into a deleted file."""
        if self._descriptor is not None and not (
            self.path.exists() and os.path.samestat(os.fstat(self._descriptor), self.path.stat())
        ):
            cause = "it was moved, replaced or deleted during the study, which has stopped"
            raise file_error(self.path, None, cause)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
