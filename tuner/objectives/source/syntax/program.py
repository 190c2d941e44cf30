"""A whole program: each name is bound to its variable, and each call to its functions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from tuner.objectives.source.files import Language
from tuner.objectives.source.syntax.declarations import MACRO, OVERRIDE
from tuner.objectives.source.syntax.nodes import Definition, Function, Node, Op, Variable

_REAL_TYPES = ("double", "float", "f32", "f64", "float32", "float64", "decimal", "Double")
_Scopes = list[dict[str, Variable]]


class Program:
    """The bound trees of a solver's files.

    Fields and globals are told apart by their names alone, and methods by their names and the
    number of their arguments. That is enough for one contest program, and needs no types.

    Attributes
    ----------
    nodes
        All but those of functions that nothing calls.
    """

    def __init__(self, roots: Sequence[Node], language: Language) -> None:
        self.language = language
        self.shared: dict[str, Variable] = {}
        self.functions: dict[str, list[Function]] = defaultdict(list)
        self._fields: dict[str, list[Variable]] = defaultdict(list)  # by class
        self._real_types = set(_REAL_TYPES)
        self._all: list[Node] = []
        for root in roots:
            self._bind(root, [], None, "")
        for node in self._all:
            if node.op is Op.CALL:
                self._connect(node)
        self._find_reachable()
        self.nodes = [node for node in self._all if is_reachable(node)]
        for variable in self.variables:
            variable.definitions = [d for d in variable.definitions if is_reachable(d.place)]
            variable.uses = list(filter(is_reachable, variable.uses))

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(node.variable for node in self._all if node.variable))

    def is_real_type(self, name: str) -> bool:
        return not self._real_types.isdisjoint(re.findall(r"\w+", name))

    def _variable(self, name: str, scopes: _Scopes) -> Variable:
        for scope in reversed(scopes):
            if name in scope:
                return scope[name]
        return self.shared.setdefault(name, Variable(name))

    def _bind(self, node: Node, scopes: _Scopes, function: Function | None, owner: str) -> None:
        node.function = function
        self._all.append(node)
        for each in node.children:
            each.parent = node
        if node.op is Op.ASSIGN:
            self._bind(node.args[1], scopes, function, owner)
            self._bind_target(node.args[0], scopes, node)
            self._bind(node.args[0], scopes, function, owner)
            self._define(node.args[0], node.args[1], node)
            return
        if node.op is Op.FUNCTION:
            self._bind_function(node, scopes, owner)
            return
        if node.op is Op.CLASS:
            scopes, owner = [], node.text
        elif node.op in (Op.BLOCK, Op.LOOP, Op.CHOICE) and scopes and not self._is_python:
            scopes = [*scopes, {}] if _opens_scope(node) else scopes
        elif node.op is Op.DECLARE and node.text:
            self._declare(node, scopes, owner)
        elif node.op in (Op.NAME, Op.FIELD) and node.variable is None:
            node.variable = self._variable(node.text, scopes if node.op is Op.NAME else [])
            node.variable.uses.append(node)
        elif node.op is Op.CALL and not node.receiver:
            node.variable = self._variable(node.text, scopes)
        elif node.op is Op.KEYWORD and not (node.parent and node.parent.op is Op.CALL):
            self._define_field(node)
        elif node.text == "alias" and self.is_real_type(node.detail):
            self._real_types.add(node.detail.split()[0])
        elif node.text in ("global_statement", "nonlocal_statement") and scopes:
            scopes[-1] |= {name.text: self._variable(name.text, scopes[:-1]) for name in node.args}
        for each in node.children:
            self._bind(each, scopes, function, owner)

    @property
    def _is_python(self) -> bool:
        return self.language is Language.PYTHON

    def _declare(self, node: Node, scopes: _Scopes, owner: str) -> None:
        if not scopes:
            node.variable = self._variable(node.text, [])
            self._fields[owner].append(node.variable)
        elif self._is_python:
            node.variable = scopes[-1].setdefault(node.text, Variable(node.text))
        else:
            node.variable = scopes[-1][node.text] = Variable(node.text)
        node.variable.type = node.detail or node.variable.type

    def _bind_target(self, target: Node, scopes: _Scopes, assignment: Node) -> None:
        """Bind what is assigned to, which is no use of it."""
        if target.op is Op.LIST:
            for item in target.args:
                self._bind_target(item, scopes, assignment)
        elif target.op is Op.NAME and self._is_python and scopes:
            target.variable = scopes[-1].setdefault(target.text, Variable(target.text))
        elif target.op in (Op.NAME, Op.FIELD):
            target.variable = self._variable(target.text, scopes if target.op is Op.NAME else [])

    def _define(self, target: Node, value: Node, place: Node) -> None:
        while target.op is Op.INDEX:
            target = target.args[0]
        if target.variable:
            target.variable.definitions.append(Definition(value, place, place.text))
            if value.op is Op.FUNCTION and not value.text and value.callees:
                value.callees[0].name = target.text
                self.functions[target.text] += value.callees
        elif target.op is Op.LIST:
            for index, item in enumerate(target.args):
                if value.op is Op.LIST and len(value.args) == len(target.args):
                    part = value.args[index]
                else:
                    part = Node(Op.FIELD, str(index), [value], value.file, value.start, value.end)
                self._define(item, part, place)

    def _define_field(self, keyword: Node) -> None:
        keyword.variable = self._variable(keyword.text, [])
        keyword.variable.definitions.append(Definition(keyword.args[0], keyword))

    def _bind_function(self, node: Node, scopes: _Scopes, owner: str) -> None:
        qualifier = re.findall(r"(\w+)::", node.detail)
        function = Function(node.text, node, qualifier[-1] if qualifier else owner)
        node.callees = [function]
        self.functions[node.text].append(function)
        if node.text in ("__init__", "__call__", "()"):
            self.functions[function.owner if node.text == "__init__" else "()"].append(function)
        scopes = [*scopes, {}]
        for each in node.args:
            self._bind(each, scopes, function, "")
            if each is node.args[0]:
                self._list_parameters(function, each.args)
        returns = (n for n in node.walk() if n.op is Op.RETURN and n.function is function)
        function.results = [value for each in returns for value in each.args[:1]]

    def _list_parameters(self, function: Function, declared: list[Node]) -> None:
        for each in declared:
            name = each.args[0] if each.op is Op.ASSIGN else each
            variable = name.variable or Variable("")
            variable.parameter_of = function
            function.parameters.append(variable)
            function.required += each.op is not Op.ASSIGN

    def _connect(self, call: Node) -> None:
        """Find what a call reaches, and give the parameters their values."""
        named = self.functions.get(call.text, [])
        if not named and call.variable and (kind := re.findall(r"\w+", call.variable.type)):
            named = [each for each in self.functions.get("()", []) if each.owner == kind[-1]]
        if qualifiers := re.findall(r"(\w+)::", call.detail):
            is_own = qualifiers[-1] == "Self" or not qualifiers[-1][0].isupper()
            named = [f for f in named if f.owner == qualifiers[-1]] or (named if is_own else [])
            named = [] if qualifiers[0] == "std" else named
        count = len(call.args)
        call.callees = [f for f in named if f.required <= count <= len(f.parameters)]
        call.callees = call.callees or [f for f in named if f.node.detail == MACRO]
        for function in call.callees:
            function.calls.append(call)
            for parameter in function.parameters:
                if value := argument_for(call, function, parameter):
                    parameter.definitions.append(Definition(value, call))
        if call.callees:
            self._define_by_macro(call)
            return
        for arg in call.args:
            if arg.op is Op.KEYWORD and arg.text != "default":
                self._define_field(arg)
        for field, arg in zip(self._fields.get(call.text or "?", []), call.args, strict=False):
            if arg.op is not Op.KEYWORD:
                _define_in_call(field, arg, call)
        self._define_option(call)

    def _define_by_macro(self, call: Node) -> None:
        """A statement such as `PARAM(width, 3);` declares its first argument."""
        name = call.args[0].variable if len(call.args) > 1 else None
        is_macro = call.callees[0].node.detail == MACRO
        if is_macro and name and not name.definitions and call.args[0].op is Op.NAME:
            _define_in_call(name, call.args[1], call)
            name.uses.remove(call.args[0])

    def _define_option(self, call: Node) -> None:
        """argparse's `add_argument("--t0", default=1)` defines the field t0."""
        names = [a.text for a in call.args if a.op is Op.STRING and a.text.startswith("--")]
        settings = {a.text: a.args[0] for a in call.args if a.op is Op.KEYWORD}
        if names and "default" in settings:
            variable = self._variable(names[0].lstrip("-").replace("-", "_"), [])
            variable.type = settings["type"].text if "type" in settings else ""
            _define_in_call(variable, settings["default"], call)

    def _find_reachable(self) -> None:
        """In a whole program, a function counts only if code that runs names it."""
        if not (self._is_python or {"main", "Main"} & self.functions.keys()):
            return
        inside: dict[Function | None, list[Node]] = defaultdict(list)
        for node in self._all:
            inside[node.function].append(node)
        every = [node.callees[0] for node in self._all if node.op is Op.FUNCTION]
        for function in every:
            function.is_reachable = False
        due: list[Function | None] = [None, *filter(_is_called_unseen, every)]
        if self._is_python and not any(node.callees for node in inside[None] if node.op is Op.CALL):
            due += every
        seen: set[Function | None] = set()
        while due:
            if (reached := due.pop()) in seen:
                continue
            seen.add(reached)
            if reached:
                reached.is_reachable = True
            for node in inside[reached]:
                if node.op is Op.FUNCTION and not node.text:
                    due += node.callees
                elif node.op in (Op.NAME, Op.FIELD, Op.CALL):
                    due += node.callees or self.functions.get(node.text, [])


