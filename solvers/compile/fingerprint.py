"""The digest that identifies a problem's code in a stored study.

It covers a function's bytecode and every global that it reaches, through helpers and imported
modules. A change to how it is computed makes every stored study start again.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their code is not followed, as users do not edit it.
_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy"}


def fingerprint(*roots: Any) -> str:
    digest = hashlib.sha256()
    for item in reachable(roots):
        digest.update(_describe(item) + b"\0")
    return digest.hexdigest()[:32]


def reachable(root: Any) -> Iterator[Any]:
    """Yield `root` and whatever it refers to, in an order that is the same in every process."""
    entered: set[int] = set()
    stack = [root]
    while stack:
        item = stack.pop()
        yield item
        if isinstance(item, FunctionType):
            if id(item) in entered:
                continue
            entered.add(id(item))
        stack.extend(_children(item))


def is_library(module_name: str | None) -> bool:
    package = (module_name or "").partition(".")[0]
    if package in sys.stdlib_module_names:  # A user's sched.py or code.py takes such a name too.
        file = getattr(sys.modules.get(package), "__file__", None)
        return file is None or file.startswith(sys.base_prefix)
    return package in _LIBRARIES


def is_installed(file: str) -> bool:
    """Say whether a file belongs to an installed package, and so is not edited in place."""
    return bool(re.search(r"[\\/](site|dist)-packages[\\/]", file))


def _names(code: CodeType) -> list[str]:
    nested = (_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return sorted({*code.co_names}.union(*nested))


def _look_up(scope: dict[str, Any], names: list[str], entered: set[str]) -> Iterator[Any]:
    """Yield what `names` mean in `scope`, and as attributes of the modules found there."""
    for name in names:
        if name in scope:
            value = scope[name]
            yield value
            if isinstance(value, ModuleType) and value.__name__ not in entered:
                entered.add(value.__name__)
                if not is_library(value.__name__):
                    yield from _look_up(vars(value), names, entered)


def _children(item: Any) -> list[Any]:
    if isinstance(item, ModuleType):
        return []
    if isinstance(item, FunctionType):
        if is_library(item.__module__):
            return []
        cells = [cell.cell_contents for cell in item.__closure__ or ()]
        used = _look_up(item.__globals__, _names(item.__code__), set())
        return [item.__code__, item.__defaults__, item.__kwdefaults__, *cells, *used]
    if isinstance(item, CodeType):
        return [item.co_consts]
    if isinstance(item, tuple | list):
        return [type(item), *item]
    if isinstance(item, dict):
        return list(item.items())
    if isinstance(item, type):
        if hasattr(item, "class_type"):  # a jitclass
            return [item.class_type.jit_methods, str(item.class_type.struct)]
        members = getattr(item, "__members__", {})  # an enum
        return [member.value for member in members.values()]
    if hasattr(item, "py_func"):  # a jitted function
        return [item.py_func, item.targetoptions, item.locals]
    wrapped = getattr(item, "__wrapped__", None)  # an intrinsic, or a vectorized function
    return [] if wrapped is None else [wrapped]


def _describe(item: Any) -> bytes:
    if isinstance(item, CodeType):
        return item.co_code + repr((item.co_names, item.co_varnames, item.co_argcount)).encode()
    if isinstance(item, np.ndarray):
        return f"{item.dtype}{item.shape}".encode() + item.tobytes()
    if isinstance(item, frozenset | set):
        return repr(sorted(map(repr, item))).encode()
    if isinstance(item, tuple | list | dict):
        return str(len(item)).encode()
    if isinstance(item, type):
        return repr((item.__name__, getattr(item, "_fields", ()))).encode()
    if isinstance(item, ModuleType) or (callable(item) and hasattr(item, "__name__")):
        home = item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", "")
        # A user's function is known by its code, wherever the file has moved to.
        return f"{home}.{item.__name__}".encode() if is_library(home) else b"code"
    text = repr(item)
    return (type(item).__name__ if " at 0x" in text else text).encode()
