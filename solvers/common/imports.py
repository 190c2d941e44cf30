"""The modules that a Python source imports, found without running it."""

import ast
from collections.abc import Iterator


def imported_names(tree: ast.AST) -> Iterator[str]:
    """Yield the dotted name of everything that is imported, even inside a function.

    Parameters
    ----------
    tree
        The parsed source.

    Yields
    ------
    str
        A name for `importlib.util.resolve_name`: ``from ..a import b`` gives ``"..a.b"``. Its
        last part may be a function or a constant, and not a module.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = "." * node.level
            if node.module:
                prefix += f"{node.module}."
            yield from (prefix + alias.name for alias in node.names)
