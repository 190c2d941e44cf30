"""An on-disk cache of machine code, keyed on content and safe for several processes at once."""

import hashlib
import io
import os
import pickle
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import NumbaPickler
from platformdirs import user_cache_path

from solvers.common.files import SCRATCH, NoRoomError, replacing
from solvers.compile.fingerprint import fingerprint, reachable

_FORMAT = 3
_CHECKSUM_BYTES = hashlib.sha256().digest_size
MAX_BYTES = 256 << 20
_KEY = "[0-9a-f]" * 32
_LEAST_BYTES = 4096  # that a file takes on a disk
_DAY = 86400.0
_UNUSED_DAYS = 90
_unwritable: dict[Path, str] = {}  # why, for each folder that refused the latest write


def cache_folder() -> Path:
    return Path(os.environ.get("ANNEAL_TUNER_CACHE") or user_cache_path("anneal-tuner"))


def cache_warnings() -> list[str]:
    cause = _unwritable.get(cache_folder())
    if cause is None:
        return []
    return [
        f"The compiled code cannot be cached ({cause}), so every start and every worker compiles "
        "it again. Set ANNEAL_TUNER_CACHE to a folder that has room and can be written."
    ]


@cache
def _prune(folder: Path) -> None:
    """Remove what is long unused, and then the least recently used until the rest fits."""
    now, entries, total = time.time(), [], 0
    ours = {f"{_KEY}.nbc": _UNUSED_DAYS, f"{_KEY}.passed": _UNUSED_DAYS, SCRATCH.format("*"): 1}
    for pattern, days in ours.items():
        for path in folder.glob(pattern):
            with suppress(OSError):  # Another process may be pruning too.
                status = path.stat()
                entries.append((now - status.st_mtime, days, status.st_size, path))
    for age, days, size, path in sorted(entries):
        total += max(size, _LEAST_BYTES)
        if age > days * _DAY or total > MAX_BYTES:
            with suppress(OSError):
                path.unlink()


def _describe_type(kind: Any) -> Any:
    """numba's name for a named tuple leaves out its module and field names."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    owner = getattr(kind, "instance_class", tuple)
    return owner.__module__, owner, [_describe_type(member) for member in kind]


class _Pickler(NumbaPickler):
    """Stores `classes` by position, so that they load as the reader's own classes.

    A script's named tuple would otherwise come back as a copy, which numba takes for another type.
    """

    def __init__(self, file: io.BytesIO, classes: list[type]) -> None:
        super().__init__(file, protocol=4)
        self._positions = {id(kind): position for position, kind in enumerate(classes)}

    def persistent_id(self, item: Any) -> int | None:
        return self._positions.get(id(item))


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, classes: list[type]) -> None:
        super().__init__(io.BytesIO(content))
        self._classes = classes

    def persistent_load(self, position: int) -> type:
        return self._classes[position]


def _can_link(library: Any) -> bool:
    """Whether this process already has every symbol that a stored library needs."""
    _, _, (_, bitcode) = library
    module = llvm.parse_bitcode(bitcode)
    return all(
        item.name.startswith("llvm.") or llvm.address_of_symbol(item.name)
        for item in (*module.functions, *module.global_variables)
        if item.is_declaration
    )


class ContentCache(NullCache):
    """The cache of one numba dispatcher: a file for each version of its code and arguments."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._name = dispatcher.py_func.__name__

    def _key(self, signature: Any) -> str:
        return fingerprint(
            self._dispatcher,
            self._dispatcher.py_func.__module__,
            [_describe_type(kind) for kind in signature],
            self._dispatcher.targetctx.codegen().magic_tuple(),
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK, _FORMAT),
        )

    def _classes(self, signature: Any) -> list[type]:
        """Return the classes in use. Equal keys give them in the same order."""
        used = reachable((self._dispatcher, [_describe_type(kind) for kind in signature]))
        return [item for item in used if isinstance(item, type)]

    def load_overload(self, signature: Any, context: Any) -> Any:
        key = self._key(signature)
        # Symbols are named after the function: two versions of it must not share a name.
        function: FunctionType = self._dispatcher.py_func
        function.__qualname__ = f"{self._name}_{key[:12]}"
        file = cache_folder() / f"{key}.nbc"
        try:
            stored = file.read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() != checksum:
                return None  # Damaged machine code would crash, or worse.
            payload = _Unpickler(content, self._classes(signature)).load()
        except (OSError, ImportError, AttributeError):  # It may name a module that has moved.
            return None
        with suppress(OSError):
            os.utime(file)  # Pruning goes by this date.
        rtsys.initialize(context)
        if not _can_link(payload[0]):
            context.refresh()  # Slow: it imports all that numba can compile, and scipy.linalg.
        return CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.lifted or compiled.library.has_dynamic_globals:
            return  # The code holds addresses that are good for this process only.
        folder, buffer = cache_folder(), io.BytesIO()
        _Pickler(buffer, self._classes(signature)).dump(compiled._reduce())
        content = buffer.getvalue()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _prune(folder)
            with replacing(folder / f"{self._key(signature)}.nbc") as scratch:
                scratch.write_bytes(hashlib.sha256(content).digest() + content)
            _unwritable.pop(folder, None)
        except NoRoomError:  # Without a cache, the next start is merely slower.
            _unwritable[folder] = "no room is left"
        except OSError as error:
            _unwritable[folder] = error.strerror or type(error).__name__
