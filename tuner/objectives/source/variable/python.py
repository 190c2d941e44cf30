"""Python. A slot is a global, which is set before the module's first statement.

numba stores the values of globals in its cache. So in a cached function a slot is a call, and a
global that depends on one is replaced with its own expression.
"""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, SourceFile, descendants, text_of
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.variable.slots import (
    Declaration,
    Files,
    NotVariableError,
    Slot,
    by_file,
    change,
    dependents,
    enclosing,
    field_text,
    insert,
    nodes_of,
    on_one_line,
    words_in,
)

_PLAIN = ("integer", "float", "true", "false", "identifier", "comment")
_OPERATIONS = ("binary_operator", "unary_operator", "parenthesized_expression")
# It defines `_anneal_tuned(number, own)` for jitted code, which reads each variable once.
_JITTED_READ = """\
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

@intrinsic(prefer_literal=True)
def read(typing, number, own):
    if not isinstance(number, types.IntegerLiteral):
        return None
    def generate(context, builder, signature, arguments):
        name, module = "ANNEAL_TUNED_%d" % number.literal_value, builder.module
        real, text = ir.DoubleType(), ir.IntType(8).as_pointer()
        kept = ir.GlobalVariable(module, real, module.get_unique_name(name))
        kept.linkage, kept.initializer = "internal", real(float("nan"))
        first = builder.load(kept)
        with builder.if_then(builder.fcmp_unordered("uno", first, first), likely=False):
            builder.store(arguments[1], kept)
            getenv = get_or_insert_function(module, ir.FunctionType(text, [text]), "getenv")
            atof = get_or_insert_function(module, ir.FunctionType(real, [text]), "atof")
            found = builder.call(getenv, [context.insert_const_string(module, name)])
            with builder.if_then(builder.icmp_unsigned("!=", found, text(None))):
                builder.store(builder.call(atof, [found]), kept)
        return builder.load(kept)
    return types.float64(number, types.float64), generate
"""


def edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    for slot in slots:
        node = files[slot.literal.file].root.descendant_for_byte_range(
            slot.literal.start, slot.literal.end
        )
        if node is not None and enclosing(node, "case_pattern"):
            raise NotVariableError  # There a name matches everything.
    if any("pycc" in words_in(node) for _, node in nodes_of(files, "dotted_name")):
        raise NotVariableError  # It is compiled ahead of time.
    uses = {slot: slot.replaced(f"_{slot.name}") for slot in slots}
    settings = {file: list(map(_setting, own)) for file, own in by_file(slots).items()}
    caches = list(_cache_options(files))
    try:
        result = _in_jitted_code(files, slots, uses) if caches else []
    except NotVariableError:
        result = [change(file, option, "False") for file, option in caches]
    else:
        for file in sorted({edit.file for edit in result}):
            settings.setdefault(file, []).append(
                f"_anneal_tuned = {{}}; exec({_JITTED_READ!r}, _anneal_tuned); "
                "_anneal_tuned = _anneal_tuned['read']"
            )
    edited = {(edit.file, edit.start) for edit in result}
    result += [use for use in uses.values() if (use.file, use.start) not in edited]
    return [*(_prelude(files[file], lines) for file, lines in settings.items()), *result]


def _type(slot: Slot) -> str:
    return "bool" if slot.literal.kind is Kind.BOOL else type(value_of(slot.sample)).__name__


def _setting(slot: Slot) -> str:
    text = f"__import__('os').environ.get('{slot.variable}', {slot.own})"
    return f"_{slot.name} = {_type(slot)}(float({text}))"


def _prelude(file: SourceFile, statements: list[str]) -> Edit:
    """It shares a line with the first statement if it can, so that line numbers stay."""
    first = next(node for node in file.root.named_children if not _must_come_first(node))
    is_compound = any(part.type == "block" for part in descendants(first))
    end = "\n" if is_compound else "; "
    return insert(file.name, first.start_byte, "; ".join(statements) + end)


def _must_come_first(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and node.children[0].type == "string"
    return is_docstring or node.type in ("comment", "future_import_statement")


def _cache_options(files: Files) -> Iterator[tuple[str, Node]]:
    for file, node in nodes_of(files, "keyword_argument"):
        value = node.child_by_field_name("value")
        if value and field_text(node, "name") == "cache" and value.type != "false":
            yield file, value


def _in_jitted_code(files: Files, slots: Sequence[Slot], uses: dict[Slot, Edit]) -> list[Edit]:
    """Raises NotVariableError if a cached function may hold a value in some other way."""
    assignments = [
        Declaration(file, node, sorted(words_in(node.children[0])))
        for file, node in nodes_of(files, "assignment", "augmented_assignment")
        if not enclosing(node, "function_definition")
    ]
    varying = dependents(assignments, slots)
    if any(not enclosing(option, "decorator") for _, option in _cache_options(files)):
        raise NotVariableError

    def jitted(file: str, node: Node) -> str | None:
        for slot, use in uses.items():
            if (use.file, use.start, use.end) == (file, node.start_byte, node.end_byte):
                read = f"{_type(slot)}(_anneal_tuned({slot.number}, {float(slot.own)!r}))"
                return slot.replaced(read).text
        name = text_of(node) if node.type == "identifier" else ""
        found = [each for each in varying if name in each.names]
        if not found:
            return None
        value = found[0].node.child_by_field_name("right")
        if len(found) > 1 or found[0].file != file or found[0].names != [name] or value is None:
            raise NotVariableError
        parts = [part for part in descendants(value) if part.is_named]
        if name in words_in(value) or any(p.type not in _PLAIN + _OPERATIONS for p in parts):
            raise NotVariableError
        return f"({on_one_line(value, lambda part: jitted(file, part))})"

    result = []
    for file, function in nodes_of(files, "decorated_definition"):
        if not any("jit" in text_of(c) or "cache=" in text_of(c) for c in function.children[:-1]):
            continue
        stack, local = [function.children[-1]], set(_local_names(function))
        while stack:
            node = stack.pop()
            if node.type == "parameters" and any(slot.is_in(file, node) for slot in slots):
                raise NotVariableError
            if text_of(node) not in local and (text := jitted(file, node)):
                result.append(change(file, node, text))
            elif node.type == "keyword_argument":
                stack.append(node.children[-1])
            else:
                stack += node.children
    return result


def _local_names(function: Node) -> Iterator[str]:
    for node in descendants(function):
        if node.type == "parameters":
            yield from (
                on_one_line(part).split()[0]
                for part in node.named_children
                if part.type != "comment"
            )
        elif node.type in ("assignment", "for_statement"):
            left = node.child_by_field_name("left")
            if left is not None and left.type in ("identifier", "pattern_list"):
                yield from words_in(left)