def _define_in_call(variable: Variable, value: Node, call: Node) -> None:
    variable.definitions.append(Definition(value, call))
    call.defines[value] = variable


def _opens_scope(node: Node) -> bool:
    """What a condition declares belongs to its `if`."""
    parent = node.parent
    return not (parent and parent.op in (Op.CHOICE, Op.LOOP) and parent.args[0] is node)


def _is_called_unseen(function: Function) -> bool:
    """Whether a function may run though no call names it."""
    node = function.node
    in_trait = any(up.op is Op.CLASS and up.detail == OVERRIDE for up in node.ancestors())
    special = function.name in ("main", "Main", "init", "run", "()", function.owner)
    is_operator = node.function is None and not function.name
    return special or is_operator or in_trait or node.detail == OVERRIDE or "__" in function.name


def is_reachable(node: Node) -> bool:
    return node.function is None or node.function.is_reachable


def argument_for(call: Node, function: Function, parameter: Variable) -> Node | None:
    """Return what a call passes to a parameter, if it passes anything."""
    for arg in call.args:
        if arg.op is Op.KEYWORD and arg.text == parameter.name:
            return arg.args[0]
    index = function.parameters.index(parameter)
    if index < len(call.args) and call.args[index].op is not Op.KEYWORD:
        return call.args[index]
    return None
