"""Multiplying a source's time limits. One that counts whole seconds is changed to a real."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, Language, SourceFile, descendants, text_of
from tuner.objectives.source.literals import edit_for, spelt, suffix_of
from tuner.objectives.source.reading import TimeLimit
from tuner.objectives.source.variable.slots import ancestors, change, insert, nodes_of

_ROUNDING = 0.02  # The error that is accepted to keep a whole number.
_FINE_UNIT = 0.002  # seconds. A limit in this unit or a smaller one always stays whole.
_REAL_TYPE = {Language.RUST: "f64", Language.GO: "float64"}
_DECLARATORS = (
    *("init_declarator", "variable_declarator", "field_declaration", "preproc_def"),
    *("const_item", "static_item", "let_declaration", "const_spec", "var_spec"),
)
_WHOLE_TYPE = re.compile(r"(?i).*\b(u?int\w*|u?long|short|unsigned|[iu](\d+|size)|size_t|u?ll)")
_STATEMENT = re.compile(r".*(statement|declaration|_item|_spec|clause|_def)|block")
_REAL_SECONDS = {
    "seconds": "duration<double>",
    "from_secs": "from_secs_f64",
    "as_secs": "as_secs_f64",
}


def scaled(
    files: Mapping[str, SourceFile], limits: Sequence[TimeLimit], factor: float
) -> list[Edit]:
    """Return the edits that multiply each limit by a factor."""
    edits: list[Edit] = []
    for limit in limits:
        literal, value = limit.literal, float(f"{limit.value * factor:.6g}")
        whole = max(round(value), 1)
        if literal.kind is Kind.REAL:
            edits.append(edit_for(literal, value))
        elif abs(whole - value) <= _ROUNDING * value or limit.seconds < _FINE_UNIT * limit.value:
            edits.append(edit_for(literal, whole))
        else:
            edits += _widened(files, limit, value)
    return list(dict.fromkeys(edits))


def _widened(files: Mapping[str, SourceFile], limit: TimeLimit, value: float) -> Iterator[Edit]:
    literal, file = limit.literal, files[limit.literal.file]
    suffix = suffix_of(literal.text)
    digits = replace(literal, text=literal.text.removesuffix(suffix), kind=Kind.REAL)
    text = spelt(digits, value)
    if suffix == "s":  # Whole milliseconds convert to every other duration, and a real does not.
        text = f"{max(round(1000 * value), 1)}ms"
    yield Edit(literal.file, literal.start, literal.end, text)
    node = file.root.descendant_for_byte_range(literal.start, literal.end)
    if node is None:
        return
    uses = [(file.name, node)]
    if declared := _declaration(node):
        name, kind = declared
        if kind is not None and _WHOLE_TYPE.fullmatch(text_of(kind)):
            yield change(file.name, kind, _REAL_TYPE.get(file.language, "double"))
        uses += [(f, n) for f, n in nodes_of(files, "identifier") if text_of(n) == name]
    for name, use in uses:
        yield from _in_real_seconds(name, use, file.language)


def _declaration(literal: Node) -> tuple[str, Node | None] | None:
    """Return the name that a literal is the value of, and the node of its type."""
    parent = literal.parent
    if parent is not None and parent.type in (
        "expression_list",
        "argument_list",
        "initializer_list",
    ):
        parent = parent.parent
    if parent is None or parent.type not in _DECLARATORS:
        return None
    names = (parent.child_by_field_name(field) for field in ("name", "declarator", "pattern"))
    name = next(filter(None, names), parent.named_children[0])
    kinds = (each.child_by_field_name("type") for each in (parent, parent.parent) if each)
    return text_of(name), next(filter(None, kinds), None)


def _in_real_seconds(file: str, use: Node, language: Language) -> Iterator[Edit]:
    """Change the conversions to and from whole seconds in the statement that uses a limit."""
    if language is Language.GO:
        product = use.parent
        if product is not None and text_of(unit := product.children[-1]) == "time.Second":
            yield insert(file, product.start_byte, "time.Duration(")
            yield change(file, unit, "1e9)")
        return
    around = use
    for around in ancestors(use):
        if _STATEMENT.fullmatch(around.type) or _is_condition(around):
            break
    for part in descendants(around):
        if part.child_count == 0 and text_of(part) in _REAL_SECONDS and _is_library_name(part):
            yield change(file, part, _REAL_SECONDS[text_of(part)])


def _is_condition(node: Node) -> bool:
    return node.parent is not None and node.parent.child_by_field_name("condition") == node


def _is_library_name(name: Node) -> bool:
    """A variable may be called `seconds` too."""
    parent = name.parent.type if name.parent else ""
    is_variable = name.type == "identifier" and text_of(name) == "seconds"
    return not is_variable or parent.endswith(("_identifier", "call_expression"))
