"""Numbers that count things: the sizes of arrays, and the lengths of loops."""

from collections.abc import Collection, Iterator

from tuner.objectives.source.finding.clocks import is_counter
from tuner.objectives.source.syntax.flow import Value, number_of, origins
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op, Variable
from tuner.objectives.source.syntax.program import Program


def is_count(variable: Variable | None) -> bool:
    """Return whether a variable is the length of a loop or an array, as a problem's size is."""
    for use in variable.uses if variable else ():
        for up in use.ancestors():
            if up.op in (Op.DECLARE, Op.RANGE) or (up.op is Op.CALL and up.text == "range"):
                return True
            if up.is_binary(*COMPARISONS) and any(_is_index(side) for side in up.args):
                return True
            if not up.is_binary("+", "-"):
                break
    return False


def _is_index(node: Node) -> bool:
    steps = node.variable.definitions if node.op is Op.NAME and node.variable else []
    return any(
        step.operator == "++" or (step.operator, step.value.text) == ("+=", "1") for step in steps
    )


def sizes(program: Program, loops: Collection[Node]) -> set[Node]:
    """Return the literals that set the size of an array, or the number of turns of these loops."""
    arrays = (node for node in program.nodes if node.op is Op.DECLARE)
    due = [size for array in arrays for size in array.args]
    due += [bound for loop in loops for bound in _bounds(loop)]
    seen: set[Node] = set()
    while due:
        made = {origin.node for origin in origins(Value(due.pop()))} - seen
        due += [side for node in made if node.is_binary("+", "-", "*", "/") for side in node.args]
        seen |= made
    return {node for node in seen if number_of(node) is not None}


def _bounds(loop: Node) -> Iterator[Node]:
    """Yield where a loop's counter starts and ends: in its header, or in a test that leaves it."""
    *header, body = loop.args or [loop]
    exits = (each for each in body.args if each.op is Op.CHOICE and leaves_a_loop(each))
    for part in (*header, *(each.args[0] for each in exits)):
        for node in part.walk():
            if node.op is Op.RANGE or (node.op is Op.CALL and node.text == "range"):
                yield from node.args
            elif node.is_binary(*COMPARISONS, "==", "!="):
                counters = [side for side in node.args if _counts(side)]
                yield from (side for side in node.args if counters and side not in counters)
            if node.op is Op.NAME and node.variable and _counts(node):
                yield from (d.value for d in node.variable.definitions if d.operator == "=")


def _counts(node: Node) -> bool:
    is_step = node.op is Op.ASSIGN and node.text == "++"
    return is_step or (node.op in (Op.NAME, Op.FIELD) and is_counter(node.variable))


def leaves_a_loop(choice: Node) -> bool:
    """Return whether the branch of an `if` breaks or returns."""
    branch = [each for arm in choice.args[1:2] for each in (arm, *arm.args)]
    return any(each.op is Op.RETURN or each.text.startswith(("break_", "goto_")) for each in branch)
