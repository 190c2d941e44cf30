"""What one mention of a name does to its variable, in any of our languages."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from tuner.objectives.source.files import Language, descendants, text_of

FUNCTION = re.compile(
    r"function_(definition|item|declaration)|(method|constructor)_declaration"
    r"|local_function_statement"
)
_LISTS = ("pattern_list", "tuple_pattern", "list_pattern", "expression_list", "mut_pattern")
_DECLARES = re.compile(
    r"(init|variable)_declarator|(let_|short_var_|field_)?declaration|var_spec|.*parameter(_.*|s)?"
)
_SCOPE = re.compile(
    r"compound_statement|block|class_body|(field_)?declaration_list|translation_unit|source_file"
    r"|(for|if|while|switch)_statement|for_range_loop|.*(lambda|closure)_expression|func_literal"
)
_MEMBERS = re.compile(
    r"field_(expression|access)|member_access_expression|selector_expression|attribute"
    r"|keyword_argument|method_invocation|qualified_identifier|scoped_identifier"
)
_NUMBER_TYPE = re.compile(
    r"\b(u?int\d*(_t)?|u?ll|u?long|short|unsigned|size_t|double|float\d*|[iuf](\d+|size)"
    r"|len|size|Atoi|(next|read|parse|To)_?(Int\d*|int|Long|Double))\b"
)
_COLLECTION = re.compile(
    r"^[\[({]|\b(list|tuple|set|map|sorted|range|array|[vV]ec|vector|collect|new|make|str)\b"
)
_NO_NUMBER = re.compile(r"[\[*]|\b(list|tuple|set|str|[sS]tring|[vV]ec|vector|array|List|pair)\b")


class Act(Enum):
    DECLARE = auto()  # with no value, or with a constant
    READ = auto()  # It gets a value that may come from the input.
    RECEIVE = auto()  # as a function's parameter
    CHANGE = auto()  # in any other way


class Mention(NamedTuple):
    """A place that declares a variable or writes to it.

    Attributes
    ----------
    scope
        For a declaration, the node in which the variable is visible.
    hoisted
        Whether it is also visible above its declaration.
    numeric
        Whether it is declared as one number.
    """

    node: Node
    act: Act
    scope: Node | None = None
    hoisted: bool = False
    numeric: bool = False


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes around a node, from the nearest."""
    while node.parent:
        node = node.parent
        yield node


def enclosing(node: Node, or_self: bool = False) -> Node | None:
    """Return the function that a node is in."""
    nodes = (node, *ancestors(node)) if or_self else ancestors(node)
    return next((above for above in nodes if FUNCTION.fullmatch(above.type)), None)


def mention_of(name: Node, language: Language) -> Mention | None:
    """Return what an identifier does to its variable, or None if it only uses it."""
    child = name
    while child.parent and child.parent.type in _LISTS:
        child = child.parent
    parent = child.parent
    if parent is None or _MEMBERS.fullmatch(parent.type):
        return None
    kind, field = parent.type, parent.field_name_for_child(parent.children.index(child))
    signs = [text_of(each) for each in parent.children if not each.is_named]
    if _DECLARES.fullmatch(kind) and field not in ("value", "right", "default_value", "type"):
        if child.prev_sibling and child.prev_sibling.type == "=":
            return None
        return _declared(name, parent, language)
    if "assignment" in kind and field == "left":
        return _assigned(name, parent, language)
    if kind == "token_tree":
        return _in_macro(name)
    if signs == [">>"] and field == "right":
        return Mention(name, Act.READ) if _is_stream(parent) else None
    if (signs == ["&"] and field in ("argument", "operand")) or {"out", "ref"} & set(signs):
        call = parent.parent and parent.parent.parent
        scans = call and re.match(r"[\w:.]*scan", text_of(call), re.IGNORECASE)
        return Mention(name, Act.READ if scans else Act.CHANGE)
    binds = field in ("declarator", "pattern", "name", "alias") or "pattern" in kind
    loops = field == "left" and kind.startswith(("for", "range"))
    lent = kind == "reference_expression" and "mut" in map(text_of, parent.children)
    if binds or loops or lent or kind.endswith("_declarator") or {"++", "--"} & set(signs):
        return Mention(name, Act.CHANGE)
    return None


