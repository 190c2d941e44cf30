"""Where a value goes."""

import re
from collections.abc import Callable, Iterator

from tuner.objectives.source.syntax.flow import (
    MAX_VISITS,
    OUTPUT,
    Value,
    name_of,
    named_default,
    sources,
)
from tuner.objectives.source.syntax.nodes import Function, Node, Op, Variable
from tuner.objectives.source.syntax.program import argument_for, is_reachable


def is_output(node: Node) -> bool:
    """Return whether an expression is only printed or asserted."""
    for up in node.ancestors():
        if up.op is Op.CALL and OUTPUT.fullmatch(up.text):
            return True
        if up.is_binary("<<"):
            while up.is_binary("<<"):
                up = up.args[0]
            if re.fullmatch(r"cerr|cout|clog|os|LOG|\w*(fs|out|ss)", name_of(up)):
                return True
        elif up.op in (Op.BLOCK, Op.LOOP):
            break
    return False


def destinations(node: Node, passes: Callable[[Node], bool]) -> Iterator[tuple[Node, Node]]:
    """Follow a value forward, through variables, calls, and the expressions that it `passes`.

    Yields
    ------
    tuple of Node
        An expression at which it stops, and the operand that brings it there.
    """
    due, seen = [node], {node}
    while due and len(seen) < MAX_VISITS:
        operand = due.pop()
        up = operand.parent
        if up is None or is_output(operand):
            continue
        onward = _onward(operand, up)
        if onward is None and passes(up):
            onward = [up]
        if onward is None:
            yield up, operand
        else:
            due += [each for each in onward if each not in seen and is_reachable(each)]
            seen.update(onward)


def _onward(operand: Node, up: Node) -> list[Node] | None:
    if receivers := receivers_of(operand):
        return [use for variable in receivers for use in variable.uses]
    if up.op is Op.RETURN:
        return _calls_of(up.function)
    is_branch = up.op is Op.CHOICE and operand is not up.args[0]
    if up.op in (Op.CAST, Op.NEGATE, Op.LIST, Op.BLOCK, Op.KEYWORD, Op.INDEX) or is_branch:
        return [up] if up.op is not Op.BLOCK or up.args[-1] is operand else []
    return None


def _calls_of(function: Function | None) -> list[Node]:
    return function.calls if function else []


def receivers_of(node: Node) -> list[Variable]:
    """Return the variables that get this expression as their value."""
    up = node.parent
    if up is None:
        return []
    if up.op is Op.ASSIGN and up.args[1] is node:
        return [n.variable for n in up.args[0].walk() if n.variable][: _count(up.args[0])]
    if up.op is Op.KEYWORD and up.variable:
        return [up.variable]
    call = up.parent if up.op is Op.KEYWORD else up
    if call and node in call.defines:
        return [call.defines[node]]
    if call and call.op is Op.CALL and not named_default(Value(call)):
        return [p for f in call.callees for p in f.parameters if argument_for(call, f, p) is node]
    return []


def _count(target: Node) -> int:
    return len(target.args) if target.op is Op.LIST else 1


def variables_set_by(node: Node) -> list[Variable]:
    """Return the variables that get a value as it is: through branches, casts and defaults."""
    while not (found := receivers_of(node)) and (up := node.parent):
        if up.op is Op.LIST and up.parent and up.parent.op is Op.ASSIGN:
            targets = up.parent.args[0].args if up.parent.args[0].op is Op.LIST else []
            if len(targets) == len(up.args):
                return list(filter(None, [targets[up.args.index(node)].variable]))
        if up.op is Op.LIST and (names := variables_set_by(up)):
            return [names[up.args.index(node)]] if len(names) == len(up.args) else names[:1]
        is_source = any(each.node is node for each in sources(Value(up)) or [])
        if not (is_source or up.op is Op.NEGATE):
            break
        node = up
    return found


def choice_on(test: Node) -> Node | None:
    """Return the `if` whose condition holds a test."""
    choice = next((up for up in test.ancestors() if up.op is Op.CHOICE), None)
    return choice if choice and choice.args[0].holds(test) else None
