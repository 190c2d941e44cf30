"""Seeing which files a process and its descendants open, on Linux.

A thread that has a seccomp filter starts the process, which inherits the filter. The kernel then
holds each call that looks for, opens, runs, renames or deletes a file until we have seen it, and
lets it continue unchanged. See seccomp_unotify(2). Other calls are not slowed.
"""

import ctypes
import os
import platform
import re
import select
import struct
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Use(Enum):
    """What a process is about to do with a file."""

    READ = auto()
    APPEND = auto()
    UPDATE = auto()  # It may read or change the present content.
    REPLACE = auto()
    CREATE = auto()  # only if the name is free, as for a temporary file
    REMOVE = auto()
    LOOK_FOR = auto()  # It asks whether the file exists, or for its size or date.


class _Operand(NamedTuple):
    """The positions of a path, and of the folder that it starts from, among a call's arguments."""

    folder: int | None
    path: int
    use: Use | None  # None if the next argument holds the flags of `open`


class _Machine(NamedTuple):
    audit_architecture: int
    seccomp_call: int
    calls: dict[int, list[_Operand]]


_OPENAT, _EXECVE = [_Operand(0, 1, None)], [_Operand(None, 0, Use.READ)]
_UNLINKAT = [_Operand(0, 1, Use.REMOVE)]
_RENAMEAT = [*_UNLINKAT, _Operand(2, 3, Use.REPLACE)]
_STAT, _STATAT = [_Operand(None, 0, Use.LOOK_FOR)], [_Operand(0, 1, Use.LOOK_FOR)]
_MACHINES = {
    "x86_64": _Machine(
        0xC000003E,
        317,
        {
            2: [_Operand(None, 0, None)],  # open
            59: _EXECVE,
            82: [_Operand(None, 0, Use.REMOVE), _Operand(None, 1, Use.REPLACE)],  # rename
            85: [_Operand(None, 0, Use.REPLACE)],  # creat
            87: [_Operand(None, 0, Use.REMOVE)],  # unlink
            257: _OPENAT,
            263: _UNLINKAT,
            264: _RENAMEAT,
            316: _RENAMEAT,
            **dict.fromkeys([4, 6, 21], _STAT),  # stat, lstat, access
            **dict.fromkeys(
                [262, 269, 332, 439], _STATAT
            ),  # newfstatat, faccessat, statx, faccessat2
        },
    ),
    "aarch64": _Machine(
        0xC00000B7,
        277,
        {
            35: _UNLINKAT,
            38: _RENAMEAT,
            56: _OPENAT,
            221: _EXECVE,
            276: _RENAMEAT,
            **dict.fromkeys([48, 79, 291, 439], _STATAT),
        },
    ),
}
# From <linux/filter.h>, <linux/seccomp.h> and <fcntl.h>.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_NO_NEW_PRIVILEGES, _SET_FILTER, _CONTINUE = 38, 1, 1
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_RECEIVE, _SEND, _SET_FLAGS, _SAME_CORE = 0xC0502100, 0xC0182101, 0x40082104, 1
_NOTICE, _REPLY = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CURRENT_FOLDER, _LONGEST_PATH = -100, 4096
_OLDEST_LINUX = (5, 8)
_OLDEST_PYTHON = (3, 11, 5)  # An older one holds the GIL until its child has started.


