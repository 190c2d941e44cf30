"""A study's private folder: the programs as they were at its start, and room for its runs."""

import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from solvers.errors import InputError
from tuner.command.programs import Programs, digest_program, is_program
from tuner.command.recipe import Step

_MAX_ENTRIES = 2000  # of one folder, that are mirrored
_MAX_COPIED_BYTES = 32 << 20  # for each worker's scorer
_PICTURES = (".html", ".svg", ".png", ".gif")


class Workspace:
    def __init__(self, home: Path, steps: Sequence[Step], programs: Sequence[Programs]) -> None:
        self._home = home
        self._root = Path(tempfile.mkdtemp(prefix="anneal-tuner-"))
        self._copies = self._root / "programs"
        self._watched: dict[Path, tuple[tuple[int, int], str]] = {}
        self.digests: dict[Path, str] = {}
        files = dict.fromkeys(path for found in programs for path in found.files)
        try:
            movable = {
                path for found in programs for path in (*found.named.values(), *found.imported)
            }
            self._copy([path for path in movable if path.is_relative_to(home)])
            for path in files:
                self.digests[path] = digest_program(
                    self._copy_of(path) if path in movable else path
                )
            self.steps = [self._private(*pair) for pair in zip(steps, programs, strict=True)]
        except OSError as error:
            self.remove()
            raise InputError(f"{error.filename}: cannot be copied: {error.strerror}") from None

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

    def _private(self, step: Step, found: Programs) -> Step:
        """Point a step at the copies. What it still reaches in the user's folder is watched."""
        words = list(step.words)
        for index, path in found.named.items():
            option = words[index].rpartition("=")[0] if words[index][:1] == "-" else ""
            words[index] = f"{option}{'=' * bool(option)}{self._copy_of(path)}"
        for path in found.files:
            if (path in found.indirect or self._copy_of(path) == path) and is_program(path):
                self._watched[path] = _stamp(path), self.digests[path]
        return replace(step, words=tuple(words))

    def changed_program(self) -> Path | None:
        """Return a program, of which we hold no copy, that is no longer as it was."""
        for path, (stamp, digest) in list(self._watched.items()):
            if (now := _stamp(path)) == stamp:
                continue
            if not path.is_file() or digest_program(path) != digest:
                return path
            self._watched[path] = now, digest
        return None

    def check_unchanged(self) -> None:
        if path := self.changed_program():
            raise InputError(
                f"{path} changed during the study, which has stopped so as not to mix two "
                "versions. Undo the change to resume it, or run again to start a new one."
            )

    def desk(self) -> Path:
        """Return a folder that no other run uses at the same time."""
        desk = self._root / f"{os.getpid()}-{threading.get_ident()}"
        desk.mkdir(exist_ok=True)
        return desk

    def stand_in(self, folder: Path) -> Path:
        """Return a likeness of `folder` in which a scorer may leave files.

        Its files are copies, since writing to a link would overwrite the user's own.
        """
        likeness = self.desk().joinpath("scorer", *folder.parts[1:])
        if not likeness.is_dir():
            likeness.mkdir(parents=True)
            room = _MAX_COPIED_BYTES
            for entry in sorted(_entries(folder), key=lambda entry: _stamp(entry)[1]):
                if entry.is_dir() or _stamp(entry)[1] > room:
                    _link(entry, likeness / entry.name)
                elif entry.is_file():
                    room -= _stamp(entry)[1]
                    with suppress(OSError):
                        shutil.copy2(entry, likeness)
        return likeness

    def remove(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)


def _entries(folder: Path) -> list[Path]:
    entries = islice(folder.iterdir(), _MAX_ENTRIES)
    return [path for path in entries if path.name != "__pycache__" and path.suffix not in _PICTURES]


def _link(target: Path, place: Path) -> None:
    with suppress(OSError):  # It is there already, or Windows allows no links.
        place.symlink_to(target, target.is_dir())


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size
