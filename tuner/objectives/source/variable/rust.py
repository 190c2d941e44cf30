"""Rust. A slot is a block that needs nothing outside itself, so it works in any module or macro.

A `const` or `static` that depends on a slot becomes a function of the same name.
"""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tuner.core.sources import Kind
from tuner.objectives.source.files import Edit, text_of
from tuner.objectives.source.literals import suffix_of, value_of
from tuner.objectives.source.variable.slots import (
    Declaration,
    Files,
    Slot,
    change,
    child_with_text,
    dependents,
    enclosing,
    field_text,
    insert,
    nodes_of,
    words_in,
)

_ITEMS = ("const_item", "static_item")
_WHOLE = [sign + bits for sign in "iu" for bits in ("8", "16", "32", "64", "128", "size")]
_FUNCTION = "#[allow(warnings)] #[inline(always)] "
# The literal is an argument, so its type is inferred as before. All ones is no number's pattern.
_SLOT = (
    " ::std::convert::identity({{ "
    "trait Tuned {{ fn tuned(self, x: f64) -> Self; }} {implementations} "
    "#[cold] fn read() -> u64 {{ "
    '::std::env::var("{variable}").ok().and_then(|t| t.parse::<f64>().ok())'
    ".unwrap_or({own}).to_bits() }} "
    "#[inline(always)] fn tuned<T: Tuned>(own: T) -> T {{ "
    "static BITS: {atomic}::AtomicU64 = {atomic}::AtomicU64::new(!0); "
    "if BITS.load({relaxed}) == !0 {{ BITS.store(read(), {relaxed}); }} "
    "own.tuned(f64::from_bits(BITS.load({relaxed}))) }} "
    "tuned({literal}) }})"
)
_ONCE_BEFORE = (
    " { static ONCE: ::std::sync::Once = ::std::sync::Once::new(); "
    "static mut ANNEAL_TUNED: *mut u8 = 0 as *mut u8; "
    "ONCE.call_once(|| { let anneal_tuned: TYPE = "
)
_ONCE_AFTER = (
    "; unsafe { ANNEAL_TUNED = Box::into_raw(Box::new(anneal_tuned)) as *mut u8; } }); "
    "unsafe { &mut *(ANNEAL_TUNED as *mut TYPE) } }"
)


def edits(files: Files, slots: Sequence[Slot]) -> list[Edit]:
    found = dependents(_declarations(files), slots)
    items = [each for each in found if each.node.type in _ITEMS]
    result = [_slot(files, slot) for slot in slots]
    for file, node, _, _ in found:
        if node.type in _ITEMS:
            result += _as_function(file, node, _is_kept(items, field_text(node, "name")))
        elif keyword := _const_keyword(node):
            result.append(change(file, keyword, ""))
    return [*result, *_guards(files, slots, items), *_calls(files, items), *_without_denials(files)]


def _slot(files: Files, slot: Slot) -> Edit:
    literal, text = slot.literal, slot.sample
    if literal.kind is Kind.BOOL:
        bodies = {"bool": "x != 0.0"}
    elif slot.is_seed:
        bodies = {kind: f"self ^ (x as u64 as {kind})" for kind in _WHOLE}
    else:
        kinds = ("f32", "f64") if isinstance(value_of(text), float) else _WHOLE
        bodies = dict.fromkeys(kinds, "x as _")
    is_cast = re.match(rb"\s*as\b", files[literal.file].data[literal.end :])
    if is_cast and type(value_of(text)) is int and not suffix_of(text):
        text += "i128"  # A cast gives a literal its type, but not a function's result.
    code = _SLOT.format(
        implementations=" ".join(
            f"impl Tuned for {kind} {{ fn tuned(self, x: f64) -> Self {{ {body} }} }}"
            for kind, body in bodies.items()
        ),
        variable=slot.variable,
        own=repr(float(slot.own)),
        atomic="::std::sync::atomic",
        relaxed="::std::sync::atomic::Ordering::Relaxed",
        literal=text,
    )
    return Edit(literal.file, literal.start, literal.end, code)


def _declarations(files: Files) -> Iterator[Declaration]:
    """A declaration mentions its own name, so all that share a name change together."""
    for file, node in nodes_of(files, *_ITEMS, "function_item"):
        if node.type in _ITEMS or _const_keyword(node):
            yield Declaration(file, node, [field_text(node, "name")], enclosing(node, "block"))


def _const_keyword(function: Node) -> Node | None:
    modifiers = (child for child in function.children if child.type == "function_modifiers")
    return next((child_with_text(each, "const") for each in modifiers), None)


