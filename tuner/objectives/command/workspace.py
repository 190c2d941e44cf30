"""A study's private folder: the programs as they were at its start, and its run folders."""

import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from solvers.common.cleanup import new_folder
from solvers.common.errors import InputError
from solvers.common.files import needing_room
from tuner.objectives.command.digests import digest_program
from tuner.objectives.command.programs import Programs, is_program
from tuner.objectives.command.spec import Step
from tuner.objectives.watching import Watched

_MAX_ENTRIES = 2000  # of one folder, that are mirrored
_MAX_COPIED_BYTES = 32 << 20  # for each worker's scorer
_PICTURES = (".html", ".svg", ".png", ".gif")


class Workspace:
    """Copies a study's programs, so that a later edit does not change its runs.

    Parameters
    ----------
    home
        The study's folder. Only files below it are copied. Others are watched for changes.
    steps
        The steps of a run. The attribute `steps` holds them with the paths of the copies.
    programs
        The files of each step.
    """

    def __init__(self, home: Path, steps: Sequence[Step], programs: Sequence[Programs]) -> None:
        self._home = home
        self.temp = Path(tempfile.gettempdir())
        with needing_room(self.temp):
            self._root = new_folder()
        self._copies = self._root / "programs"
        self._settled = False
        try:
            with needing_room(self.temp):
                self._copy_and_watch(programs)
        except BaseException as error:
            self.remove()
            if isinstance(error, OSError):
                raise InputError(f"{error.filename}: cannot be copied: {error.strerror}") from None
            raise
        self.steps = [self._using_copies(*pair) for pair in zip(steps, programs, strict=True)]

    def _copy_and_watch(self, programs: Sequence[Programs]) -> None:
        """Copy the files that can run from another folder, and watch the others."""
        movable = {path for found in programs for path in (*found.named.values(), *found.imported)}
        copied = [path for path in movable if path.is_relative_to(self._home)]
        self._copy(copied)
        in_place = {path for found in programs for path in (*found.indirect, *found.data)}
        in_place |= movable.difference(copied)
        self.programs = Watched(filter(is_program, in_place), digest_program)
        self._data = Watched(in_place.difference(self.programs.digests), digest_program)
        self.digests = {**self._data.digests, **self.programs.digests}
        self.digests |= {path: digest_program(self._copy_of(path)) for path in copied}

    def _copy_of(self, path: Path) -> Path:
        inside = path.is_relative_to(self._home)
        return self._copies / path.relative_to(self._home) if inside else path

    def _copy(self, files: list[Path]) -> None:
        """Copy files among links to their neighbours, which a program may look for beside it."""
        for path in files:
            self._copy_of(path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, self._copy_of(path))
        for folder in {
            up for path in files for up in path.parents if up.is_relative_to(self._home)
        }:
            for entry in _entries(folder):
                _link(entry, self._copy_of(entry))

    def _using_copies(self, step: Step, found: Programs) -> Step:
        """Point a step at the copies."""
        argv = list(step.argv)
        for index, path in found.named.items():
            option = ""
            if argv[index].startswith("-"):
                option = argv[index][: argv[index].rfind("=") + 1]
            argv[index] = f"{option}{self._copy_of(path)}"
        return replace(step, argv=tuple(argv))

    def settle_data(self) -> None:
        """After the first run, stop watching the data files that it changed: they are outputs."""
        if not self._settled:
            self._data.forget_changed()
            self._settled = True

    def check_unchanged(self) -> bool:
        """As `Watched.check`, for the programs and data that are read in place."""
        return self.programs.check() | (self._settled and self._data.check())

    def run_folder(self) -> Path:
        """Return a folder that no other run uses at the same time."""
        run_folder = self._root / f"{os.getpid()}-{threading.get_ident()}"
        with needing_room(self.temp):
            run_folder.mkdir(exist_ok=True)
        return run_folder

    def scorer_folder(self, folder: Path) -> Path:
        """Return a copy of `folder` in which a scorer may leave files.

        Its files are copies, since writing to a link would overwrite the user's own.
        """
        mirror = self.run_folder().joinpath("scorer", *folder.parts[1:])
        if not mirror.is_dir():
            with needing_room(self.temp):
                mirror.mkdir(parents=True)
            room = _MAX_COPIED_BYTES
            for entry in sorted(_entries(folder), key=_size):
                if entry.is_dir() or _size(entry) > room:
                    _link(entry, mirror / entry.name)
                elif entry.is_file():
                    room -= _size(entry)
                    with suppress(OSError), needing_room(self.temp):
                        shutil.copy2(entry, mirror)
        return mirror

    def remove(self) -> None:
        """Delete the copies and the run folders."""
        shutil.rmtree(self._root, ignore_errors=True)


def _entries(folder: Path) -> list[Path]:
    entries = islice(folder.iterdir(), _MAX_ENTRIES)
    return [path for path in entries if path.name != "__pycache__" and path.suffix not in _PICTURES]


def _link(target: Path, place: Path) -> None:
    # It may be there already, and Windows may allow no links.
    with suppress(OSError), needing_room(place.parent):
        place.symlink_to(target, target.is_dir())


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
