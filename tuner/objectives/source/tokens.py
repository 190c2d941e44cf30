"""A file's code as tokens, without comments or layout. Each token knows its clause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from tuner.objectives.source.files import SourceFile, parse, text_of
from tuner.objectives.source.literals import value_of

ANY_VALUE = "<value>"  # the word of every number and boolean
_CLAUSE = re.compile(
    r".*(statement|declaration|definition|_item|_spec|_clause|_case|block|_body|default_parameter)"
    r"|(init|variable)_declarator|(if|while|for|match|lambda|closure)_expression|preproc_(?!arg).*"
    r"|match_arm|field_initializer|initializer_pair|keyed_element|pair|enumerator|assignment"
)
_OWNER = re.compile(
    r"(function|method|constructor|class|struct|impl|trait|record|local_function)"
    r"_(definition|declaration|item|specifier|statement)"
)
_DIRECTIVE = re.compile(rb"#[ \t]*(if|el|endif)(?:(?!//|/\*)[^\r\n])*")
_NEVER = ("false", "False", "0")
# A formatter may add or remove these.
_LAYOUT = frozenset(["(", ")", "{", "}", ";", "else", "\\", '"', "'", ""])
_PIECE = re.compile(
    rb"//[^\r\n]*|/\*.*?\*/|(\"(?:\\.|[^\"\\])*\"|\.?\d(?:[eE][-+]|[\w.'])*|\w+|[!-~])", re.DOTALL
)


@dataclass(eq=False)
class Clause:
    """A declarator, a simple statement, or the head of a compound one.

    Attributes
    ----------
    owner
        The names of the functions and classes around it.
    switches
        The conditions around it that can take it out of the program, such as `if (false)`.
    words
        Its own tokens' words, after the type that it is declared with.
    values
        The positions, among the file's tokens, of its numbers and booleans.
    """

    owner: tuple[str, ...] = ()
    switches: tuple[str, ...] = ()
    words: list[str] = field(default_factory=list)
    values: list[int] = field(default_factory=list)


class Token(NamedTuple):
    """A word or a sign. A value has the word `ANY_VALUE`, without the `minuses` before it."""

    word: str
    start: int
    end: int
    clause: Clause
    minuses: tuple[int, ...] = ()  # their offsets
    directives: tuple[bytes, ...] = ()  # Each `#if` around it, with any `#else`.


def tokens_of(file: SourceFile) -> list[Token]:
    """Return the tokens that neither a formatter nor a comment changes."""
    tokens: list[Token] = []
    directives: tuple[bytes, ...] = ()
    root = parse(re.sub(rb"\r(?!\n)", b"\n", file.data), file.language).root_node
    continued: dict[Clause, Clause] = {}
    for node, parsed in _leaves(root):
        # Around a macro such as `rep(i, n)`, the parser may take several statements for one.
        if node.type == ";":
            continued[parsed] = Clause(parsed.owner, parsed.switches)
        clause = continued.get(parsed, parsed)
        # The tree does not show an `#if` that cuts through a statement.
        if "string" not in node.type and (line := _DIRECTIVE.match(file.data, node.start_byte)):
            directives = _after(directives, line)
        for word, start, end in _pieces(node, file.data):
            if word in (")", "]", "}") and tokens and tokens[-1].word == ",":
                tokens.pop()
            if word in _LAYOUT:
                continue
            if not _is_value(word):
                tokens.append(Token(word, start, end, clause))
                continue
            minuses: tuple[int, ...] = ()
            while tokens and tokens[-1].word == "-":
                minuses = (tokens.pop().start, *minuses)
            tokens.append(Token(ANY_VALUE, start, end, clause, minuses, directives))
    for position, token in enumerate(tokens):
        token.clause.words.append(token.word)
        if token.word == ANY_VALUE:
            token.clause.values.append(position)
    return tokens


def _after(directives: tuple[bytes, ...], line: re.Match[bytes]) -> tuple[bytes, ...]:
    text = b"".join(line[0].split())
    if line[1] == b"if":
        return (*directives, text)
    if line[1] == b"el":
        return (*directives[:-1], b"".join([*directives[-1:], text]))
    return directives[:-1]


def _is_value(word: str) -> bool:
    return word[0] in "0123456789.tfTF" and value_of(word) is not None


def _leaves(root: Node) -> Iterator[tuple[Node, Clause]]:
    stack = [(root, Clause())]
    while stack:
        node, clause = stack.pop()
        if node.type.endswith("comment") or node.type == "line_continuation":
            continue
        if not node.child_count or node.type == "user_defined_literal":
            yield node, clause
            continue
        if _CLAUSE.fullmatch(node.type) or _OWNER.fullmatch(node.type):
            owner, switches = clause.owner + _name(node), clause.switches + _switch(node)
            clause = Clause(owner, switches, _declared_type(node))
        stack += [(child, clause) for child in reversed(node.children)]


def _pieces(node: Node, data: bytes) -> Iterator[tuple[str, int, int]]:
    """The parser leaves a macro's body whole, and may take a sign as part of a number."""
    start, end = node.start_byte, node.end_byte
    if node.type in ("preproc_arg", "number_literal", "user_defined_literal") or (
        "string" in node.type and value_of(text_of(node)) is not None
    ):
        for piece in _PIECE.finditer(data, start, end):
            if piece[1]:
                yield piece[1].decode("ascii", "ignore"), piece.start(), piece.end()
    else:
        yield data[start:end].decode("ascii", "ignore").strip(), start, end


def _name(node: Node) -> tuple[str, ...]:
    if not _OWNER.fullmatch(node.type):
        return ()
    while inner := node.child_by_field_name("declarator"):
        node = inner
    name = node.child_by_field_name("name") or node.child_by_field_name("type")
    if name is None and node.child_by_field_name("body"):
        return ("",)
    return (_squeezed(node if name is None or node.type == "qualified_identifier" else name),)


def _switch(node: Node) -> tuple[str, ...]:
    condition = node.child_by_field_name("condition")
    if condition and _squeezed(condition).strip("()") in _NEVER:
        return ("never",)
    before = node.prev_named_sibling if node.type.endswith(("_item", "let_declaration")) else None
    if before and before.type == "attribute_item" and text_of(before).startswith("#[cfg"):
        return (_squeezed(before),)
    return ()


def _declared_type(node: Node) -> list[str]:
    declaration = node.parent if node.type.endswith("_declarator") else None
    declared = declaration and declaration.child_by_field_name("type")
    return [_squeezed(declared)] if declared else []


def _squeezed(node: Node) -> str:
    return "".join(text_of(node).split())
