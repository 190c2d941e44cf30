"""Noticing that a file on which scores depend has changed since the study began."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from solvers.common.errors import InputError
from solvers.common.files import digest_files
from tuner.core.text import changed_during_study

# A file that is written again with the same content is incomplete for a moment, so we wait.
_WAIT_SECONDS, _POLL_SECONDS = 1.0, 0.1


class ChangedError(InputError):
    """Continuing would mix the scores of two versions of a file."""


def digest_file(path: Path) -> str:
    """Return the digest of a file's content."""
    return digest_files([path])


class Watched:
    """Remembers files' contents. A file is read again only if its date, size or inode changes.

    Parameters
    ----------
    paths
        The files to watch.
    digest
        It gives the digest of one file.
    """

    def __init__(self, paths: Iterable[Path] = (), digest: Callable[[Path], str] = digest_file):
        self._digest = digest
        self._stamps = {path: stamp(path) for path in paths}
        self.digests = {path: digest(path) for path in self._stamps}

    def add(self, path: Path) -> None:
        """Watch one more file."""
        self._stamps = {**self._stamps, path: stamp(path)}  # Another thread may be reading it.
        self.digests[path] = self._digest(path)

    def digest(self) -> str:
        """Return one digest of all the files, as they were at the start."""
        return hashlib.sha256("".join(self.digests.values()).encode()).hexdigest()[:32]

    def _touched(self, paths: Iterable[Path] | None) -> list[Path]:
        wanted = self._stamps if paths is None else filter(self._stamps.__contains__, paths)
        return [path for path in wanted if stamp(path) != self._stamps[path]]

    def changed(self, paths: Iterable[Path] | None = None) -> list[Path]:
        """Return those of the files, or of `paths` among them, whose content is not as it was."""
        found = []
        for path in self._touched(paths):
            now = stamp(path)
            if path.is_file() and self._digest(path) == self.digests[path]:
                self._stamps[path] = now
            else:
                found.append(path)
        return found

    def check(self, paths: Iterable[Path] | None = None) -> bool:
        """Raise ChangedError if the content of a file has changed.

        Parameters
        ----------
        paths
            The files to check. None checks all.

        Returns
        -------
        bool
            Whether a file was written again with the same content.
        """
        touched, deadline = self._touched(paths), time.monotonic() + _WAIT_SECONDS
        while changed := self.changed(touched):
            if time.monotonic() > deadline:
                raise _stopped(changed[0])
            time.sleep(_POLL_SECONDS)
        return bool(touched)

    def forget(self, paths: Collection[Path]) -> None:
        """Stop watching these files."""
        if any(path in self._stamps for path in paths):
            self._stamps = {path: old for path, old in self._stamps.items() if path not in paths}


def _stopped(path: Path) -> ChangedError:
    if not path.exists():
        return ChangedError(
            f"{path} was moved or deleted during the study, which has stopped. "
            "Run the same command again to resume it, once the project's files are all there."
        )
    return ChangedError(changed_during_study(path))


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Return a file's date, size and inode, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
