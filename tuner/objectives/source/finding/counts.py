"""Numbers that count things: the sizes of arrays, and the lengths of loops."""

from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op, Variable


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
