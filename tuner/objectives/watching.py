"""Noticing that a file on which scores depend has changed since the study began."""

import hashlib
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from solvers.common.errors import InputError
from solvers.common.files import digest_files

# A file that is written again with the same content is incomplete for a moment, so we wait.
_WAIT_SECONDS, _POLL_SECONDS = 1.0, 0.1


class ChangedError(InputError):
    """Continuing would mix the scores of two versions of a file."""


def _digest_file(path: Path) -> str:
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

    def __init__(self, paths: Iterable[Path] = (), digest: Callable[[Path], str] = _digest_file):
        self._digest = digest
        self._stamps = {path: _stamp(path) for path in paths}
        self.digests = {path: digest(path) for path in self._stamps}

    def digest(self) -> str:
        """Return one digest of all the files, as they were at the start."""
        return hashlib.sha256("".join(self.digests.values()).encode()).hexdigest()[:32]

    def _touched(self, paths: Iterable[Path] | None) -> list[Path]:
        wanted = self._stamps if paths is None else filter(self._stamps.__contains__, paths)
        return [path for path in wanted if _stamp(path) != self._stamps[path]]

    def changed(self, paths: Iterable[Path] | None = None) -> list[Path]:
        """Return those of the files, or of `paths` among them, whose content is not as it was."""
        found = []
        for path in self._touched(paths):
            stamp = _stamp(path)
            if path.is_file() and self._digest(path) == self.digests[path]:
                self._stamps[path] = stamp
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

    def forget_changed(self) -> None:
        """Stop watching the files that have changed."""
        changed = self.changed()
        self._stamps = {path: old for path, old in self._stamps.items() if path not in changed}


def _stopped(path: Path) -> ChangedError:
    if not path.exists():
        return ChangedError(
            f"{path} was moved or deleted during the study, which has stopped. "
            "Run the same command again to resume it, once the project's files are all there."
        )
    return ChangedError(
        f"{path} changed during the study, which has stopped to avoid mixing two versions. "
        "Undo the change to resume it, or run again to start a new one."
    )


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
