"""C and C++. A slot is a static variable, which is set before any of the program's own code runs.

The added code includes no header, because the program may define macros for its headers.
"""

import codecs
import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, descendants, text_of
from tuner.objectives.source.literals import suffix_of
from tuner.objectives.source.variable.slots import (
    Declaration,
    Files,
    NotVariableError,
    Slot,
    by_file,
    change,
    child_with_text,
    dependents,
    enclosing,
    field_text,
    insert,
    nodes_of,
    on_one_line,
    with_edits,
    words_in,
)

DURATION_SUFFIXES = ("ns", "us", "ms", "s", "min", "h")
_MACROS = ("preproc_def", "preproc_function_def")
_EVALUATED = ("constexpr", "consteval", "constinit")
_TEMPLATE = "template_declaration"
_NAMES = ("identifier", "field_identifier", "operator_name")
# A variable in a constant's place gives these, and -Werror would make them errors.
_WARNINGS = (
    *("pragmas", "unknown-warning-option", "pedantic", "conversion", "sign-conversion", "vla"),
    *("float-conversion", "sign-compare", "narrowing", "float-equal", "double-promotion"),
    *("unused-variable", "unused-function", "maybe-uninitialized", "c++17-extensions"),
    *(
        "old-style-declaration",
        "discarded-qualifiers",
        "ignored-qualifiers",
        "missing-field-initializers",
    ),
)
_PRELUDE = """\
#ifndef {guard}
#define {guard}
{warnings}
#pragma push_macro("double")
#undef double
#ifndef ANNEAL_TUNED_READ
#define ANNEAL_TUNED_READ
#define ANNEAL_TUNED_TEXT(text) #text
#define ANNEAL_TUNED_SYMBOL(prefix, name) __asm__(ANNEAL_TUNED_TEXT(prefix) name)
char *anneal_tuned_getenv(const char *) ANNEAL_TUNED_SYMBOL(__USER_LABEL_PREFIX__, "getenv");
double anneal_tuned_atof(const char *) ANNEAL_TUNED_SYMBOL(__USER_LABEL_PREFIX__, "atof");
static double anneal_tuned_read(const char *name, double own) {{
    const char *text = anneal_tuned_getenv(name);
    return text ? anneal_tuned_atof(text) : own;
}}
#endif
{variables}
__attribute__((constructor(101))) static void {guard}_set(void) {{ {settings} }}
#pragma pop_macro("double")
#endif
#line 1
"""


def cpp_edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    """What depends on a slot is no longer `constexpr`."""
    edits = [*_preludes(files, slots), *map(_use, slots)]
    for found in dependents(_cpp_declarations(files), slots):
        if _may_be_read_too_early(files, found):
            raise NotVariableError
        edits += _without_constexpr(found.file, found.node)
    return edits


def c_edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    """C allows only constants in a static initializer, so the variable is set again before use."""
    edits, uses = list(_preludes(files, slots)), list(map(_use, slots))
    found = dependents(_c_declarations(files), slots)
    for order, (file, node, _, scope) in enumerate(found, 102):
        if node.type in _MACROS or (scope and not child_with_text(node, "static")):
            continue
        varying = {name for each in found if each.reaches(file, node) for name in _numbers(each)}
        edits += _with_constant_initializer(file, node, varying)
        name, statements = f"anneal_tuned_set_{order}", _assignments(file, node, uses)
        if scope:
            text = f" static int {name}; if (!{name}) {{ {name} = 1; {statements} }}"
        else:
            head = f"__attribute__((constructor({order}))) static void {name}(void)"
            text = f" {head} {{ {statements} }}"
        edits.append(insert(file, node.end_byte, text))
        slots = [slot for slot in slots if not slot.is_in(file, node)]
    return [*edits, *map(_use, slots)]


def _preludes(files: Files, slots: Sequence[Slot]) -> Iterator[Edit]:
    for name, own in by_file(slots).items():
        text = _PRELUDE.format(
            guard=f"ANNEAL_TUNED_FROM_{own[0].number}",
            warnings="\n".join(f'#pragma GCC diagnostic ignored "-W{w}"' for w in _WARNINGS),
            variables=" ".join(f"static {_type(slot)} {slot.name};" for slot in own),
            settings=" ".join(
                f'{slot.name} = anneal_tuned_read("{slot.variable}", {slot.own});' for slot in own
            ),
        )
        has_mark = files[name].data.startswith(codecs.BOM_UTF8)
        yield insert(name, len(codecs.BOM_UTF8) if has_mark else 0, text)


def _type(slot: Slot) -> str:
    if slot.literal.kind is Kind.BOOL:
        return "__typeof__(0)"
    suffix = suffix_of(slot.sample)
    number = slot.sample.removesuffix(suffix) if suffix in DURATION_SUFFIXES else slot.sample
    return f"__typeof__({number})"


