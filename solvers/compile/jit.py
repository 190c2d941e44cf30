"""The numba settings that make moves fast, in one decorator."""

from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.extending import register_jitable
from numba.np.ufunc.ufuncbuilder import UFuncDispatcher

from solvers.compile.cache import ContentCache
from solvers.compile.fingerprint import fingerprint, reachable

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
        if isinstance(item, Dispatcher) and not isinstance(vars(item)["_cache"], ContentCache):
            _take_over(item)


def _take_over(dispatcher: Any) -> None:
    dispatcher.targetoptions.setdefault("forceinline", True)
    dispatcher.targetoptions.setdefault("error_model", "numpy")
    dispatcher._cache = ContentCache(dispatcher)


@contextmanager
def caching_on_content() -> Iterator[None]:
    """Keep `cache=True` from numba's own cache: a function may compile while it is imported."""
    jitted: Any = Dispatcher
    before = jitted.enable_caching, UFuncDispatcher.enable_caching
    jitted.enable_caching, UFuncDispatcher.enable_caching = _take_over, lambda _: None
    try:
        yield
    finally:
        jitted.enable_caching, UFuncDispatcher.enable_caching = before


def allow_plain_helpers(root: Any, modules: Container[str]) -> None:
    """Let jitted code call the undecorated functions of `modules` that `root` reaches."""
    context = cpu_target.typing_context
    context.refresh()
    used = list(reachable(root))
    jitted = {item.py_func for item in used if isinstance(item, Dispatcher)}
    for item in dict.fromkeys(item for item in used if isinstance(item, FunctionType)):
        if item.__module__ in modules and item not in jitted and item not in context._globals:
            # Symbols are named after the function: two versions of it must not share a name.
            item.__qualname__ = f"{item.__name__}_{fingerprint(item)[:12]}"
            register_jitable(forceinline=True, error_model="numpy")(item)


def python_of(function: Any) -> Any:
    return getattr(function, "py_func", function)


@contextmanager
def interpreting(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Put the modules' own jitted functions back in Python, where errors come with a line."""
    scopes = {module.__name__: vars(module) for module in modules}
    jitted = [
        (scope, name, value)
        for scope in scopes.values()
        for name, value in scope.items()
        if isinstance(value, Dispatcher) and value.__module__ in scopes
    ]
    for scope, name, value in jitted:
        scope[name] = value.py_func
    try:
        yield
    finally:
        for scope, name, value in jitted:
            scope[name] = value
