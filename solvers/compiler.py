"""The numba settings that make moves fast, in one decorator."""

from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba

from solvers.cache import ContentCache
from solvers.fingerprint import reachable

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def jit(function: Function, *, inline: bool = True) -> Function: ...
@overload
def jit(*, inline: bool) -> Callable[[Function], Function]: ...


def jit(function: Any = None, *, inline: bool = True) -> Any:
    """Compile a function with numba, and cache it on its content.

    It is inlined into its callers, which makes a short move several times faster, and division by
    zero follows numpy instead of raising. `inline=False` compiles sooner for a long function that
    is called from many places. It releases the GIL, so a worker can be ended while a move hangs.
    """
    if function is None:
        return lambda function: jit(function, inline=inline)
    dispatcher = numba.njit(
        forceinline=inline, error_model="numpy", nogil=True, no_cfunc_wrapper=True
    )(function)
    dispatcher._cache = ContentCache(dispatcher)
    return dispatcher


def adopt(function: Function) -> Function:
    """Give a plain or `numba.njit` function, and the jitted helpers it calls, `jit`'s settings."""
    jitted = function if hasattr(function, "py_func") else jit(function)
    take_over_caches(jitted)
    return cast(Function, jitted)


def take_over_caches(root: Any) -> None:
    """Move every `numba.njit` function under `root` to our cache, which notices all edits."""
    for item in reachable(root):
        if isinstance(item, numba.core.dispatcher.Dispatcher) and not isinstance(
            item._cache, ContentCache
        ):
            item.targetoptions.setdefault("forceinline", True)
            item.targetoptions.setdefault("error_model", "numpy")
            item._cache = ContentCache(item)
