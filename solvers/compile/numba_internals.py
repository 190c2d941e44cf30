"""Every call to a private part of numba. Check this file before allowing a newer numba.

The intrinsics in `solvers.kernel` use only numba's interface for extensions.
"""

import ctypes
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import imputils
from numba.core.caching import Cache, NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import NumbaPickler
from numba.core.typing import templates
from numba.np.ufunc.ufuncbuilder import UFuncDispatcher
from numpy.typing import NDArray

# An index, 624 words of the Mersenne Twister, and a spare Gaussian number with its flag.
_GENERATOR_WORDS = 628

CacheBase: Any = NullCache


def is_dispatcher(item: Any) -> bool:
    """Say whether `item` is a function that was decorated with `numba.njit`."""
    return isinstance(item, Dispatcher)


def cache_of(dispatcher: Any) -> Any:
    return dispatcher._cache


def set_cache(dispatcher: Any, cache: Any) -> None:
    dispatcher._cache = cache


@contextmanager
def replacing_numba_cache(enable: Callable[[Any], None]) -> Iterator[None]:
    """Turn numba's cache off. For `njit`, `cache=True` then calls `enable(dispatcher)`."""
    replacements = {
        (Dispatcher, "enable_caching"): enable,
        (UFuncDispatcher, "enable_caching"): lambda dispatcher: None,
        # `cfunc` and `guvectorize` make their own caches.
        (Cache, "load_overload"): lambda cache, signature, context: None,
        (Cache, "save_overload"): lambda cache, signature, compiled: None,
    }
    before = {place: getattr(*place) for place in replacements}
    for place, method in replacements.items():
        setattr(*place, method)
    try:
        yield
    finally:
        for place, method in before.items():
            setattr(*place, method)


def extensions() -> Iterator[FunctionType]:
    """Yield the functions that were registered with `overload`, `lower_builtin` and the like."""
    typing, lowering = templates.builtin_registry, imputils.builtin_registry
    found = [getattr(t, "_overload_func", None) for t in (*typing.functions, *typing.attributes)]
    for entries in (lowering.functions, lowering.getattrs, lowering.setattrs, lowering.casts):
        found += [entry[0] for entry in entries]
    yield from (function for function in found if isinstance(function, FunctionType))


def declared_signatures(dispatcher: Any) -> list[Any]:
    """Return the types given as in ``njit("f8(i8)")``, or nothing if there are none."""
    if dispatcher._can_compile:
        return []
    return [(found.return_type, *found.args) for found in dispatcher.nopython_signatures]


def known_functions() -> Any:
    """Return a container of the Python functions that jitted code can already call."""
    context = cpu_target.typing_context
    context.refresh()
    return context._globals


def entry_point(dispatcher: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    """Compile for one signature, and return a function that skips numba's dispatch."""
    if dispatcher._can_compile:
        return dispatcher.compile(signature)
    return dispatcher  # It was declared with its own signatures, which numba must match.


def processor_of(dispatcher: Any) -> Any:
    """Return the name and the features of the processor that the code is compiled for."""
    return dispatcher.targetctx.codegen().magic_tuple()


def seed_generators(numpy_seed: int, python_seed: int) -> list[NDArray[np.uint32]]:
    """Seed this thread's jitted `np.random` and `random`, and return views of their states."""
    native: Any = numba._helperlib  # type: ignore[attr-defined, unused-ignore]
    addresses = native.rnd_get_np_state_ptr(), native.rnd_get_py_state_ptr()
    for address, seed in zip(addresses, (numpy_seed, python_seed), strict=True):
        native.rnd_seed(address, seed)
    words = ctypes.c_uint32 * _GENERATOR_WORDS
    return [np.ctypeslib.as_array(words.from_address(address)) for address in addresses]


def dump_machine_code(compiled: Any, classes: list[type]) -> bytes | None:
    """Return compiled code as bytes, or None if it holds addresses of this process."""
    if compiled.lifted or compiled.library.has_dynamic_globals:
        return None
    buffer = io.BytesIO()
    _Pickler(buffer, classes).dump(compiled._reduce())
    return buffer.getvalue()


def load_machine_code(content: bytes, classes: list[type], context: Any) -> Any:
    """Return the code that `dump_machine_code` wrote, or None if a module that it names is gone."""
    try:
        payload = _Unpickler(content, classes).load()
    except (ImportError, AttributeError):
        return None
    rtsys.initialize(context)
    if not _can_link(payload[0]):
        context.refresh()  # Slow: it imports all that numba can compile, and scipy.linalg.
    return CompileResult._rebuild(context, *payload)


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
