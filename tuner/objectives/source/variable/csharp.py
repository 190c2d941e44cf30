"""C#. A slot is a read-only field of an added class.

A `const` field that depends on one becomes a property, which no initializer can read too early.
"""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, text_of
from tuner.objectives.source.literals import suffix_of, value_of
from tuner.objectives.source.variable.slots import (
    Declaration,
    Files,
    Slot,
    by_file,
    change,
    child_with_text,
    dependents,
    enclosing,
    field_text,
    insert,
    nodes_of,
)

WHOLE_TYPES = ("int", "uint", "ulong")  # A literal converts to each, and a variable does not.
_BY_SUFFIX = {"f": "float", "m": "decimal", "u": "uint", "l": "long", "ul": "ulong", "lu": "ulong"}
_CLASS = """
static class {name} {{
    static double Read(string name, double own) {{
        string text = global::System.Environment.GetEnvironmentVariable(name);
        var culture = global::System.Globalization.CultureInfo.InvariantCulture;
        return string.IsNullOrEmpty(text) ? own : double.Parse(text, culture);
    }}
    {fields}
}}
"""


def edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    result = []
    for file, own in by_file(slots).items():
        name = f"AnnealTuned{own[0].number}"
        text = _CLASS.format(name=name, fields="\n    ".join(map(_field, own)))
        result.append(insert(file, len(files[file].data), text))
        result += [slot.replaced(f"{name}.{slot.name}") for slot in own]
    found = dependents(_declarations(files), slots)
    varying = {(each.file, each.node.start_byte) for each in found}
    statements = {(d.file, s) for d in found if d.node.parent and (s := d.node.parent.parent)}
    for file, statement in statements:
        result += _without_const(file, statement, varying)
    return result


def _field(slot: Slot) -> str:
    value, suffix = value_of(slot.sample) or 0, suffix_of(slot.sample).lower()
    read = f'Read("{slot.variable}", {slot.own})'
    if slot.literal.kind is Kind.BOOL:
        return f"public static readonly bool {slot.name} = {read} != 0;"
    kind = "double" if isinstance(value_of(slot.sample), float) else WHOLE_TYPES[slot.spelling]
    if kind == "int" and abs(value) >= 1 << 31:
        kind = "long"
    kind = _BY_SUFFIX.get(suffix, kind)
    return f"public static readonly {kind} {slot.name} = ({kind}){read};"


def _declarations(files: Files) -> Iterator[Declaration]:
    for file, node in nodes_of(files, "variable_declarator"):
        statement = node.parent.parent if node.parent else None
        if statement is not None and child_with_text(statement, "const"):
            yield Declaration(file, node, [field_text(node, "name")], enclosing(node, "block"))


def _without_const(file: str, statement: Node, varying: set[tuple[str, int]]) -> Iterator[Edit]:
    """Each name gets a declaration of its own, because the others may have to stay constant."""
    *modifiers, declaration, semicolon = (c for c in statement.children if c.type != "comment")
    access = [text_of(m) for m in modifiers if m.type == "modifier" and text_of(m) != "const"]
    kind = field_text(declaration, "type")
    separators = [*(child for child in declaration.children if child.type == ","), semicolon]
    declarators = [child for child in declaration.children if child.type == "variable_declarator"]
    yield from (change(file, node, "") for node in (*modifiers, declaration.children[0]))
    for declarator, separator in zip(declarators, separators, strict=False):
        words, end = [*access, "const"], ";"
        if (file, declarator.start_byte) in varying:
            words.pop()
            equals = child_with_text(declarator, "=")
            if equals and statement.type == "field_declaration":
                words, end = [*access, "static"], "; } }"
                yield change(file, equals, "{ get { return ")
        yield insert(file, declarator.start_byte, " ".join([*words, kind, ""]))
        yield change(file, separator, end)