def _declared(name: Node, declarator: Node, language: Language) -> Mention:
    whole = declarator.parent if declarator.type.endswith("_declarator") else declarator
    declared = whole and whole.child_by_field_name("type")
    written = text_of(declared) if declared else ""
    if "parameter" in declarator.type:
        scope = next((a for a in ancestors(name) if a.child_by_field_name("body")), None)
        is_prototype = scope is None or name.start_byte > _body_start(scope)
        numeric = _is_number(written) or (not written and language is Language.PYTHON)
        return Mention(name, Act.RECEIVE, declarator if is_prototype else scope, False, numeric)
    value = declarator.children[-1] if declarator.type == "variable_declarator" else None
    value = (
        declarator.child_by_field_name("value") or declarator.child_by_field_name("right") or value
    )
    numeric = _gives_number(name, value) if written in ("", "auto", "var") else _is_number(written)
    scope = next((a for a in ancestors(name) if _SCOPE.fullmatch(a.type)), None)
    member = next((a for a in ancestors(name) if a.type == "field_declaration"), None)
    if member and not re.search(r"\bstatic\b", text_of(member)):
        numeric = False  # Each object has its own.
    hoisted = bool(member) or (language is Language.GO and enclosing(name) is None)
    return Mention(name, Act.READ if _is_read(value) else Act.DECLARE, scope, hoisted, numeric)


def _assigned(name: Node, assignment: Node, language: Language) -> Mention:
    value = assignment.child_by_field_name("right")
    plain = any(child.type == "=" for child in assignment.children)
    act = Act.READ if plain and _is_read(value) else Act.CHANGE
    if language is not Language.PYTHON:
        return Mention(name, act)
    *_, module = ancestors(name)
    function = enclosing(name)
    shared = (n for n in descendants(function or name) if n.type == "global_statement")
    is_global = any(text_of(name) in map(text_of, each.children) for each in shared)
    if plain and act is Act.CHANGE and assignment.parent and assignment.parent.parent == module:
        first = not re.search(
            rf"\b{text_of(name)}\b".encode(), (module.text or b"")[: name.start_byte]
        )
        if first:  # as in `N = 0`, before a function reads it
            return Mention(name, Act.DECLARE, module, True, True)
    in_class = next((a for a in ancestors(name) if a.type.endswith("_definition")), None)
    scope = module if is_global else in_class or module
    numeric = _gives_number(name, value) and scope.type != "class_definition"
    return Mention(name, act, scope, True, numeric)


def _in_macro(name: Node) -> Mention | None:
    """Rust's `input! { n: usize }` declares and reads."""
    colon = name.next_sibling
    macro = name.parent and name.parent.parent
    if not (colon and colon.type == ":" and colon.next_sibling and macro):
        return None
    if not re.match(r"(\w+::)*input\w*!", text_of(macro)):
        return None
    scope = next((above for above in ancestors(name) if above.type == "block"), None)
    return Mention(name, Act.READ, scope, False, _is_number(text_of(colon.next_sibling)))


def _body_start(node: Node) -> int:
    return (node.child_by_field_name("body") or node).start_byte


def _is_stream(shift: Node) -> bool:
    """A shift whose value is not used can only be there to read."""
    above = next(a for a in ancestors(shift) if a.type != "binary_expression")
    return above.type == "expression_statement" or bool(re.match(r"(std::)?cin\b", text_of(shift)))


def _is_read(value: Node | None) -> bool:
    """Whether a value comes from a call, a field or an element, as no constant does."""
    kinds = ("call", "invocation", "subscript", "index", "field", "attribute", "access", "selector")
    return bool(value and any(kind in node.type for node in descendants(value) for kind in kinds))


def _is_number(written: str) -> bool:
    return bool(_NUMBER_TYPE.search(written)) and not _NO_NUMBER.search(written)


def _gives_number(name: Node, value: Node | None) -> bool:
    text = text_of(value) if value else ""
    unpacked = name.parent and name.parent.type in _LISTS and name.parent.named_child_count > 1
    return bool(_NUMBER_TYPE.search(text) and (unpacked or not _COLLECTION.search(text)))
