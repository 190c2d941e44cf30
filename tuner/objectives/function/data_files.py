"""The files that a function reads by itself, as dependencies of its study."""

import time
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from tuner.objectives.dependencies import Dependencies
from tuner.objectives.reading import for_a_function, noting_files
from tuner.objectives.watching import digest_file, stamp


class DataFiles:
    """Finds the files that were there before the study, and that runs only read.

    Parameters
    ----------
    known
        The files that are already part of the study's identity.
    """

    def __init__(self, known: Collection[Path]) -> None:
        self._skipped = set(known)
        self._started = time.time_ns()
        self._opened: dict[Path, bool] = {}
        self.dependencies = Dependencies(Path.cwd(), digest_file)
        self.unreported: list[str] = []  # found by a call that was no run of the study

    def noting(self) -> AbstractContextManager[None]:
        """Return a context for one call of the function."""
        self._opened.clear()
        return noting_files(self._opened, for_a_function)

    def found(self) -> list[str]:
        """Return the dependencies that the last call added. Raises ChangedError after an edit."""
        written = {path for path, is_written in self._opened.items() if is_written}
        self._skipped |= written
        self.dependencies.files.forget(written)
        read = [path for path in self._opened if path not in self._skipped]
        self.dependencies.files.check(self.dependencies.to_check(read))
        # A newer file is the answer of a program that the function started.
        older = (path for path in read if (found := stamp(path)) and found[0] < self._started)
        earlier, self.unreported = self.unreported, []
        return earlier + self.dependencies.add(older)