def _use(slot: Slot) -> Edit:
    if slot.literal.kind is Kind.BOOL:
        return slot.replaced(f"({slot.name} != 0)")
    if (suffix := suffix_of(slot.literal.text)) in DURATION_SUFFIXES:
        return slot.replaced(f"(1{suffix} * {slot.name})")
    return slot.replaced(f"(+{slot.name})")


def _declared(node: Node) -> list[str]:
    names = []
    for declarator in node.children_by_field_name("declarator"):
        names += [text_of(n) for n in descendants(declarator) if n.type in _NAMES][:1]
    return names


def _cpp_declarations(files: Files) -> Iterator[Declaration]:
    kinds = ("declaration", "field_declaration", "function_definition", *_MACROS)
    for file, node in nodes_of(files, *kinds):
        scope = enclosing(node, "compound_statement")
        if node.type in _MACROS:
            yield Declaration(file, node, [field_text(node, "name")])
        elif child_with_text(node, *_EVALUATED) or (
            node.type != "function_definition" and child_with_text(node, "const")
        ):
            yield Declaration(file, node, _declared(node), scope)
        elif node.child_by_field_name("default_value"):  # Its class has no constant objects now.
            owner = enclosing(node, "struct_specifier", "class_specifier")
            yield Declaration(file, node, [field_text(owner, "name")] if owner else [], scope)


def _may_be_read_too_early(files: Files, found: Declaration) -> bool:
    """A template's static variables are set in no fixed order, even after other globals."""
    node = found.node
    if found.scope or node.type == "function_definition" or not enclosing(node, _TEMPLATE):
        return False
    owner = enclosing(node, "struct_specifier", "class_specifier")
    if owner and not child_with_text(node, "static"):
        return False
    names = [field_text(owner, "name")] if owner else found.names
    return any(
        other != node and words_in(other).intersection(names)
        for _, other in nodes_of(files, "declaration")
        if not enclosing(other, "compound_statement", _TEMPLATE)
    )


def _without_constexpr(file: str, node: Node) -> Iterator[Edit]:
    keyword = child_with_text(node, *_EVALUATED)
    static, inline = child_with_text(node, "static"), child_with_text(node, "inline")
    is_member = node.parent is not None and node.parent.type == "field_declaration_list"
    declarator = node.child_by_field_name("declarator")
    is_function = declarator is not None and declarator.type == "function_declarator"
    if node.type == "function_definition" or is_function:
        if keyword:
            yield change(file, keyword, "" if inline else "inline")
        return
    if is_member and static and not inline and re.search("[={]", text_of(node)):
        yield change(file, static, "static inline")
    if keyword and text_of(keyword) == "constinit":
        yield change(file, keyword, "")
    elif keyword:
        # A lambda may use a local constant without a capture, but no other local variable.
        is_local = not static and enclosing(node, "compound_statement")
        words = ["static"] if is_local else []
        if not child_with_text(node, "const"):
            words.append("const")
        yield change(file, keyword, " ".join(words))


def _c_declarations(files: Files) -> Iterator[Declaration]:
    for file, node in nodes_of(files, "declaration", *_MACROS):
        scope = enclosing(node, "compound_statement")
        if node.type in _MACROS:
            yield Declaration(file, node, [field_text(node, "name")])
        elif any(child.type == "init_declarator" for child in node.children):
            yield Declaration(file, node, _declared(node), scope)


def _numbers(declaration: Declaration) -> list[str]:
    """Return the names that may stand for a number in an initializer, and not for an address."""
    if declaration.node.type in _MACROS:
        return declaration.names
    declarators = declaration.node.children_by_field_name("declarator")
    return [field_text(declarator, "declarator") for declarator in declarators]


def _with_constant_initializer(file: str, node: Node, varying: set[str]) -> Iterator[Edit]:
    """The initializer keeps its shape, which may give an array its size."""
    yield from (change(file, child, "") for child in node.children if text_of(child) == "const")
    for declarator in node.children_by_field_name("declarator"):
        value = declarator.child_by_field_name("value")
        for part in descendants(value) if value else ():
            is_number = not enclosing(part, "sizeof_expression", "pointer_expression")
            if part.type == "identifier" and text_of(part) in varying and is_number:
                yield change(file, part, "1")


def _assignments(file: str, node: Node, uses: list[Edit]) -> str:
    statements = []
    for declarator in node.children_by_field_name("declarator"):
        if value := declarator.child_by_field_name("value"):
            name, text = _declared(declarator)[0], on_one_line(value, with_edits(file, uses))
            statements.append(
                f"{{ __typeof__({name}) anneal_tuned = {text}; "
                f"__builtin_memcpy(&{name}, &anneal_tuned, sizeof {name}); }}"
            )
    return " ".join(statements)
