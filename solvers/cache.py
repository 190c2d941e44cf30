"""An on-disk cache of machine code, keyed on content and safe for several processes at once."""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from solvers.files import replacing
from solvers.fingerprint import fingerprint


def cache_folder() -> Path:
    return Path(os.environ.get("ANNEAL_TUNER_CACHE") or user_cache_path("anneal-tuner"))


def _describe_type(kind: Any) -> Any:
    """numba's name for a named tuple leaves out its module and field names."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    owner = getattr(kind, "instance_class", tuple)
    return owner.__module__, owner, [_describe_type(member) for member in kind]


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
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        key = self._key(signature)
        # Symbols are named after the function: two versions of it must not share a name.
        function: FunctionType = self._dispatcher.py_func
        function.__qualname__ = f"{self._name}_{key[:12]}"
        try:
            payload = pickle.loads((cache_folder() / f"{key}.nbc").read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        context.refresh()
        return CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.lifted or compiled.library.has_dynamic_globals:
            return  # The code holds addresses that are good for this process only.
        with suppress(OSError):  # Without a cache, the next start is merely slower.
            cache_folder().mkdir(parents=True, exist_ok=True)
            with replacing(cache_folder() / f"{self._key(signature)}.nbc") as scratch:
                scratch.write_bytes(dumps(compiled._reduce()))