def _is_kept(items: Sequence[Declaration], name: str) -> bool:
    """Whether its value is computed once and stays in one place. Its function lends it out."""
    return any(
        item.node.type == "static_item" or field_text(item.node, "type").startswith(("[", "&"))
        for item in items
        if name in item.names
    )


def _as_function(file: str, node: Node, kept: bool) -> Iterator[Edit]:
    parts = {child.type: child for child in node.children}
    kind, value = node.child_by_field_name("type"), node.child_by_field_name("value")
    if kind is None or ";" not in parts:
        return
    if value:
        yield insert(file, node.start_byte, _FUNCTION)
    yield change(file, parts.get("const") or parts["static"], "fn")
    if "mutable_specifier" in parts:
        yield change(file, parts["mutable_specifier"], "")
    yield change(file, parts[":"], "() -> &'static mut " if kept else "() -> ")
    if value is None:
        return
    before, after = " { ", " }"
    if kept:
        name = re.sub(r"&(?!')", "&'static ", " ".join(text_of(kind).split()))
        before, after = (text.replace("TYPE", name) for text in (_ONCE_BEFORE, _ONCE_AFTER))
        yield change(file, kind, name)
        if value.type == "reference_expression":
            yield change(file, value.children[0], "Box::leak(Box::new(")
            after = f")){after}"
    yield change(file, parts["="], before)
    yield change(file, parts[";"], after)


def _guards(files: Files, slots: Sequence[Slot], items: Sequence[Declaration]) -> Iterator[Edit]:
    """A range in a `match` becomes a guard. An empty one fails, as it would with literals."""
    names = {name for item in items for name in item.names}
    for file, node in nodes_of(files, "match_pattern"):
        if [child.type for child in node.children] != ["range_pattern"]:
            continue
        if any(slot.is_in(file, node) for slot in slots) or words_in(node) & names:
            check = "assert!(!range.is_empty()); " if node.children[0].child_count == 3 else ""
            yield insert(file, node.start_byte, "anneal_tuned if { let range = ")
            yield insert(file, node.end_byte, f"; {check}range.contains(&anneal_tuned) }}")


def _calls(files: Files, items: Sequence[Declaration]) -> Iterator[Edit]:
    def is_function(file: str, node: Node, name: str) -> bool:
        return any(name in item.names and item.reaches(file, node) for item in items)

    for file, node in nodes_of(files, "identifier", "token_tree"):
        if node.type == "token_tree":
            names = [name for name in _captured(node) if is_function(file, node, name)]
            if names:
                stars = {name: "*" if _is_kept(items, name) else "" for name in names}
                text = ", ".join(f"{name} = {stars[name]}{name}()" for name in names)
                comma = "" if node.children[-2].type == "," else ", "
                yield insert(file, node.end_byte - 1, comma + text)
        elif is_function(file, node, name := text_of(node)) and _is_use(node):
            kept = _is_kept(items, name)
            if kept:
                yield insert(file, _start_of_path(node), "(*")
            yield change(file, node, f"{name}())" if kept else f"{name}()")


def _is_use(name: Node) -> bool:
    parent, before, after = name.parent, name.prev_sibling, name.next_sibling
    if parent is None or enclosing(name, "use_declaration"):
        return False
    if parent.type in _ITEMS:
        return parent.child_by_field_name("name") != name
    if parent.type == "token_tree":  # It may be a field, or the name of a format's argument.
        is_field = before is not None and before.type == "."
        return not (is_field or (after is not None and after.type == ":") or _is_argument(name))
    return True


def _is_argument(name: Node) -> bool:
    before, after = name.prev_sibling, name.next_sibling
    return bool(before and after and before.type == "," and after.type == "=")


def _start_of_path(name: Node) -> int:
    if name.parent is not None and name.parent.type == "scoped_identifier":
        return name.parent.start_byte
    while (colons := name.prev_sibling) and colons.type == "::" and colons.prev_sibling:
        name = colons.prev_sibling
    return name.start_byte


def _captured(tokens: Node) -> list[str]:
    """Return the names that a macro's format takes from its scope, as in "{T0:.2}"."""
    texts = (text_of(child) for child in tokens.children if child.type.endswith("string_literal"))
    names = re.findall(r"\{(\w+)[:}]", " ".join(texts).replace("{{", ""))
    given = {text_of(child) for child in tokens.children if _is_argument(child)}
    return sorted(set(names) - given)


def _without_denials(files: Files) -> Iterator[Edit]:
    for file, node in nodes_of(files, "attribute"):
        if keyword := child_with_text(node, "deny", "forbid"):
            yield change(file, keyword, "allow")
