"""The preprocessor of C, C++ and C#, as far as a parser needs it. No offset is moved."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tree_sitter import Node

from tuner.objectives.source.files import Language, parse, text_of
from tuner.objectives.source.literals import value_of

# Comments and strings are matched too, so that a directive inside one is passed over.
_DIRECTIVE = re.compile(
    rb"(?:^|(?<=\A\xef\xbb\xbf))[ \t]*#[ \t]*(?P<word>\w+)(?P<rest>(?:\\\r?\n|/\*.*?\*/|[^\n])*)"
    rb"""|//[^\n]*|/\*.*?\*/|R"(?P<end>\w*)\(.*?\)(?P=end)"|"(?:\\.|[^"\\\n])*"|'\\?[^\n]'""",
    re.MULTILINE | re.DOTALL,
)
_DEFINE = re.compile(rb"\s*(\w+)(\([^)]*\))?(.*)", re.DOTALL)
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/|\\(?=\r?\n)", re.DOTALL)
_QUALIFIER = re.compile(rb"\s*($|(static\s+)?inline\b|__attribute__|__forceinline|\[\[)")
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt},
    **{"<=": operator.le, ">=": operator.ge, "+": operator.add, "-": operator.sub},
    **{"&&": lambda a, b: a and b, "||": lambda a, b: a or b},
}
_BUILT_IN = {"__cplusplus": b"202002", "__GNUC__": b"12", "true": b"1"}


class Macro(NamedTuple):
    """A `#define`. `start` is the offset of its body, and an object has no `parameters`."""

    name: str
    parameters: list[str] | None
    body: bytes
    start: int


@dataclass
class Preprocessed:
    """A file in which the directives, and the branches that are not compiled, are blank.

    Attributes
    ----------
    loops
        The offsets at which a macro such as REP stood. It is spelt `if`, which parses alike.
    """

    data: bytes = b""
    macros: list[Macro] = field(default_factory=list)
    loops: set[int] = field(default_factory=set)


def preprocess(
    data: bytes, defined: dict[str, bytes], include: Callable[[str], None]
) -> Preprocessed:
    """Carry out a file's directives.

    Parameters
    ----------
    defined
        The body of each macro so far. The file's own are added.
    include
        Called with the name of each included file, at its place.
    """
    result, text = Preprocessed(), bytearray(data)
    branches: list[list[bool]] = []  # for each open #if: is it on, and has a branch been on?
    end = 0
    for found in _DIRECTIVE.finditer(data):
        if not found["word"]:
            continue
        word, rest = found["word"].decode(), _COMMENT.sub(lambda c: _blank(c[0]), found["rest"])
        is_on = all(on for on, _ in branches)
        start = found.start() if is_on else end
        end = found.end()
        text[start:end] = _blank(data[start:end])
        if word in ("if", "ifdef", "ifndef"):
            branches.append([_holds(word, rest, defined)] * 2)
        elif word in ("elif", "elifdef", "elifndef", "else") and branches:
            taken = branches[-1][1]
            on = not taken and (word == "else" or _holds(word[2:], rest, defined))
            branches[-1] = [on, taken or on]
        elif word == "endif" and branches:
            branches.pop()
        elif is_on and word == "include":
            include(rest.decode(errors="replace").strip().strip('"<>'))
        elif is_on and word == "undef":
            defined.pop(rest.decode(errors="replace").strip(), None)
        elif is_on and word == "define" and (parts := _DEFINE.match(rest)):
            names = re.findall(r"\w+", parts[2].decode("latin-1")) if parts[2] else None
            start = found.start("rest") + parts.start(3)
            result.macros.append(Macro(parts[1].decode(), names, parts[3], start))
            defined[parts[1].decode()] = parts[3]
    result.data = _with_plain_syntax(bytes(text), defined, result.loops)
    return result


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def _with_plain_syntax(data: bytes, defined: dict[str, bytes], loops: set[int]) -> bytes:
    """Replace the macros that a parser stumbles over: loop headers, and words such as INLINE."""

    def is_loop(name: str, depth: int = 0) -> bool:
        header = re.fullmatch(rb"\s*(\w+)\s*\([^{}]*\)\s*", defined.get(name, b""))
        if header is None or depth > 5:
            return False
        return header[1] in (b"for", b"while") or is_loop(header[1].decode(), depth + 1)

    def plain(found: re.Match[bytes]) -> bytes:
        if found[0].decode() not in headers:
            return _blank(found[0])
        loops.add(found.start())
        return b"if".ljust(len(found[0]))

    headers = {name for name in defined if len(name) > 1 and is_loop(name)}
    patterns = [rf"{name}(?=\s*\()" for name in headers]
    patterns += [rf"{name}\b(?!\s*\()" for name, body in defined.items() if _QUALIFIER.match(body)]
    return re.sub(rf"\b(?:{'|'.join(patterns)})".encode(), plain, data) if patterns else data


def _holds(word: str, condition: bytes, defined: dict[str, bytes]) -> bool:
    if word != "if":
        return (condition.decode(errors="replace").strip() in defined) == (word == "ifdef")
    return bool(_evaluate_text(condition, defined, 0))


def _evaluate_text(condition: bytes, defined: dict[str, bytes], depth: int) -> float:
    tree = parse(b"#if " + condition.replace(b"\n", b" ") + b"\n#endif\n", Language.CPP)
    node = tree.root_node.children[0].child_by_field_name("condition")
    return _evaluate(node, defined, depth) if node else 0


def _evaluate(node: Node, defined: dict[str, bytes], depth: int) -> float:
    """What is unknown is 0, as it is for a compiler."""
    inner = [_evaluate(child, defined, depth) for child in node.named_children]
    sign = node.child_by_field_name("operator")
    if node.type == "preproc_defined":
        return text_of(node.named_children[0]) in defined | _BUILT_IN
    if node.type == "identifier":
        body = (_BUILT_IN | defined).get(text_of(node))
        if body is None or depth > 8:
            return 0
        return _evaluate_text(body, defined, depth + 1) if body.strip() else 1
    if node.type == "number_literal":
        return value_of(text_of(node)) or 0
    if sign and text_of(sign) == "!":
        return not inner[0]
    if sign and text_of(sign) in _OPERATORS and len(inner) == 2:
        return float(_OPERATORS[text_of(sign)](*inner))
    return inner[0] if node.type == "parenthesized_expression" else 0
