"""Reading users' text files, and replacing files without ever leaving half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from solvers.errors import file_error

MAX_FILE_BYTES = 1 << 30


def read_text(path: Path) -> str:
    """Return a file's text, without a BOM and with every line end as a newline."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise file_error(path, None, "the file is over the limit of 1 GiB")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise file_error(path, None, error.strerror or str(error)) from None
    if "\0" in text:
        raise file_error(path, None, "not UTF-8 text; unpack it, or save it as UTF-8")
    return text


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
