"""Leaving no process and no temporary folder behind, even after `kill -9`.

Before a process makes either, it starts a guard process, which waits on a pipe. If the pipe closes
with no data, the guard runs this file, and removes all that has the dead process's mark.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import psutil

MARK = "ANNEAL_RUN"
_FOLDER = "anneal-tuner-"
# A waiting shell needs far less memory than Python. In the background, it is not our child.
_WAIT = 'exec 3<&0; (read -r word <&3 || exec "$@") &'
_ROUNDS, _PAUSE = 20, 0.05
_PARENT: ContextVar[Path | None] = ContextVar("parent", default=None)


def new_mark() -> dict[str, str]:
    """Return a variable for a new process: with it, that process ends if this one is killed."""
    return {MARK: f"{_guard(os.getpid(), tempfile.gettempdir())}-{uuid.uuid4().hex}"}


def new_folder() -> Path:
    """Make a temporary folder, which is removed if this process is killed."""
    if parent := _PARENT.get():
        return Path(tempfile.mkdtemp(dir=parent))
    temp = tempfile.gettempdir()
    return Path(tempfile.mkdtemp(prefix=f"{_FOLDER}{_guard(os.getpid(), temp)}-", dir=temp))


@contextmanager
def folders_inside(parent: Path) -> Iterator[None]:
    """Within the block, new folders last as long as `parent`, and not as long as this process."""
    token = _PARENT.set(parent)
    try:
        yield
    finally:
        _PARENT.reset(token)


def bearing(mark: str, processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Return the processes whose mark starts with `mark`."""
    found = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK, "").startswith(mark):
                found.append(process)
    return found


def end_tree(pid: int) -> None:
    """Kill a process and all its descendants."""
    with suppress(psutil.Error):
        tree = [psutil.Process(pid)]
        try:
            tree[0].suspend()  # Or it could start another while they are listed.
            tree += tree[0].children(recursive=True)
        finally:
            for process in reversed(tree):
                with suppress(psutil.Error):
                    process.kill()


@cache
def _guard(pid: int, temp: str) -> str:
    """Start the guard of the process `pid`, and return the start of its marks."""
    token = uuid.uuid4().hex[:12]
    command = [sys.executable, "-P", __file__, token, temp]
    read_end, write_end = os.pipe()
    options: dict[str, Any] = {
        "stdin": read_end,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
        "env": {name: value for name, value in os.environ.items() if name != MARK},
    }
    if sys.platform == "win32":
        subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, cwd=temp, **options)
    else:
        subprocess.run(["/bin/sh", "-c", _WAIT, "sh", *command], start_new_session=True, **options)
    os.close(read_end)
    atexit.register(_stop_guard, pid, write_end)
    return token


def _stop_guard(pid: int, pipe: int) -> None:
    if os.getpid() == pid:  # A fork inherits this call.
        with suppress(OSError):
            os.write(pipe, b"done\n")


def _clean_up(token: str, temp: Path) -> None:
    for _ in range(_ROUNDS):
        processes = bearing(token, psutil.process_iter())
        folders = list(temp.glob(f"{_FOLDER}{token}-*"))
        if not (processes or folders):
            return
        for process in processes:
            end_tree(process.pid)
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        time.sleep(_PAUSE)


if __name__ == "__main__" and not sys.stdin.buffer.read(1):
    _clean_up(sys.argv[1], Path(sys.argv[2]))
