"""Lowering declarations, functions, classes, loops and macros."""

import re
from collections.abc import Collection

from tree_sitter import Node as Syntax

from tuner.objectives.source.files import Language, descendants, parse, text_of
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.syntax import grammar
from tuner.objectives.source.syntax.lowering import ExpressionLowering, child, last_name, parts
from tuner.objectives.source.syntax.nodes import Node, Op
from tuner.objectives.source.syntax.preprocessor import Macro

MACRO, OVERRIDE = "macro", "override"  # in the `detail` of a declaration or a function
_SCALAR = re.compile(r"\b(auto|double|float|int|long|short|bool|unsigned|u?int\d+_t|size_t|ll|ld)$")
_NOT_COMPILED = re.compile(r"#\[(test\]|cfg\((?!not)[^\]]*\b(test|feature|debug_assertions)\b)")
_DEFAULT_VALUE = re.compile(rb'default_value(?:_t)?\s*=\s*"?([-\w.]+)')
_CONTAINERS = ("source_file", "declaration_list", "field_declaration_list", "block")


class Lowering(ExpressionLowering):
    """Lowers a whole file."""

    def __init__(
        self, file: str, language: Language, shift: int = 0, loops: Collection[int] = ()
    ) -> None:
        super().__init__(file, language, shift, loops)
        for types, rule in (
            (grammar.DECLARATIONS, self._declaration),
            (grammar.BINDINGS, self._binding),
            (grammar.FUNCTIONS, self._function),
            (grammar.CLASSES, self._class),
            (grammar.LOOPS, self._loop),
            (["range_clause"], self._each_item),
            (["shorthand_field_initializer"], self._shorthand),
            (["macro_invocation"], self._rust_macro),
            (["macro_definition"], self._rust_macro_definition),
            (["alias_declaration", "type_definition", "type_item"], self._alias),
            (_CONTAINERS if language is Language.RUST else [], self._rust_items),
        ):
            self.rules |= dict.fromkeys(types, rule)

    def _declared(self, pattern: Syntax, kind: str) -> Node:
        """Return the declaration of a name, or a list of those in a pattern."""
        if pattern.type.endswith("identifier") or pattern.type == "implicit_parameter":
            return self.make(Op.DECLARE, pattern, text_of(pattern), (), kind)
        if pattern.type == "qualified_identifier":
            return self.make(Op.DECLARE, pattern, last_name(text_of(pattern)), (), kind)
        if inner := child(pattern, "declarator"):
            declared = self._declared(inner, kind)
            if pattern.type == "array_declarator":
                declared.args += self.each([child(pattern, "size")]) or [self.make(Op.OTHER, inner)]
            return declared
        names = [part for part in parts(pattern) if part != child(pattern, "type")]
        items = [self._declared(part, kind) for part in names]
        return items[0] if len(items) == 1 else self.make(Op.LIST, pattern, "", items)

    def _defined(self, node: Syntax, target: Node, value: Node | None) -> Node:
        return self.make(Op.ASSIGN, node, "=", [target, value]) if value else target

    def _declaration(self, node: Syntax) -> Node:
        declarators = node.children_by_field_name("declarator")
        declarators = declarators or [c for c in parts(node) if c.type == "variable_declarator"]
        if not declarators:
            return self._binding(node) if child(node, "name") else self.other(node)
        type_node = child(node, "type")
        kind = text_of(type_node) if type_node else ""
        found = self.each([type_node]) if type_node and type_node.type in grammar.CLASSES else []
        values = [*node.children_by_field_name("default_value"), child(node, "value")]
        for declarator in declarators:
            after = declarator.next_named_sibling
            found.append(self._declarator(declarator, kind, after if after in values else None))
        return found[0] if len(found) == 1 else self.make(Op.OTHER, node, "", found)

    def _declarator(self, node: Syntax, kind: str, given: Syntax | None) -> Node:
        name = child(node, "name") or node
        given = given or child(node, "value")
        if node.type == "variable_declarator" and not given and len(parts(node)) > 1:
            name, given = parts(node)[0], parts(node)[-1]
        target = self._declared(name, kind)
        if node.type == "function_declarator":  # `Timer timer(limit);` looks like a function.
            listed = parts(child(node, "parameters"))
            if not listed or not all(text_of(each).isidentifier() for each in listed):
                return self.make(Op.OTHER, node)
            values = [self.make(Op.NAME, each, text_of(each)) for each in listed]
        elif given and given.type in ("argument_list", "initializer_list") and not target.args:
            values = self.each(parts(given))
        else:
            value = self.lower(given) if given else None
            if value and value.op is Op.CALL and not value.text:  # C#: new(3)
                value.text = value.detail = last_name(kind)
            return self._defined(given.parent or node if given else node, target, value)
        if len(values) == 1 and _SCALAR.search(kind):
            return self._defined(given or node, target, values[0])
        made = self.make(Op.CALL, given or node, last_name(kind), values, kind)
        return self._defined(given or node, target, made)

    def _binding(self, node: Syntax) -> Node:
        patterns = [*node.children_by_field_name("name"), child(node, "pattern", "left")]
        names = [pattern for pattern in patterns if pattern and pattern.is_named]
        kind, value, inner = child(node, "type"), child(node, "value", "right"), parts(node)
        if not names:
            names = [part for part in inner if part != kind][:1]
        elif self.language is Language.CSHARP and not value and node.type == "parameter":
            value = inner[-1] if inner[-1] not in (*names, kind) else None
        targets = [self._declared(name, text_of(kind) if kind else "") for name in names]
        target = targets[0] if len(targets) == 1 else self.make(Op.LIST, node, "", targets)
        if node.type == "const_spec" and not kind:  # Go's untyped constants act like macros.
            for each in targets:
                each.detail = MACRO
        if kind and kind.type == "array_type":
            target.args += self.each([child(kind, "length")]) if target.op is Op.DECLARE else []
        return self._defined(node, target, self.lower(value) if value else None)

    def _function(self, node: Syntax) -> Node:
        head = node
        while not child(head, "parameters") and (inner := child(head, "declarator")):
            head = inner
        if head.type == "reference_declarator":
            head = parts(head)[-1]
        name, listed = child(node, "name") or child(head, "declarator"), child(head, "parameters")
        if name and "lambda" in node.type:
            name = None
        parameters: list[Node] = []
        for each in parts(listed) if listed and listed.child_count else filter(None, [listed]):
            if text_of(each) in ("void", "*", "/"):
                continue
            before = each.prev_named_sibling
            attributes = [before] if before and before.type == "attribute_item" else []
            lowered = self._with_default(each, attributes)
            if lowered.op is Op.NAME:
                lowered.op = Op.DECLARE
            is_group = lowered.op is Op.LIST and self.language is Language.GO
            parameters += lowered.args if is_group else [lowered]
        if self.language is Language.PYTHON and parameters[:1]:
            parameters = parameters[parameters[0].text in ("self", "cls") :]
        setup = self.each(part for part in parts(node) if "initializer" in part.type)
        body = child(node, "body")
        statements = self.each([body])
        has_value = self.language is Language.RUST or (body and body.type not in grammar.BLOCKS)
        if body and has_value:
            statements = [self.make(Op.RETURN, body, "", statements)]
        path = text_of(name) if name else ""
        args = [self.make(Op.LIST, node, "", parameters), *setup, *statements]
        function = self.make(Op.FUNCTION, node, last_name(path), args, path)
        if "operator" in path:
            function.text = "()" if path.endswith("()") else ""
        signature = text_of(node)[: (body or node).start_byte - node.start_byte]
        if re.search(r"\b[oO]verride\b", signature):
            function.detail = OVERRIDE
        return function

    def _class(self, node: Syntax) -> Node:
        name = child(node, "name", "type")
        members = self.each(part for part in parts(node) if part != name)
        lowered = self.make(Op.CLASS, node, last_name(text_of(name)) if name else "", members)
        if child(node, "trait") or node.type == "trait_item":
            lowered.detail = OVERRIDE
        return lowered

    def _loop(self, node: Syntax) -> Node:
        body = child(node, "body")
        if child(node, "pattern", "left", "name", "declarator"):
            header = [self._each_item(node)]
        else:
            header = self.each(part for part in parts(node) if part != body)
        return self.make(Op.LOOP, node, "", [*header, *self.each([body])])

    def _each_item(self, node: Syntax) -> Node:
        name = child(node, "pattern", "left", "name", "declarator")
        items = child(node, "value", "right")
        if not (name and items):
            return self.make(Op.OTHER, node, "", self.each([items]))
        return self.make(Op.ASSIGN, items, "in", [self._declared(name, ""), self.lower(items)])

    def _shorthand(self, node: Syntax) -> Node:
        return self.make(Op.KEYWORD, node, text_of(node), self.each(parts(node)))

    def _alias(self, node: Syntax) -> Node:
        name, kind = child(node, "name", "declarator"), child(node, "type")
        if not (name and kind):
            return self.other(node)
        found = self.make(Op.OTHER, node, "alias", (), f"{text_of(name)} {text_of(kind)}")
        found.args = self.each([kind]) if kind.type in grammar.CLASSES else []
        return found

    def _rust_items(self, node: Syntax) -> Node:
        """Leave out what a plain release build leaves out, and read clap's defaults."""
        items: list[Node] = []
        attributes: list[Syntax] = []
        for part in node.named_children:
            if part.type == "attribute_item":
                attributes.append(part)
            elif part.type not in grammar.IGNORED or part.type == "use_declaration":
                if not any(_NOT_COMPILED.match(text_of(each)) for each in attributes):
                    items.append(self._with_default(part, attributes))
                attributes = []
        return self.make(Op.BLOCK if node.type == "block" else Op.OTHER, node, "", items)

    def _with_default(self, node: Syntax, attributes: list[Syntax]) -> Node:
        item = self.make(Op.OTHER, node) if node.type in grammar.IGNORED else self.lower(node)
        for attribute in attributes:
            found = _DEFAULT_VALUE.search(attribute.text or b"")
            if found and item.op is Op.DECLARE:
                value = self.make(Op.NUMBER, attribute, found[1].decode())
                value.start, value.end = value.start + found.start(1), value.start + found.end(1)
                return self._defined(node, item, value)
        return item

    def _rust_macro(self, node: Syntax) -> Node:
        """A macro's tokens are parsed again: as arguments, or else as `NAME: TYPE = VALUE`."""
        tokens, name = parts(node)[-1], last_name(text_of(parts(node)[0]))
        inside, start = (tokens.text or b"")[1:-1], tokens.start_byte + 1 + self.shift
        call = self._piece(b"fn f(){g(", inside, b");}", start, "call_expression")
        if call and name == "vec":
            return self.make(Op.LIST, node, "", call.args)
        if call:
            return self.make(Op.CALL, node, name, call.args, f"{name}!")
        found = []
        for each in re.finditer(rb"(\w+)\s*:\s*(\w+)\s*(?:=>?|\{\s*default\s*:)([^;,}]+)", inside):
            value = self._piece(b"fn f(){g(", each[3], b");}", start + each.start(3), "arguments")
            if value and value.args:
                target = self.make(Op.DECLARE, node, each[1].decode(), (), each[2].decode())
                found.append(self._defined(node, target, value.args[0]))
        if found:
            return self.make(Op.CLASS, node, "", found)
        names = (each for each in descendants(tokens) if each.type == "identifier")
        return self.make(Op.CALL, node, name, self.each(names), f"{name}!")

    def _rust_macro_definition(self, node: Syntax) -> Node:
        """Only the names in it are kept, which show what it calls."""
        names = self.each(each for each in descendants(node) if each.type == "identifier")
        empty = self.make(Op.LIST, node)
        return self.make(Op.FUNCTION, node, names[0].text, [empty, *names[1:]], MACRO)

    def _piece(self, before: bytes, text: bytes, after: bytes, start: int, of: str) -> Node | None:
        """Parse a piece of the file within a frame, and lower the first node of the type `of`."""
        root = parse(before + text + after, self.language).root_node
        found = next((node for node in descendants(root) if node.type == of), None)
        if root.has_error or found is None:
            return None
        return Lowering(self.file, self.language, start - len(before)).lower(found)

    def macro(self, macro: Macro) -> Node:
        """Return a `#define` as a constant, a function, or the alias of a type."""

        def make(op: Op, text: str = "", args: Collection[Node] = (), detail: str = "") -> Node:
            end = macro.start + len(macro.body)
            return Node(op, text, list(args), self.file, macro.start, end, detail)

        body = re.sub(rb"#(?=\s*\w)", b" ", macro.body)
        if re.fullmatch(rb"\s*(long\s+)?(double|float)\s*", body):
            return make(Op.OTHER, "alias", (), f"{macro.name} double")
        if value_of(text := body.decode(errors="replace").strip()) is not None:
            value: Node | None = make(Op.NUMBER, text)
            assert value
            value.start += len(body) - len(body.lstrip())
            value.end = value.start + len(text)
        else:
            value = self._piece(b"int f(){return ", body, b";}", macro.start, "return_statement")
            value = value.args[0] if value and value.args else None
        if macro.parameters is None and value:
            return make(Op.ASSIGN, "=", [make(Op.DECLARE, macro.name, (), MACRO), value])
        code = make(Op.RETURN, "", [value]) if value else None
        code = code or self._piece(b"int f(){", body, b";}", macro.start, "compound_statement")
        parameters = [make(Op.DECLARE, name) for name in macro.parameters or []]
        args = [make(Op.LIST, "", parameters), code or make(Op.OTHER)]
        return make(Op.FUNCTION, macro.name, args, MACRO)
