"""Giving a literal another value, with regard to the code around it."""

import re

from tree_sitter import Node

from tuner.core.sources import Kind, Literal
from tuner.objectives.source.files import Edit, Language, SourceFile, text_of
from tuner.objectives.source.literals import spelt, suffix_of, value_of

_NARROW_SUFFIXES = {"float": "f", "Float": "f", "decimal": "m"}
_BINDS_TIGHTER = re.compile(
    rb"\s*(\*\*|\.[A-Za-z])"
)  # than a minus sign: `-2 ** n`, `-2.0.powi(n)`


def edit_in(file: SourceFile, literal: Literal, value: float) -> Edit:
    """As `edit_for`, but `fitted` to the code around the literal."""
    return fitted(file, literal, spelt(literal, value))


def fitted(file: SourceFile, literal: Literal, text: str) -> Edit:
    """Return the edit for a new text, with any brackets or suffix that the code needs."""
    if text == literal.text:
        return Edit(literal.file, literal.start, literal.end, text)
    strict = file.language in (Language.JAVA, Language.CSHARP)
    if strict and literal.kind is Kind.REAL and not suffix_of(text):  # as in `float t0 = 200`
        text += narrow_suffix(file, literal)
    if text.startswith("-") and not literal.text.startswith("-"):
        after_minus = file.data[: literal.start].endswith(b"-")
        if after_minus or _BINDS_TIGHTER.match(file.data, literal.end):
            text = f"({text})"
    return Edit(literal.file, literal.start, literal.end, text)


def narrow_suffix(file: SourceFile, literal: Literal) -> str:
    """Return the suffix that Java or C# may need on a real in the place of a whole number."""
    node = node_of(file, literal)
    if "string" in node.type or not isinstance(value_of(literal.text), int):
        return ""
    if declared := declared_type(node):
        return _NARROW_SUFFIXES.get(declared, "")
    return "f" if re.search(rb"\bfloat\b", file.data) else ""  # It also fits where a double does.


def node_of(file: SourceFile, literal: Literal) -> Node:
    """Return the smallest node that holds a literal."""
    return file.root.descendant_for_byte_range(literal.start, literal.end) or file.root


def declared_type(node: Node) -> str:
    """Return the written type of the variable whose first value a node is, or else nothing."""
    holder = node.parent
    while holder and holder.type.endswith(("_declarator", "_initializer", "expression_list")):
        holder = holder.parent
    if holder is None or not holder.type.endswith(("declaration", "_spec", "_item", "parameter")):
        return ""
    declared = holder.child_by_field_name("type")
    return text_of(declared).rstrip("[] ") if declared else ""