class Observer:
    """Starts processes whose use of files is reported. Use `for_this_thread` to get one.

    Attributes
    ----------
    on_use
        It is called in another thread, with an absolute path, before the file is used.
    error
        The last exception that `on_use` raised.
    seconds
        The CPU time that observing has taken.
    """

    def __init__(self, machine: _Machine) -> None:
        self.on_use: Callable[[str, Use], None] | None = None
        self.error: Exception | None = None
        self.seconds = 0.0
        self._calls = machine.calls
        self._starter = ThreadPoolExecutor(1)
        listener = self._starter.submit(_install_filter, machine).result()
        threading.Thread(target=self._serve, args=(listener,), daemon=True).start()

    def start(self, create: Callable[[], T]) -> T:
        """Call a function that creates a process."""
        return self._starter.submit(create).result()

    def _serve(self, listener: int) -> None:
        import fcntl  # Windows has none.

        with suppress(OSError):  # It is faster, since Linux 6.6.
            fcntl.ioctl(listener, _SET_FLAGS, _SAME_CORE)
        waiting = select.poll()
        waiting.register(listener, select.POLLIN)
        while not waiting.poll()[0][1] & select.POLLHUP:
            with suppress(OSError):  # The process may be killed at any moment.
                notice = bytearray(_NOTICE.size)
                fcntl.ioctl(listener, _RECEIVE, notice)
                number, pid, _, call, _, _, *arguments = _NOTICE.unpack(notice)
                try:
                    self._report(pid, self._calls[call], arguments)
                except Exception as error:
                    self.error = error
                fcntl.ioctl(listener, _SEND, _REPLY.pack(number, 0, 0, _CONTINUE))
            self.seconds = time.thread_time()
        os.close(listener)

    def _report(self, pid: int, operands: list[_Operand], arguments: list[int]) -> None:
        for operand in operands:
            use = operand.use or _use_of(arguments[operand.path + 1])
            path = use and _path_of(pid, operand, arguments)
            if use and path and self.on_use:
                self.on_use(path, use)


_own = threading.local()


def for_this_thread() -> Observer | None:
    """Return the calling thread's observer, or None if this system cannot observe."""
    if getattr(_own, "pid", None) != os.getpid():
        _own.pid, _own.observer = os.getpid(), None
        machine = _MACHINES.get(platform.machine())
        if sys.platform == "linux" and machine and sys.version_info >= _OLDEST_PYTHON:
            release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
            with suppress(OSError):  # A sandbox may forbid it.
                _own.observer = Observer(machine) if release >= _OLDEST_LINUX else None
    observer: Observer | None = _own.observer
    return observer


def _install_filter(machine: _Machine) -> int:
    """Filter the calling thread, and return the descriptor on which its calls are reported."""
    count = len(machine.calls)
    program = [
        (_LOAD, 0, 0, 4),  # the architecture
        (_JUMP_IF_EQUAL, 0, count + 1, machine.audit_architecture),
        (_LOAD, 0, 0, 0),  # the number of the call
        *((_JUMP_IF_EQUAL, count - n, 0, call) for n, call in enumerate(machine.calls)),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _NOTIFY),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    for newer in (_WAIT_KILLABLE, 0):
        flags = _SPEC_ALLOW | _NEW_LISTENER | newer
        listener: int = libc.syscall(machine.seccomp_call, _SET_FILTER, flags, header)
        if listener >= 0:
            return listener
    raise OSError(ctypes.get_errno(), "seccomp")


def _use_of(flags: int) -> Use | None:
    if flags & os.O_DIRECTORY:
        return None
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return Use.CREATE
    if flags & os.O_TRUNC:
        return Use.REPLACE
    if flags & os.O_APPEND:
        return Use.APPEND
    return Use.UPDATE if flags & (os.O_WRONLY | os.O_RDWR) else Use.READ


def _path_of(pid: int, operand: _Operand, arguments: list[int]) -> str | None:
    try:
        memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        try:
            text = os.pread(memory, _LONGEST_PATH, arguments[operand.path])
        finally:
            os.close(memory)
        path = os.fsdecode(text.partition(b"\0")[0])
        if not path:  # The call is about a file that is already open.
            return None
        if not path.startswith("/"):
            start = "cwd"
            if operand.folder is not None:
                descriptor = ctypes.c_int(arguments[operand.folder]).value
                start = "cwd" if descriptor == _CURRENT_FOLDER else f"fd/{descriptor}"
            path = os.path.join(os.readlink(f"/proc/{pid}/{start}"), path)
    except (OSError, OverflowError):
        return None
    return os.path.normpath(path)
