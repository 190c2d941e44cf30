"""Letting the runs of several workers take turns, where they would use the same file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def turn(shared_file: Path, alone: bool) -> Iterator[None]:
    """Wait until a run may start: with no other, or with those that are not alone.

    Parameters
    ----------
    shared_file
        Any file that exists, and is the same for all workers.
    """
    if sys.platform == "win32":
        if alone:
            with FileLock(shared_file.with_suffix(".lock")):
                yield
        else:
            yield
        return
    import fcntl  # Windows has none.

    with shared_file.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield
