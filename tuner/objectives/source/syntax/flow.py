"""Where a value comes from."""

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from tuner.objectives.source.literals import value_of
from tuner.objectives.source.syntax.nodes import Node, Op, Variable
from tuner.objectives.source.syntax.program import argument_for
from tuner.objectives.source.syntax.reaching import is_default, reaching

MAX_CALL_DEPTH = 6
MAX_VISITS = 400  # of one walk, which bounds the time for any input
_SAME_VALUE = re.compile(
    r"(?i)unwrap|expect|clone|into|from|ok|parse\w*|to_?string|to_owned|as_\w+|try_into|atof|atoi"
    r"|atoll?|sto[dfil]l?|strto[dl]|str|to_?(double|int32|[fiu]\d+)|f?abs|round|floor|ceil|some|iter|copied"
    r"|lazy|new_lazy|array|vector|asarray|of|list"
)
_FALLBACK = re.compile(r"(?i)unwrap_or(_else)?|map_or(_else)?|or_?else|value_or")
OUTPUT = re.compile(r"(?i).*(print|debug|dbg|dump|trace|assert|format).*|write\w*|db|info|warn\w*")
_ITEMS = {"first": 0, "second": 1, "Item1": 0, "Item2": 1}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"//": operator.floordiv, "**": math.pow, "<<": lambda a, b: a * math.pow(2, b)},
}


class Value(NamedTuple):
    """An expression, and the calls through which it was reached, innermost last."""

    node: Node
    calls: tuple[Node, ...] = ()

    def at(self, node: Node) -> "Value":
        return Value(node, self.calls)

    @property
    def args(self) -> list["Value"]:
        return [self.at(arg) for arg in self.node.args]

    @property
    def operands(self) -> list["Value"]:
        """A call's arguments, after its receiver unless that is a module such as `math`."""
        receiver = self.node.receiver
        if receiver is None or receiver.text.lower() in ("math", "mathf", "np", "numpy"):
            return self.args
        return [self.at(receiver), *self.args]


def number_of(node: Node) -> float | None:
    """Return the value of a literal, which may be in quotation marks."""
    return value_of(node.text) if node.op in (Op.NUMBER, Op.STRING) else None


def name_of(node: Node) -> str:
    """Return the name of a variable or a call, under any casts, signs and indexes."""
    while node.op in (Op.CAST, Op.NEGATE, Op.INDEX):
        node = node.args[0]
    return node.text if node.op in (Op.NAME, Op.FIELD, Op.CALL) else ""


def sources(value: Value) -> list[Value] | None:
    """Return the expressions whose value this one takes, or None if it makes its own."""
    node = value.node
    if node.op is Op.CAST or node.op is Op.KEYWORD:
        return value.args
    if node.op is Op.BLOCK or (node.op is Op.ASSIGN and node.text == "="):
        return value.args[-1:] or None
    if node.op is Op.CHOICE:
        return value.args[1:] or None
    if node.is_binary("or", "??"):
        return value.args
    if node.op is Op.FUNCTION:
        return [value.at(result) for result in node.callees[0].results] or None
    if node.op is Op.INDEX or (
        node.op is Op.FIELD and (node.text.isdigit() or node.text in _ITEMS)
    ):
        return _items(value)
    if node.op is Op.CALL:
        return _results(value)
    if node.op in (Op.NAME, Op.FIELD) and node.variable:
        return _definitions(value)
    return None


def _definitions(value: Value) -> list[Value] | None:
    variable, definitions = value.node.variable, reaching(value.node)
    assert variable
    if not definitions or any(d.operator not in ("=", "in") for d in definitions):
        return None
    function, found = variable.parameter_of, []
    if function and value.calls and function in value.calls[-1].callees:
        if given := argument_for(value.calls[-1], function, variable):
            found.append(Value(given, value.calls[:-1]))
        passed = [d for d in definitions if d.place.op is Op.CALL or (given and is_default(d))]
        definitions = [d for d in definitions if d not in passed]
    elif (
        function
        and function.calls
        and all(argument_for(c, function, variable) for c in function.calls)
    ):
        definitions = [d for d in definitions if not is_default(d)]
    for definition in definitions:
        is_local = definition.place.function is value.node.function
        defined = Value(definition.value, value.calls if is_local else ())
        if definition.operator == "in":
            listed = items_of(defined)
            if not listed:
                return None
            found += listed
        else:
            found.append(defined)
    return found or None


