"""Finding the environment variables that a program reads, and their defaults."""

import re
from typing import NamedTuple

from tuner.objectives.source.syntax.declarations import MACRO
from tuner.objectives.source.syntax.flow import Value, number_of, origins, sources
from tuner.objectives.source.syntax.nodes import Function, Node, Op, Variable
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import receivers_of

_READER = re.compile(
    r"(^|\W)([gG]etenv(\(\)\.get\w*)?|LookupEnv|env::var(_os)?|environ\.get|GetEnvironmentVariable)$"
)


class Read(NamedTuple):
    """A variable's default. `through` is all that its text passes on the way to a number."""

    default: Node | None
    through: list[Node]


def environment_reads(program: Program) -> dict[str, Read]:
    """Return the variables by their names."""
    helpers = _helpers(program)
    found: dict[str, Read] = {}
    for node in program.nodes:
        name = _name_read_at(node, helpers)
        if name.isidentifier() and name.isascii() and not (name in found and found[name].default):
            found[name] = _read(node)
    return found


def _is_read(node: Node, helpers: set[Function]) -> bool:
    if node.op is Op.INDEX:
        return node.args[0].text == "environ"
    is_helper = not helpers.isdisjoint(node.callees)
    return node.op is Op.CALL and (is_helper or bool(_READER.search(node.detail)))


def _helpers(program: Program) -> set[Function]:
    """Return the functions and macros that read the variable that their caller names."""
    helpers: set[Function] = set()
    for function in (each for named in program.functions.values() for each in named):
        words = {node.text for node in function.node.args}
        if function.node.detail == MACRO and {"env", "var"} <= words and "concat" not in words:
            helpers.add(function)
    while True:
        reads = (node for node in program.nodes if node.args and _is_read(node, helpers))
        named = (_name_given(node) for node in reads)
        more = {name.variable.parameter_of for name in named if name.variable} - {None, *helpers}
        if not more:
            return helpers
        helpers.update(filter(None, more))


def _name_given(read: Node) -> Node:
    name = read.args[-1 if read.op is Op.INDEX else 0]
    return name.receiver if name.text in ("c_str", "data", "as_str") and name.receiver else name


def _name_read_at(node: Node, helpers: set[Function]) -> str:
    if node.op is Op.FIELD and node.args and node.args[0].text == "environ" and node.text != "get":
        return node.text
    if not (node.args and _is_read(node, helpers)):
        return ""
    name = _name_given(node)
    if name.op is Op.NAME and any(each.node.detail == MACRO for each in node.callees):
        return name.text
    if name.variable and name.variable.parameter_of:
        return ""
    strings = [each.node.text for each in origins(Value(name)) if each.node.op is Op.STRING]
    return strings[0] if len(strings) == 1 else ""


def _number_in(value: Node) -> Node | None:
    made = [each.node for each in origins(Value(value))]
    return made[0] if len(made) == 1 and number_of(made[0]) is not None else None


def _read(read: Node) -> Read:
    """Follow the text until it meets a number: an argument, another branch, or a first value."""
    helpers = [node for function in read.callees for node in function.node.walk()]
    due, through = [read], [read]
    default = next(filter(None, map(_number_in, read.args[1:])), None)
    while due and len(through) < 40:
        node = due.pop(0)
        variables, up = receivers_of(node), node.parent
        if variables:
            default = default or _first_value(variables[0])
            onward = [] if default else [use for use in variables[0].uses if use.start > node.start]
        elif up and up.op not in (Op.LOOP, Op.FUNCTION, Op.CLASS) and not up.is_binary(*"+-*/"):
            others = [each.node for each in sources(Value(up)) or [] if each.node is not node]
            default = default or next(filter(None, map(_number_in, others)), None)
            is_test = up.op is Op.CHOICE and up.args[0].holds(node)
            default = default or (_overwritten_in(up) if is_test else None)
            onward = [up] if up.op is not Op.BLOCK or up.args[-1] is node else []
            onward = [] if up.parent is None else onward
        else:
            onward = []
        due += [each for each in onward if each not in through]
        through += onward
    return Read(default, through + helpers)


def _first_value(variable: Variable) -> Node | None:
    firsts = (d.value for d in variable.definitions if d.operator == "=")
    return next(filter(None, map(_number_in, firsts)), None) if not variable.parameter_of else None


def _overwritten_in(choice: Node) -> Node | None:
    """Return the first value of the variable that is set if the environment has a value."""
    for node in choice.args[1].walk() if choice.args[1:] else ():
        if node.op is Op.ASSIGN and node.args[0].op is not Op.DECLARE:
            target = node.args[0].args[0] if node.args[0].op is Op.LIST else node.args[0]
            if target.variable and not _number_in(node.args[1]):
                return _first_value(target.variable)
    return None
