"""The expressions of `constraints` and `when`. They are parsed, and never given to `eval`."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from typing import Any

from solvers.common.errors import InputError

Term = Callable[[Mapping[str, Any]], Any]

_MAX_LENGTH, _MAX_DEPTH = 2000, 100
_ALLOWED = "names, numbers, strings, true, false, + - * / // % **, comparisons, in, and, or, not"
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_TRUTHS = {"true": True, "false": False, "True": True, "False": False}
# Each name gets a prefix, so that a parameter may be called `lambda`.
_STRING_OR_NAME = re.compile(r"""('[^']*'|"[^"]*")|(?<![\w.])(?!(?:and|or|not|in)\b)(?=[^\W\d])""")
_PREFIX = "_"


class Expression:
    """A condition on parameters, such as ``a < b`` or ``mode in ['beam', 'dfs']``.

    Parameters
    ----------
    text
        In Python's syntax. Anything but a condition raises InputError.

    Attributes
    ----------
    names
        The parameters in it.
    equated
        Each pair of a parameter and a constant that it tests for equality.
    ordered
        The parameters that it needs to be numbers.
    """

    def __init__(self, text: str) -> None:
        self.names: list[str] = []
        self.equated: list[tuple[str, Any]] = []
        self.ordered: set[str] = set()
        if len(text) > _MAX_LENGTH:
            raise InputError(f"it is longer than {_MAX_LENGTH} characters")
        marked = _STRING_OR_NAME.sub(lambda found: found[1] or _PREFIX, text.strip())
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(marked.replace("\n", " "), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"cannot read it; it may hold {_ALLOWED}") from None
        self._term = self._condition(tree, 0)
        if not self.names:
            raise InputError("it names no parameter")

    def holds(self, params: Mapping[str, Any]) -> bool:
        """Return whether it is true. It is false if it has no value, as after a division by 0."""
        try:
            return bool(self._term(params))
        except (ArithmeticError, TypeError, ValueError):
            return False

    def _condition(self, node: ast.expr, depth: int) -> Term:
        term = self._compiled(node, depth)
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        if not (is_not or isinstance(node, ast.Compare | ast.BoolOp | ast.Name)):
            raise InputError("it should be true or false, like a < b")
        return term

    def _compiled(self, node: ast.expr, depth: int) -> Term:
        if (depth := depth + 1) > _MAX_DEPTH:
            raise InputError("it is nested too deeply")
        if (constant := _constant(node)) is not None:
            return lambda params: constant
        match node:
            case ast.Name():
                name = _name(node)
                if name not in self.names:
                    self.names.append(name)
                return operator.itemgetter(name)
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._condition(operand, depth)
                return lambda params: not inner(params)
            case ast.BoolOp(op, values):
                joined = all if isinstance(op, ast.And) else any
                terms = [self._condition(value, depth) for value in values]
                return lambda params: joined(term(params) for term in terms)
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return self._arithmetic(_ARITHMETIC[type(sign)], [operand], depth)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return self._arithmetic(_ARITHMETIC[type(sign)], [left, right], depth)
            case ast.Compare(left, signs, rest) if all(type(s) in _COMPARISONS for s in signs):
                links = zip(signs, pairwise([left, *rest]), strict=True)
                tests = [self._comparison(sign, *sides, depth) for sign, sides in links]
                return lambda params: all(test(params) for test in tests)
        raise InputError(f"it may hold only {_ALLOWED}")

    def _number(self, node: ast.expr, depth: int) -> Term:
        if isinstance(constant := _constant(node), str):
            raise InputError(f"{constant!r} is not a number; compare it with ==, != or in")
        if constant is None and isinstance(node, ast.Name):
            self.ordered.add(_name(node))
        return self._compiled(node, depth)

    def _arithmetic(self, apply: Callable[..., Any], nodes: list[ast.expr], depth: int) -> Term:
        terms = [self._number(node, depth) for node in nodes]
        # A string cannot be added to 0, so it is never repeated or joined.
        return lambda params: apply(*(0 + term(params) for term in terms))

    def _comparison(self, sign: ast.cmpop, left: ast.expr, right: ast.expr, depth: int) -> Term:
        compare = _COMPARISONS[type(sign)]
        if isinstance(sign, ast.In | ast.NotIn):
            if not isinstance(right, ast.List | ast.Tuple | ast.Set):
                raise InputError("`in` needs a list, like ['a', 'b']")
            item, *items = (self._compiled(node, depth) for node in (left, *right.elts))
            for other in right.elts:
                self._note_equated(left, other)
            return lambda params: compare(item(params), [own(params) for own in items])
        if isinstance(sign, ast.Eq | ast.NotEq):
            first, second = self._compiled(left, depth), self._compiled(right, depth)
            self._note_equated(left, right)
        else:
            first, second = self._number(left, depth), self._number(right, depth)
        return lambda params: compare(first(params), second(params))

    def _note_equated(self, left: ast.expr, right: ast.expr) -> None:
        for one, other in ((left, right), (right, left)):
            is_name = isinstance(one, ast.Name) and _constant(one) is None
            if is_name and (constant := _constant(other)) is not None:
                self.equated.append((_name(one), constant))


def _name(node: ast.expr) -> str:
    return ast.unparse(node).removeprefix(_PREFIX)


def _constant(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float | str):
        return node.value
    return _TRUTHS.get(_name(node)) if isinstance(node, ast.Name) else None


@cache
def parsed(text: str) -> Expression:
    """Return the expression of a text, which is parsed only once."""
    return Expression(text)
