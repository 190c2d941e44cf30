"""The literals behind what a draw is compared with: one number, a sum, or a table."""

from collections.abc import Sequence

from tuner.objectives.source.finding.counts import is_count
from tuner.objectives.source.syntax.flow import (
    Value,
    factors,
    items_of,
    listed_in,
    name_of,
    number_of,
    origins,
    sources,
)
from tuner.objectives.source.syntax.nodes import Node, Op


def literals_of(threshold: Value) -> list[Node]:
    """Return the numbers that a threshold may be, or be in proportion to."""
    found = []
    for origin in origins(threshold):
        parts = [part for part, power in factors(origin) if power > 0]
        if len(factors(origin)) > 1:
            shares = [
                n for part in parts if len(made := origins(part)) == 1 for n in [made[0].node]
            ]
            found += [n for n in shares if 0 < (number_of(n) or 0) < 1][:1]
        elif type(number_of(origin.node)) in (int, float) and not is_count(threshold.node.variable):
            found.append(origin.node)
    return found


def summands(value: Value, depth: int = 0) -> list[Node]:
    """Return the literals that a value is the sum of, or none if it is anything else."""
    made = origins(value)
    if len(made) != 1 or depth > 20:
        return []
    if made[0].node.is_binary("+"):
        left, right = (summands(side, depth + 1) for side in made[0].args)
        return left + right if left and right else []
    return [made[0].node] if type(number_of(made[0].node)) in (int, float) else []


def _numbers_in(items: Sequence[Value]) -> list[Node]:
    terms = [summands(item) for item in items]
    return [each[0] for each in terms] if all(len(each) == 1 for each in terms) else []


def table_behind(threshold: Value) -> list[Node]:
    """Return the list that a threshold is an item of, or a running sum of."""
    node = threshold.node
    if node.op is Op.INDEX and number_of(node.args[1]) is None:
        return _numbers_in(items_of(threshold.args[0]))
    for value, _, operator in (
        node.variable.definitions if node.op is Op.NAME and node.variable else ()
    ):
        if operator == "in":
            return _numbers_in(items_of(Value(value)))
        if operator == "+=" and value.variable is not node.variable and value.op is not Op.NUMBER:
            return table_behind(Value(value))
    return []


def listed_weights(call: Value) -> list[Node]:
    """Return the weights of a library's weighted choice."""
    named = [arg for arg in call.args if arg.node.text in ("weights", "p")]
    given = named or (call.args[1:2] if "choice" in call.node.text else call.args[:1])
    for arg in given:
        if name_of(arg.node) == "begin":
            arg = arg.operands[0]
        items = listed_in(arg) or [item for each in sources(arg) or [] for item in items_of(each)]
        return _numbers_in(items or (call.args if call.node.args[1:] and not named else []))
    return []
