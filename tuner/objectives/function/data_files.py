"""The files that a function opens by itself: its data, and the answers that it reads back."""

import os
import time
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from tuner.objectives.dependencies import Dependencies
from tuner.objectives.reading import Access, for_a_function, noting_files
from tuner.objectives.watching import digest_file

_CLOCK_TICK_NS = 10_000_000  # A file's date may be this much earlier than the change.


class DataFiles:
    """Tells the files that were there before the study from those that its runs write.

    Parameters
    ----------
    known
        The files that are already part of the study's identity.
    strings
        The text in the function's code, which may name environment variables.
    """

    def __init__(self, known: Collection[Path] = (), strings: str = "") -> None:
        self._known, self._outputs = set(known), set[Path]()
        self._study_began = self._call_began = time.time_ns()
        self._opened: dict[Path, Access] = {}
        self.dependencies = Dependencies(Path.cwd(), digest_file, commands=strings)
        self.unreported: list[str] = []  # found by a call that was no run of the study

    def noting(self) -> AbstractContextManager[None]:
        """Return a context for one call of the function."""
        self._opened.clear()
        self._call_began = time.time_ns()
        return noting_files(self._opened, for_a_function)

    def passed_an_answer(self) -> bool:
        """Return whether the last call read a file that another run could have replaced."""
        private = [path for path, access in self._opened.items() if Access.TEMPORARY in access]
        return any(
            Access.READ in access
            and self._is_output(path, self._call_began - _CLOCK_TICK_NS)
            and (Access.WRITE in access or self._is_output(path, self._study_began))
            and str(os.getpid()) not in str(path)
            and not any(map(path.is_relative_to, private))
            for path, access in self._opened.items()
        )

    def _is_output(self, path: Path, since: int) -> bool:
        """Return whether a file was changed since then, by the call or by a program it started."""
        try:
            status = path.stat()
        except OSError:
            return self._opened[path] != Access.READ | Access.MISSING
        # A date in the future, as from an archive, is no sign of a change.
        return any(
            since <= date <= time.time_ns() for date in (status.st_ctime_ns, status.st_mtime_ns)
        )

    def found(self) -> list[str]:
        """Return the dependencies that the last call added. Raises ChangedError after an edit."""
        watched, read = self.dependencies.files, []
        for path, access in self._opened.items():
            may_write = Access.WRITE in access or path not in watched.digests
            if may_write and self._is_output(path, self._study_began):
                self._outputs.add(path)
            elif Access.READ in access and path not in self._known and path not in self._outputs:
                read.append(path)
        watched.forget(self._outputs & self._opened.keys())
        watched.check(self.dependencies.to_check(read))
        earlier, self.unreported = self.unreported, []
        return earlier + self.dependencies.add(read)
