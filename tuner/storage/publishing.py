"""Writing the files that are derived from a journal, without harm to anybody else's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from solvers.common.files import SCRATCH, digest_files, needing_room, replacing

LEDGER = ".anneal-tuner.written"  # the digest of every file that was published in its folder


@contextmanager
def sole_publisher(folder: Path) -> Iterator[None]:
    """Take turns to write, or a slow `report` could replace a newer answer with an old one."""
    with needing_room(folder), FileLock(folder / ".anneal-tuner.writing"):
        for left_by_a_kill in folder.glob(SCRATCH.format("*")):
            with suppress(OSError):
                left_by_a_kill.unlink()
        yield


@contextmanager
def publishing(path: Path) -> Iterator[Path]:
    """As `replacing`; but a file that the user made or edited is first given another name."""
    with replacing(path) as scratch:
        yield scratch
        with path.with_name(LEDGER).open("a+", encoding="ascii", errors="replace") as ledger:
            ledger.write(f"\n{digest_files([scratch])}")
            ledger.seek(0)
            ours = ledger.read().split()
        if os.path.lexists(path) and not (path.is_file() and digest_files([path]) in ours):
            names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
            path.rename(next(name for name in names if not os.path.lexists(name)))


def publish(path: Path, text: str) -> None:
    with publishing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
