"""The literals that a copy reads at run time, and the declarations that depend on them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from tuner.core.sources import Kind, Literal
from tuner.objectives.source.files import Edit, SourceFile, descendants, text_of
from tuner.objectives.source.literals import spelt, value_of

Files = Mapping[str, SourceFile]
_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*|(?<=[^\d\s]\.)[^\W\d]\w*")


class NotVariableError(Exception):
    """A literal cannot be read at run time, though the compiler would not say so."""


@dataclass(frozen=True)
class Slot:
    """A literal whose value comes from an environment variable. With none, it stays as it is.

    Attributes
    ----------
    number
        No other slot of the solver has it.
    is_seed
        Whether the variable's value is XORed into the literal, and does not replace it.
    spelling
        Which of the language's types to try, where a literal has no type of its own.
    """

    number: int
    literal: Literal
    is_seed: bool = False
    spelling: int = 0

    @property
    def variable(self) -> str:
        return f"ANNEAL_TUNED_{self.number}"

    @property
    def name(self) -> str:
        """Its name in the copy's code."""
        return f"anneal_tuned_{self.number}"

    @property
    def sample(self) -> str:
        """A literal of the type that `apply` would write."""
        if self.literal.kind is Kind.REAL and not isinstance(value_of(self.literal.text), float):
            return spelt(self.literal, 0.5)
        return self.literal.text

    @property
    def own(self) -> str:
        """The number to use if the variable is not set."""
        value = value_of(self.literal.text) or 0
        return "0" if self.is_seed else repr(float(value))

    def replaced(self, expression: str) -> Edit:
        """Return the edit that uses an expression for the variable's value."""
        literal = self.literal
        text = f"({literal.text} ^ {expression})" if self.is_seed else expression
        return Edit(literal.file, literal.start, literal.end, text)

    def is_in(self, file: str, node: Node) -> bool:
        return self.literal.file == file and node.start_byte <= self.literal.start < node.end_byte


class Declaration(NamedTuple):
    """Something that the compiler evaluates. Its `names` are seen in `scope`, or everywhere."""

    file: str
    node: Node
    names: list[str]
    scope: Node | None = None

    def reaches(self, file: str, node: Node) -> bool:
        """Return whether its names are in scope at a node."""
        return self.scope is None or (file == self.file and contains(self.scope, node))


def dependents(declarations: Iterable[Declaration], slots: Sequence[Slot]) -> list[Declaration]:
    """Return the declarations that hold a slot or name another of them, in their given order."""
    every = list(declarations)
    mentioned = [words_in(each.node) for each in every]
    found = [n for n, d in enumerate(every) if any(s.is_in(d.file, d.node) for s in slots)]
    for number in found:  # The list grows during the loop.
        source = every[number]
        found += [
            n
            for n, other in enumerate(every)
            if mentioned[n].intersection(source.names)
            and n not in found
            and source.reaches(other.file, other.node)
        ]
    return [every[number] for number in sorted(found)]


def words_in(node: Node) -> set[str]:
    """Return the names in a node's text, which may be a macro's and so not parsed."""
    return set(_WORD.findall(on_one_line(node)))


def on_one_line(node: Node, replace: Callable[[Node], str | None] = lambda node: None) -> str:
    """Return a node's tokens without comments. `replace` may give a part another text."""
    if (text := replace(node)) is not None:
        return text
    if "comment" in node.type:
        return ""
    if not node.children or node.type.endswith(("literal", "string")):
        return text_of(node)
    return " ".join(filter(None, (on_one_line(child, replace) for child in node.children)))


def with_edits(file: str, edits: Iterable[Edit]) -> Callable[[Node], str | None]:
    """Return a `replace` for `on_one_line`, from edits that each replace one node."""
    texts = {(edit.start, edit.end): edit.text for edit in edits if edit.file == file}
    return lambda node: texts.get((node.start_byte, node.end_byte))


def nodes_of(files: Files, *types: str) -> Iterator[tuple[str, Node]]:
    """Yield the nodes of these types, each with the name of its file."""
    for name, file in files.items():
        yield from ((name, node) for node in descendants(file.root) if node.type in types)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def enclosing(node: Node, *types: str) -> Node | None:
    return next((above for above in ancestors(node) if above.type in types), None)


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def field_text(node: Node, field: str) -> str:
    child = node.child_by_field_name(field)
    return text_of(child) if child else ""


def child_with_text(node: Node, *texts: str) -> Node | None:
    return next((child for child in node.children if text_of(child) in texts), None)


def change(file: str, node: Node, text: str) -> Edit:
    """Replace a node. Its line ends stay, so later lines keep their numbers."""
    return Edit(file, node.start_byte, node.end_byte, text + "\n" * text_of(node).count("\n"))


def insert(file: str, offset: int, text: str) -> Edit:
    return Edit(file, offset, offset, text)


def by_file(slots: Sequence[Slot]) -> dict[str, list[Slot]]:
    names = dict.fromkeys(slot.literal.file for slot in slots)
    return {name: [slot for slot in slots if slot.literal.file == name] for name in names}
