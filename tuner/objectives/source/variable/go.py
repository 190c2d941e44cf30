"""Go. A slot is a variable of the package, and a `const` that depends on one becomes a `var`.

A constant has no type until it is used, and a variable has one. So conversions are added.
"""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, text_of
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
    words_in,
)

WHOLE_TYPES = ("int", "int64", "uint64", "uint32", "int32", "uint")
_IMPORTS = '; import annealOS "os"; import annealText "strconv"'
_READ = """
func {read}(name string, own float64) float64 {{
\tif value, err := annealText.ParseFloat(annealOS.Getenv(name), 64); err == nil {{
\t\treturn value
\t}}
\treturn own
}}
"""
_COMPARISONS = ("<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/")
_DEEPEST = 10  # constants that are defined by one another


def edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    result = [slot.replaced(slot.name) for slot in slots]
    for file, own in by_file(slots).items():
        read = f"annealRead{own[0].number}"
        package = next(c for c in files[file].root.children if c.type == "package_clause")
        text = _READ.format(read=read) + "".join(_variable(slot, read) for slot in own)
        result += [insert(file, package.end_byte, _IMPORTS)]
        result += [insert(file, len(files[file].data), text)]
    constants = list(_declarations(files))
    varying = dependents(constants, slots)
    for each in varying:
        result += _as_variable(each)
    return [*_Conversions(constants, varying, slots).edits(files), *result]


def _variable(slot: Slot, read: str) -> str:
    value = f'{read}("{slot.variable}", {slot.own})'
    if slot.literal.kind is Kind.BOOL:
        return f"var {slot.name} = {value} != 0\n"
    kind = WHOLE_TYPES[slot.spelling]
    if slot.literal.kind is Kind.REAL:
        kind = "float32" if slot.spelling else "float64"
    return f"var {slot.name} = {kind}({value})\n"


def _declarations(files: Files) -> Iterator[Declaration]:
    for file, node in nodes_of(files, "const_spec"):
        names = [text_of(name) for name in node.children_by_field_name("name") if name.is_named]
        yield Declaration(file, node, names, enclosing(node, "block"))


def _as_variable(constant: Declaration) -> Iterator[Edit]:
    file, node, names, _ = constant
    group = node.parent
    if group is None or "iota" in words_in(group):
        return  # A split would change its numbers. The build fails, so it stays a constant.
    used = "".join(f"; var _ = {name}" for name in names)
    if child_with_text(group, "("):
        yield insert(file, node.start_byte, "); var ")
        yield insert(file, node.end_byte, f"{used}; const (")
        after = node.next_sibling
        if after is not None and after.type == ";":
            yield change(file, after, "")
    else:
        yield change(file, group.children[0], "var")
        yield insert(file, node.end_byte, used)


class _Conversions:
    """Finds the expressions that were constants with no type, and now have one."""

    def __init__(
        self, constants: list[Declaration], varying: list[Declaration], slots: Sequence[Slot]
    ) -> None:
        self._constants, self._varying, self._slots = constants, varying, slots

    def edits(self, files: Files) -> Iterator[Edit]:
        for file, node in nodes_of(files, "binary_expression"):
            sides, operator = (node.children[0], node.children[-1]), field_text(node, "operator")
            varying = [side for side in sides if self._varies(file, side)]
            if not varying:
                continue
            converted: Sequence[Node] = ()
            if operator in _COMPARISONS:
                converted = sides
            elif operator in _ARITHMETIC and float in (self._type(file, side) for side in sides):
                converted = [side for side in varying if self._type(file, side) is int]
            for side in converted:
                yield insert(file, side.start_byte, "float64(")
                yield insert(file, side.end_byte, ")")

    def _varies(self, file: str, node: Node) -> bool:
        if self._type(file, node) is None:
            return False
        words = words_in(node)
        return any(slot.is_in(file, node) for slot in self._slots) or any(
            words.intersection(each.names) and each.reaches(file, node) for each in self._varying
        )

    def _type(self, file: str, node: Node, depth: int = 0) -> type | None:
        """Return int or float for a constant with no type, and float for a float64 that shows."""
        if node.type in ("int_literal", "float_literal"):
            if slot := next((slot for slot in self._slots if slot.is_in(file, node)), None):
                return float if slot.literal.kind is Kind.REAL else int
            return int if node.type == "int_literal" else float
        if node.type == "call_expression":
            return float if field_text(node, "function") == "float64" else None
        if node.type in ("binary_expression", "unary_expression", "parenthesized_expression"):
            types = {self._type(file, part, depth) for part in node.named_children}
            return next((kind for kind in (None, float, int) if kind in types), None)
        name = text_of(node)
        for each in reversed(self._constants if depth < _DEEPEST else []):
            if name in each.names and each.reaches(file, node):
                values = each.node.child_by_field_name("value")
                if values is None or each.node.child_by_field_name("type"):
                    return float if field_text(each.node, "type") == "float64" else None
                value = values.named_children[each.names.index(name)]
                return self._type(each.file, value, depth + 1)
        return None
