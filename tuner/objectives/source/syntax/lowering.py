"""From tree-sitter's tree of any language to the neutral tree."""

import re
from collections.abc import Callable, Collection, Iterable

from tree_sitter import Node as Syntax

from tuner.objectives.source.files import Language, text_of
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.syntax import grammar
from tuner.objectives.source.syntax.nodes import Node, Op

_MAX_DEPTH = 150  # Deeper expressions are not read, so that Python's stack suffices.
_CASTS = re.compile(r"static_cast|(double|float(32|64)?|u?int(32|64)?)(_t)?|long|ld|Duration")
_STEPS = ("++", "--")


def child(node: Syntax, *fields: str) -> Syntax | None:
    """Return the first of these fields that a node has."""
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def parts(node: Syntax | None) -> list[Syntax]:
    """Return a node's named children, without comments and the like."""
    return [c for c in node.named_children if c.type not in grammar.IGNORED] if node else []


def last_name(path: str) -> str:
    """Return `c` for `a::b<T>::c<U>`."""
    while (plain := re.sub(r"<[^<>]*>", "", path)) != path:
        path = plain
    return ["", *re.findall(r"\w+", path)][-1]


class ExpressionLowering:
    """Lowers expressions and control flow. `Lowering` adds declarations.

    Parameters
    ----------
    shift
        What to add to tree-sitter's offsets, for a piece of a file that is parsed by itself.
    loops
        As in `Preprocessed`.
    """

    def __init__(
        self, file: str, language: Language, shift: int = 0, loops: Collection[int] = ()
    ) -> None:
        self.file, self.language, self.shift, self._loops = file, language, shift, loops
        self._depth = 0
        self.rules: dict[str, Callable[[Syntax], Node]] = {"argument": self._argument}
        for types, rule in (
            (grammar.NUMBERS, lambda n: self.make(Op.NUMBER, n, text_of(n))),
            (grammar.STRINGS, self._string),
            (grammar.NAMES, self._name),
            (grammar.FIELDS, self._field),
            (grammar.INDEXES, self._index),
            (grammar.CALLS, self._call),
            (grammar.KEYWORDS, self._keyword),
            (grammar.BINARIES, self._binary),
            (grammar.UNARIES, self._unary),
            (grammar.CASTS, self._cast),
            (grammar.LISTS, self._list),
            (grammar.RANGES, self._range),
            (grammar.CHOICES, self._choice),
            (grammar.BLOCKS, lambda n: self.make(Op.BLOCK, n, "", self.each(parts(n)))),
            (grammar.ASSIGNMENTS, self._assignment),
            (grammar.RETURNS, lambda n: self.make(Op.RETURN, n, "", self.each(parts(n)))),
            (grammar.WRAPPERS, self._wrapper),
        ):
            self.rules |= dict.fromkeys(types, rule)

    def make(
        self, op: Op, at: Syntax, text: str = "", args: Iterable[Node] = (), detail: str = ""
    ) -> Node:
        start, end = at.start_byte + self.shift, at.end_byte + self.shift
        return Node(op, text, list(args), self.file, start, end, detail)

    def lower(self, node: Syntax) -> Node:
        if self._depth > _MAX_DEPTH:
            return self.make(Op.OTHER, node)
        self._depth += 1
        lowered = self.rules.get(node.type, self.other)(node)
        self._depth -= 1
        return lowered

    def each(self, nodes: Iterable[Syntax | None]) -> list[Node]:
        return [self.lower(node) for node in nodes if node]

    def other(self, node: Syntax) -> Node:
        return self.make(Op.OTHER, node, node.type, self.each(parts(node)))

    def _wrapper(self, node: Syntax) -> Node:
        inner = parts(node)
        return self.lower(inner[-1]) if inner else self.make(Op.OTHER, node)

    def _string(self, node: Syntax) -> Node:
        if any(part.type == "interpolation" for part in node.named_children):
            return self.make(Op.CALL, node, "format", self.each(parts(node)))
        string = self.make(Op.STRING, node, text_of(node)[1:-1])
        string.start, string.end = string.start + 1, string.end - 1
        return string

    def _name(self, node: Syntax) -> Node:
        path = text_of(node)
        return self.make(Op.NAME, node, path if path.isidentifier() else last_name(path), (), path)

    def _field(self, node: Syntax) -> Node:
        name, owner = child(node, "field", "attribute", "name"), parts(node)[:-1]
        if name is None:
            return self.other(node)
        return self.make(Op.FIELD, node, last_name(text_of(name)), self.each(owner))

    def _index(self, node: Syntax) -> Node:
        inner = parts(node)
        if len(inner) != 2:
            return self.other(node)
        if inner[1].type.endswith("argument_list") and parts(inner[1]):
            inner[1] = parts(inner[1])[0]
        array, index = self.each(inner)
        if index.op is Op.STRING:
            return self.make(Op.FIELD, node, index.text, [array])
        return self.make(Op.INDEX, node, "", [array, index])

    def _call(self, node: Syntax) -> Node:
        callee = child(node, "function", "name", "type", "constructor")
        given = child(node, "arguments", "value", "body")
        if node.type.startswith("implicit"):
            given = next(iter(parts(node)), None)
        args = self.each(parts(given))
        if callee and callee.type in ("slice_type", "array_type", "implicit_length_array_type"):
            return self.make(Op.LIST, node, "", args)
        path, receiver = text_of(callee)[-120:] if callee else "", child(node, "object")
        if receiver:
            path = f"{text_of(receiver)[-120:]}.{path}"
        if callee and callee.type == "generic_function":
            callee = child(callee, "function")
        if callee and callee.type in grammar.FIELDS:
            receiver = next(iter(parts(callee)[:-1]), None)
        call = self.make(Op.CALL, node, last_name(path), args, path)
        if callee and callee.type in grammar.CALLS:  # as in `distribution(0, 9)(engine)`
            call.text, receiver = "()", callee
        if len(args) == 1 and _CASTS.fullmatch(call.text):
            return self.make(Op.CAST, node, "", args, path)
        if call.text in ("make_pair", "make_tuple"):
            return self.make(Op.LIST, node, "", args)
        call.receiver = self.lower(receiver) if receiver else None
        for setting in self.each(parts(child(node, "initializer"))):  # C#: new Foo { A = 1 }
            if setting.op is Op.ASSIGN:
                setting.op, setting.text = Op.KEYWORD, setting.args.pop(0).text
            call.args.append(setting)
        return call

    def _argument(self, node: Syntax) -> Node:
        return self._keyword(node) if child(node, "name") else self._wrapper(node)

    def _keyword(self, node: Syntax) -> Node:
        inner = parts(node)
        if len(inner) < 2:
            return self.other(node)
        if inner[-1].type in ("argument_list", "initializer_list") and not child(node, "value"):
            # A constructor's `member(value)`.
            values, name = self.each(parts(inner[-1])), last_name(text_of(inner[0]))
            value = values[0] if len(values) == 1 else self.make(Op.CALL, node, name, values, name)
            return self.make(Op.KEYWORD, node, name, [value])
        return self.make(Op.KEYWORD, node, last_name(text_of(inner[0])), [self.lower(inner[-1])])

    def _binary(self, node: Syntax) -> Node:
        sides = self.each(parts(node))
        signs = [text_of(sign) for sign in node.children if not sign.is_named]
        pairs = zip(signs, sides, sides[1:], strict=False)
        nodes = [self.make(Op.BINARY, node, sign, both) for sign, *both in pairs]
        return nodes[0] if len(nodes) == 1 else self.make(Op.OTHER, node, "", nodes)

    def _unary(self, node: Syntax) -> Node:
        signs = [text_of(sign) for sign in node.children if not sign.is_named]
        inner = self.each(parts(node))
        if len(inner) != 1 or not signs:
            return self.make(Op.OTHER, node, "", inner)
        if signs[0] in _STEPS:
            return self.make(Op.ASSIGN, node, "++", [*inner, self.make(Op.OTHER, node)])
        if signs[0] == "-" and inner[0].op is Op.NUMBER and value_of(text_of(node)) is not None:
            return self.make(Op.NUMBER, node, text_of(node))
        if signs[0] == "-":
            return self.make(Op.NEGATE, node, "", inner)
        if signs[0] in "+*&" or node.type == "postfix_unary_expression":
            return inner[0]
        return self.make(Op.OTHER, node, signs[0], inner)

    def _cast(self, node: Syntax) -> Node:
        kind, value = child(node, "type"), child(node, "value")
        if not (kind and value):
            return self.other(node)
        return self.make(Op.CAST, node, "", [self.lower(value)], text_of(kind))

    def _list(self, node: Syntax) -> Node:
        items = self.each(parts(node))
        if length := child(node, "length"):  # Rust: [0; N]
            return self.make(Op.DECLARE, node, "", [self.lower(length)])
        if len(items) == 1 and node.type == "expression_list":
            return items[0]
        return self.make(Op.LIST, node, "", items)

    def _range(self, node: Syntax) -> Node:
        sign = next((text_of(sign) for sign in node.children if not sign.is_named), "..")
        kind = "pattern" if node.type.endswith("pattern") else sign
        return self.make(Op.RANGE, node, kind, self.each(parts(node)), sign)

    def _choice(self, node: Syntax) -> Node:
        inner = parts(node)
        if node.type == "conditional_expression" and self.language is Language.PYTHON:
            inner[:2] = inner[1::-1]
        if inner and inner[-1].type == "match_block":
            inner[-1:] = parts(inner[-1])
        args = self.each(inner)
        if node.start_byte in self._loops:
            return self._macro_loop(node, args)
        if start := child(node, "initializer"):  # Go: if r := draw(); r < 3
            choice = self.make(Op.CHOICE, node, "", args[1:])
            return self.make(Op.BLOCK, node, "", [self.lower(start), choice])
        return self.make(Op.CHOICE, node, "", args)

    def _macro_loop(self, node: Syntax, args: list[Node]) -> Node:
        """REP(i, n) has been parsed as `if (i, n)`. Its first name is the counter."""
        names = [each for each in args[0].walk() if each.op is Op.NAME]
        if names:
            names[0].op = Op.DECLARE
            items = self.make(Op.RANGE, node, "..", [args[0]])
            counter = self.make(Op.NAME, node, names[0].text)
            items.start, items.end = counter.start, counter.end = args[0].start, args[0].end
            step = self.make(Op.ASSIGN, node, "++", [counter, self.make(Op.OTHER, node)])
            args[:1] = [items, step]
        return self.make(Op.LOOP, node, "", args)

    def _assignment(self, node: Syntax) -> Node:
        target, value = child(node, "left", "name"), child(node, "right", "value")
        sign, kind = child(node, "operator"), child(node, "type")
        if target is None:
            return self.other(node)
        left = self.lower(target)
        if kind:  # Python: x: float = 1
            left.detail = text_of(kind)
            left.op = Op.DECLARE if left.op is Op.NAME else left.op
        if value is None:
            return left
        operator = text_of(sign) if sign else "="
        return self.make(Op.ASSIGN, node, operator, [left, self.lower(value)])
