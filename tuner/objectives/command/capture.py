"""Reading a process's output, however long, in bounded memory."""

import hashlib
import re
from collections.abc import Callable
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path

MAX_SAVED_BYTES = 256 << 20
_KEPT = 1 << 19  # bytes of the start, and at least as many of the end
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Capture:
    """Keeps the start, the end and the digest of a stream.

    Parameters
    ----------
    path
        A file in which to save the whole stream.
    listener
        It is called with each piece that is read.
    """

    def __init__(
        self, path: Path | None = None, listener: Callable[[bytes], None] | None = None
    ) -> None:
        self._path, self._listener = path, listener
        self._head, self._tail = bytearray(), bytearray()
        self._hash = hashlib.sha256()
        self.size = 0
        self.fault = ""  # why the file is not whole

    def drain(self, pipe: BufferedReader, stop: Callable[[], None]) -> None:
        """Read to the end; or call `stop` once the file can take no more."""
        try:
            with pipe, ExitStack() as stack:
                file = stack.enter_context(self._path.open("wb")) if self._path else None
                while chunk := pipe.read1(1 << 16):
                    self._keep(chunk)
                    if file and self.size > MAX_SAVED_BYTES:
                        raise OSError(f"it is over the limit of {MAX_SAVED_BYTES >> 20} MiB")
                    if file:
                        file.write(chunk)
        except OSError as error:
            self.fault = error.strerror or str(error)
            stop()

    def _keep(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._hash.update(chunk)
        (self._head if len(self._head) < _KEPT else self._tail).extend(chunk)
        if len(self._tail) > 2 * _KEPT:
            del self._tail[:-_KEPT]
        if self._listener:
            self._listener(chunk)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()[:32]

    @property
    def text(self) -> str:
        head, tail = self._head, self._tail
        if self.size > len(head) + len(tail):  # A line cut in two could be read as a wrong score.
            head = head[: head.rfind(b"\n") + 1] + b"[...]\n"
        text = (head + tail).decode(errors="replace").replace("\r\n", "\n")
        return _COLOUR.sub("", text)


def last_lines(text: str, lines: int = 40, characters: int = 4000) -> str:
    """Return the end of `text`, with at most this many lines and characters."""
    return "\n".join(text.rstrip()[-characters:].splitlines()[-lines:])