def _items(value: Value) -> list[Value] | None:
    node = value.node
    if not node.args:
        return None
    index = number_of(node.args[1]) if node.op is Op.INDEX else _ITEMS.get(node.text)
    index = int(node.text) if node.text.isdigit() else index
    found: list[Value] = []
    for whole in origins(value.args[0]):
        items = listed_in(whole)
        if index is not None and 0 <= index < len(items):
            items = [items[int(index)]]
        found += items or ([whole] if node.op is Op.INDEX and whole.node is not node else [])
    unset = [e for e in found if e.node.op in (Op.NAME, Op.FIELD) and origins(e) == [e]]
    return [each for each in found if each not in unset] or None


def listed_in(value: Value) -> list[Value]:
    """Return the items of a list, or of a call that makes one."""
    node = value.node
    if node.op is Op.LIST and len(node.args) == 1 and node.args[0].op is Op.LIST:
        return value.args[0].args
    if node.op is Op.CALL and re.fullmatch(r"vector|array|pair|tuple|of|asList|V[ID]", node.text):
        return listed_in(value.args[0]) if len(node.args) == 1 else value.args
    return value.args if node.op is Op.LIST else []


def items_of(value: Value) -> list[Value]:
    """Return the items of all the lists that a value may be."""
    return [item for whole in origins(value) for item in listed_in(whole)]


def _results(value: Value) -> list[Value] | None:
    call = value.node
    if _FALLBACK.fullmatch(call.text) and call.args:
        return value.args[:1]
    if default := named_default(value):
        return [default]
    if call.callees:
        if len(value.calls) >= MAX_CALL_DEPTH or call in value.calls:
            return None
        inside = (*value.calls, call)
        return [Value(result, inside) for f in call.callees for result in f.results] or None
    if closures := _closures_in(call.variable):
        return list(map(Value, closures))
    if _SAME_VALUE.fullmatch(call.text) or "Lazy" in call.detail:
        takes_receiver = call.receiver and (not call.args or call.text == "expect")
        return value.operands[:1] if takes_receiver else value.args[:1] or None
    return None


def _closures_in(variable: Variable | None) -> list[Node]:
    """Return the closures that functions have made for a variable."""
    makers = (f for d in (variable.definitions if variable else ()) for f in d.value.callees)
    results = (node for function in makers for each in function.results for node in each.walk())
    return [node for node in results if node.op is Op.FUNCTION]


def named_default(value: Value) -> Value | None:
    """Return the 100 of `param("T0", 100)`, or of any other look-up with a name and a default."""
    call = value.node
    if call.op is not Op.CALL or len(call.args) < 2 or OUTPUT.fullmatch(call.text):
        return None
    if call.args[0].op is not Op.STRING or not re.fullmatch(r"[A-Za-z_][\w.-]*", call.args[0].text):
        return None
    keywords = [arg for arg in value.args if arg.node.op is Op.KEYWORD and "def" in arg.node.text]
    return (keywords or value.args[1:])[0]


def origins(value: Value) -> list[Value]:
    """Follow `sources` to the end, and return the expressions that make the value."""
    known = value.node.origins
    if value.calls not in known:
        known[value.calls] = [value]  # until it is known, as an array may be filled from itself
        found, due, seen = [], [value], {value}
        while due and len(seen) < MAX_VISITS:
            each = due.pop()
            earlier = sources(each)
            if earlier is None:
                found.append(each)
            else:
                new = [source for source in dict.fromkeys(earlier) if source not in seen]
                due += reversed(new)
                seen.update(new)
        known[value.calls] = found + due
    return list(known[value.calls])


def constant(value: Value, depth: int = 0) -> float | None:
    """Return the number that an expression always is, if there is one."""
    found = origins(value)
    if len(found) != 1 or depth > 12:
        return None
    node, args = found[0].node, found[0].args
    if node.op is Op.NEGATE:
        inner = constant(args[0], depth + 1)
        return None if inner is None else -inner
    if node.op is Op.BINARY and node.text in _ARITHMETIC:
        left = constant(args[0], depth + 1)
        right = None if left is None else constant(args[1], depth + 1)
        with suppress(ArithmeticError, ValueError):
            return None if left is None or right is None else _ARITHMETIC[node.text](left, right)
    return number_of(node)


def factors(value: Value, power: int = 1) -> list[tuple[Value, int]]:
    """Return the factors of a product as it is written, each with the power 1 or -1."""
    node = value.node
    if node.is_binary("*", "/"):
        left, right = value.args
        return factors(left, power) + factors(right, power if node.text == "*" else -power)
    if node.op in (Op.CAST, Op.NEGATE):
        return factors(value.args[0], power)
    return [(value, power)]
