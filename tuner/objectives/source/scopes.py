"""Whether a variable holds a number from the input at some place. In doubt, it does not."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from tuner.objectives.source.bindings import (
    FUNCTION,
    Act,
    Mention,
    ancestors,
    enclosing,
    mention_of,
)
from tuner.objectives.source.files import Language, SourceFile, descendants, text_of

_FIXED_EARLY = re.compile(
    r"preproc_(def|function_def|arg)|.*string.*|const_.*|static_item|.*(lambda|closure).*"
    r"|func_literal|template_argument_list|array_(declarator|type)|.*pattern|switch_label|ERROR"
    r"|token_tree|.*parameter.*|enumerator|static_assert_declaration|field_declaration|attribute"
)
_MAY_BE_SKIPPED = re.compile(
    r"(if|for|foreach|while|switch|match|case|try|else|elif|conditional|ternary|preproc|lambda)"
    r"(_.*)?|enhanced_for_statement|closure_expression|func_literal"
)
_PARAMETERS = re.compile(r"(formal_)?parameters|parameter_list")
_CALLS = ("call_expression", "call", "method_invocation", "invocation_expression")
_BLOCKS = ("compound_statement", "block", "statement_list", "module")
_MOST_CALLS_DEEP = 6


class Scopes:
    """The variables of one file."""

    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self._names: dict[str, list[Node]] = defaultdict(list)
        for node in descendants(file.root):
            if node.type in ("identifier", "field_identifier", "type_identifier"):
                self._names[text_of(node)].append(node)

    def is_declared(self, name: str) -> bool:
        """Return whether the file gives a name a meaning of its own."""
        return bool(self._mentions(name))

    def allows_variables(self, node: Node) -> bool:
        """Return whether a value is worked out each time that the program comes to it."""
        if self._is_fixed_early(node):
            return False
        # A whole constant may also be the size of an array, or the label of a case.
        declarator = node.parent
        if not (declarator and declarator.parent and declarator.type.endswith("_declarator")):
            return True
        if not re.match(r"[^=]*\b(const|final)\b(?!\s+(double|float))", text_of(declarator.parent)):
            return True
        return not any(map(self._is_fixed_early, self._names[text_of(declarator.children[0])]))

    def _is_fixed_early(self, node: Node) -> bool:
        words = {"static", "constexpr", "constinit", "thread_local"}
        if self.file.language is Language.CSHARP:
            words.add("const")
        for above in (node, *ancestors(node)):
            if FUNCTION.fullmatch(above.type):
                return not {"constexpr", "consteval", "const"}.isdisjoint(_function_words(above))
            if _FIXED_EARLY.fullmatch(above.type):
                return True
            if "declaration" in above.type and words.intersection(map(text_of, above.children)):
                return True
            after = above.next_sibling
            if above.prev_sibling and text_of(above.prev_sibling) == "case" and after:
                return True
            if above.type == "array_expression" and ";" in map(text_of, above.children):
                return True
        return self.file.language is not Language.PYTHON

    def holds_input(self, name: str, node: Node, depth: int = 0) -> bool:
        """Return whether a variable is in scope at a node, and has got its one value by then."""
        mentions = self._mentions(name)
        declared = _declaration(mentions, node)
        if declared is None or not declared.numeric or depth > _MOST_CALLS_DEEP:
            return False
        function, home = enclosing(node), enclosing(declared.node)
        if declared.scope and enclosing(declared.scope, or_self=True) and home != function:
            return False  # It belongs to an outer function.
        if home is None and any(_is_member(m) for m in mentions if m is not declared):
            return False  # An object's field may hide it.
        own = [m for m in mentions if _declaration(mentions, m.node) is declared]
        reads = [m.node for m in own if m.act is Act.READ]
        if any(m.act is Act.CHANGE for m in own):
            return False
        if declared.act is Act.RECEIVE:
            return not reads and self._is_passed(name, declared.node, depth)
        return len(reads) == 1 and self._comes_after(node, reads[0], 0)

    def _mentions(self, name: str) -> list[Mention]:
        found = (mention_of(node, self.file.language) for node in self._names[name])
        return [mention for mention in found if mention]

    def _is_passed(self, name: str, parameter: Node, depth: int) -> bool:
        """Whether every call gives a parameter the variable, or a field, of the same name."""
        function = enclosing(parameter)
        lists = (above for above in ancestors(parameter) if _PARAMETERS.fullmatch(above.type))
        declared = [  # In Go, several names may share a type.
            each
            for group in next(lists, parameter).named_children
            for each in group.children_by_field_name("name") or [group]
            if not text_of(each).endswith("self")
        ]
        later = sum(each.start_byte >= parameter.end_byte for each in declared)
        calls = list(self._calls(function))
        for call in calls:
            arguments = call and call.child_by_field_name("arguments")
            given = [text_of(each) for each in arguments.named_children] if arguments else []
            if not call or len(given) != len(declared):
                return False
            if given[-1 - later] == name:
                if not self.holds_input(name, call, depth + 1):
                    return False
            elif not re.fullmatch(rf"([\w.>-]+[.>])?{name}", given[-1 - later], re.IGNORECASE):
                return False
        return bool(calls)

    def _comes_after(self, node: Node, read: Node, depth: int) -> bool:
        """Whether the program always passes `read` before it comes to `node`."""
        function = enclosing(node)
        if any(_is_before(step, node) for step in self._steps_to(read, 0)):
            return True
        calls = list(self._calls(function)) if depth < _MOST_CALLS_DEEP else []
        return bool(calls) and all(c and self._comes_after(c, read, depth + 1) for c in calls)

    def _steps_to(self, node: Node, depth: int) -> Iterator[Node]:
        """Yield a node, and the calls that always run it."""
        yield node
        function = enclosing(node)
        if function and depth < _MOST_CALLS_DEEP and _always_runs(node, function):
            for call in filter(None, self._calls(function)):
                yield from self._steps_to(call, depth + 1)

    def _calls(self, function: Node | None) -> Iterator[Node | None]:
        """Yield the calls of a function, and None for each other use of its name."""
        name = function
        while name and name.type not in ("identifier", "field_identifier"):
            name = name.child_by_field_name("name") or name.child_by_field_name("declarator")
        for use in self._names[text_of(name)] if name else ():
            if use == name or (use.parent and use.parent.type == "function_declarator"):
                continue
            call = next((above for above in ancestors(use) if above.type in _CALLS), None)
            arguments = call and call.child_by_field_name("arguments")
            yield call if arguments and use.end_byte == arguments.start_byte else None


def _is_member(mention: Mention) -> bool:
    return any(above.type == "field_declaration" for above in ancestors(mention.node))


def _function_words(function: Node) -> list[str]:
    kinds = ("type_qualifier", "function_modifiers")
    words = [text_of(child) for child in function.children if child.type in kinds]
    return [word for word in words if word != "const" or function.type == "function_item"]


def _declaration(mentions: list[Mention], node: Node) -> Mention | None:
    """Return the declaration that a name refers to at a node."""
    for above in ancestors(node):
        here = [m for m in mentions if m.scope == above]
        earlier = [m for m in here if m.node.start_byte <= node.start_byte]
        if here and here[0].hoisted:
            return here[0]
        if earlier:
            return earlier[-1]
    return None


def _is_before(step: Node, node: Node) -> bool:
    """Whether a step is in an earlier statement of a block around a node, and is never skipped."""
    around = set(ancestors(node))
    shared = next(above for above in ancestors(step) if above in around)
    in_order = shared.type in _BLOCKS or shared.type.endswith("declaration")
    same_function = enclosing(step) == enclosing(node)
    return (
        in_order
        and same_function
        and step.end_byte <= node.start_byte
        and _always_runs(step, shared)
    )


def _always_runs(node: Node, within: Node) -> bool:
    for above in ancestors(node):
        if above == within:
            break
        condition = above.child_by_field_name("condition")
        in_condition = condition and condition.start_byte <= node.start_byte < condition.end_byte
        if _MAY_BE_SKIPPED.fullmatch(above.type) and not in_condition:
            return False
    return True
