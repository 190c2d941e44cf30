"""Seeing which files a problem's plain Python reads, through Python's audit events."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from solvers.problems.project import Project
from tuner.objectives.dependencies import is_system_file

_OUR_PACKAGES = ("solvers.compile", "solvers.problems", "tuner.", "numba.", "importlib.", "_frozen")
_WRITING = os.O_WRONLY | os.O_RDWR
_opened: ContextVar[dict[Path, bool] | None] = ContextVar("opened", default=None)


@contextmanager
def noting_files(opened: dict[Path, bool]) -> Iterator[None]:
    """Within the block, add each file that the user's code opens, and whether it writes it."""
    _listen()
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)


def files_read(opened: dict[Path, bool], project: Project) -> list[Path]:
    """Return those of the opened files that are only read, and are not the project's code."""
    sources = {source.file for source in project.sources.values()}
    return [path for path, written in opened.items() if not written and str(path) not in sources]


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "ctypes.dlopen", "sqlite3.connect"):
        return
    opened = _opened.get()
    if opened is None or not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(arguments[0]))
    if not is_system_file(path, (os.getcwd() + os.sep,)) and _is_for_user(sys._getframe(1)):
        written = event == "open" and bool(arguments[2] & _WRITING)
        opened[Path(path)] = written or opened.get(Path(path), False)


def _is_for_user(frame: FrameType | None) -> bool:
    """Return whether the user's code is nearer on the stack than ours, numba's or an import."""
    while frame:
        if hasattr(frame.f_globals.get("__loader__"), "project_digest"):
            return True
        if str(frame.f_globals.get("__name__")).startswith(_OUR_PACKAGES):
            return False
        frame = frame.f_back
    return False
