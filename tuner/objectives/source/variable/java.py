"""Java. A slot is a final field of an added class, which the JIT compiler treats as a constant."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, descendants, text_of
from tuner.objectives.source.literals import suffix_of, value_of
from tuner.objectives.source.variable.slots import (
    Files,
    Slot,
    by_file,
    change,
    field_text,
    insert,
    nodes_of,
    on_one_line,
    with_edits,
)

_CLASS = """
final class {name} {{
    static double read(java.lang.String name, double own) {{
        java.lang.String text = java.lang.System.getenv(name);
        return text == null ? own : java.lang.Double.parseDouble(text);
    }}
    {fields}
}}
"""
_PRIMITIVES = ("integral_type", "floating_point_type", "boolean_type")
_NOT_CONSTANT = re.compile(r"method_invocation|\w+_creation_expression|array_\w+|update_expression")


def edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    result, uses = [], []
    for file, own in by_file(slots).items():
        name = f"AnnealTuned{own[0].number}"
        text = _CLASS.format(name=name, fields="\n    ".join(map(_field, own)))
        result.append(insert(file, len(files[file].data), text))
        uses += [slot.replaced(f"{name}.{slot.name}") for slot in own]
    # A constant has its value before any initializer runs. So ours must be the first to run.
    for file, body in nodes_of(files, "class_body"):
        constants = list(_constants(body))
        text = " ".join(on_one_line(node, with_edits(file, uses)) for node in constants)
        result.append(insert(file, body.start_byte + 1, text))
        for node in constants:
            result.append(change(file, node, ""))
            span = range(node.start_byte, node.end_byte)
            uses = [use for use in uses if not (use.file == file and use.start in span)]
    return [*result, *uses]


def _field(slot: Slot) -> str:
    value, suffix = value_of(slot.sample), suffix_of(slot.sample).lower()
    read = f'read("{slot.variable}", {slot.own})'
    if slot.literal.kind is Kind.BOOL:
        return f"static final boolean {slot.name} = {read} != 0;"
    kind = {"f": "float", "l": "long"}.get(suffix, "double" if isinstance(value, float) else "int")
    cast = "" if kind == "double" else f"({kind}) "
    return f"static final {kind} {slot.name} = {cast}{read};"


def _constants(body: Node) -> Iterator[Node]:
    """Yield the final fields whose values need only literals and other constants."""
    fields = [child for child in body.children if child.type == "field_declaration"]
    others = {name for field in fields for name in _declared(field)}
    for field in fields:
        kind, parts = field.child_by_field_name("type"), list(descendants(field))
        own = _declared(field)
        if (
            kind is not None
            and kind.type in _PRIMITIVES
            and sum(part.type == "=" for part in parts) == len(own)
            and any(part.type == "final" for part in parts)
            and not any(_NOT_CONSTANT.fullmatch(part.type) for part in parts)
            and not any(text_of(p) in others - own for p in parts if p.type == "identifier")
        ):
            others -= own
            yield field


def _declared(field: Node) -> set[str]:
    return {field_text(each, "name") for each in field.children_by_field_name("declarator")}
