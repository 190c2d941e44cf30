"""Which values are random draws, and from what range."""

import re
from typing import NamedTuple

from tuner.objectives.source.syntax.flow import (
    Value,
    constant,
    name_of,
    number_of,
    origins,
    sources,
)
from tuner.objectives.source.syntax.nodes import Function, Node, Op, Variable

GENERATOR = re.compile(
    r"(?i)rand|rng|rnd|xor_?(shift|\d)|xoshiro|xoroshiro|splitmix|pcg|lcg|mt19937|\bmt\b|\bxs\b"
    r"|engine|\bgen\b|uniform|\bnext_?(int|double|float|long|[uif]\d+|usize)|gen_range"
)
_CHANCE = re.compile(r"(?i)(gen|next|random|rand)_?bool|bernoulli\w*|chance|coin|flip|with_prob\w*")
_NOT_A_DRAW = re.compile(r"(?i)len|size|count|gauss|normal\w*|choices?|sample|seed|new|exp|log|ln")
_SMALLEST_MULTIPLIER = 16807  # Park and Miller's
_INCLUSIVE = re.compile(r"randint|uniform_int_distribution|new_inclusive")


class Draw(NamedTuple):
    """A uniform draw below `high`, which is None for a share of 1 or a range that is not seen.

    `size` is the expression that gives the range.
    """

    high: float | None = None
    size: Value | None = None


def is_chance(call: Node) -> bool:
    """Return whether a call is true with the probability that it is given."""
    return call.op is Op.CALL and bool(_CHANCE.fullmatch(call.text)) and len(call.args) == 1


def draw_of(value: Value, depth: int = 0) -> Draw | None:
    """Return the draw that a value is, if it is one."""
    node = value.node
    if depth > 8:
        return None
    if node.op is Op.CALL and _is_generator_call(value):
        return _range_of_call(value)
    if node.is_binary("%", "*", "/", "&", ">>", "+"):
        return _range_of_operation(value, depth)
    if node.op in (Op.NAME, Op.FIELD) and node.variable and _is_state(node.variable):
        return Draw()
    inner = sources(value)
    if inner is None and node.op is Op.NAME and node.variable:  # It may be counted down.
        given = node.variable.definitions
        is_counted_down = {definition.operator for definition in given} == {"=", "-="}
        inner = [value.at(d.value) for d in given if d.operator == "=" and is_counted_down]
    draws = [draw_of(each, depth + 1) for each in (inner or [])[:3]]
    return draws[0] if draws and all(draws) else None


def _is_generator_call(value: Value) -> bool:
    call = value.node
    if _NOT_A_DRAW.fullmatch(call.text) or any(map(_has_a_loop, call.callees)):
        return any(map(_scrambles, call.callees)) or call.text in ("rand", "next")
    holder = call.receiver or call
    kinds = [holder.variable.type] if holder.variable else []
    kinds += [each.node.detail for each in origins(value.at(holder)) if holder is not call]
    kinds += [function.owner for function in call.callees]
    is_named = GENERATOR.search(" ".join([call.detail, *kinds]))
    return bool(is_named) or any(map(_scrambles, call.callees))


def _is_state(variable: Variable) -> bool:
    """Whether the steps of a xorshift or a linear congruential generator change a variable."""
    for value, _, operator in variable.definitions:
        if operator == "^=" and value.is_binary("<<") and value.args[0].variable is variable:
            return True
        while value.op is Op.CAST or value.is_binary("%", "&", "+"):
            value = value.args[0]
        if value.is_binary("*") and any(side.variable is variable for side in value.args):
            return any(map(_is_multiplier, value.args))
    return False


def _is_multiplier(node: Node) -> bool:
    number = number_of(node) or 0
    return number >= _SMALLEST_MULTIPLIER and number % 2 == 1


def _has_a_loop(function: Function) -> bool:
    """A function such as `random_solution` does more than to draw."""
    is_method = GENERATOR.search(function.owner)
    return not is_method and function.has_a_loop


def _scrambles(function: Function) -> bool:
    """Whether it is a generator written by hand: a xorshift, or one with a long multiplier."""
    nodes = function.nodes
    if function.parameters or len(nodes) >= 150:
        return False
    signs = {node.text.removesuffix("=") for node in nodes}
    has_multiplier = any(node.op is Op.NUMBER and len(node.text) > 15 for node in nodes)
    mixes = {"^", "<<", ">>"} <= signs or (has_multiplier and "*" in signs)
    return mixes and any(node.op is Op.ASSIGN for node in nodes)


def _range_of_call(value: Value) -> Draw:
    call = value.node
    maker = call.receiver if call.text == "()" else None
    if call.variable and not call.callees and len(call.args) == 1:  # as in `dist(engine)`
        made = [d.value for d in call.variable.definitions if d.value.op is Op.CALL]
        maker = next(iter(made), None)
    if maker:
        call, value = maker, value.at(maker)
    if not call.args or call.text in ("sample", "gen"):
        inner = [draw for each in sources(value) or [] if (draw := draw_of(each, 5))]
        return next(iter(inner), Draw())
    size, is_inclusive = value.args[-1], bool(_INCLUSIVE.fullmatch(call.text))
    if size.node.op is Op.RANGE and size.args:
        size, is_inclusive = size.args[-1], size.node.text == "..="
    high = constant(size)
    return Draw(None if high is None else high + is_inclusive, size)


def _range_of_operation(value: Value, depth: int) -> Draw | None:
    sign, (left, right) = value.node.text, value.args
    draw = draw_of(left, depth + 1)
    if draw is None and sign in "*+":
        draw, right = draw_of(right, depth + 1), left
    if draw is None:
        return None
    number = constant(right)
    if sign == "%":
        return Draw(number, right)
    if sign == "&":
        return Draw(number and number + 1, right)
    if number is None:
        is_unit = sign == "/" or "MAX" in name_of(right.node).upper()
        return Draw() if is_unit else Draw(None, right) if sign == "*" else None
    if sign == "+":
        return Draw(draw.high and draw.high + number, draw.size)
    if sign == "*" and number > 1:
        return Draw((draw.high or 1) * number, right)
    if sign == "/" and draw.high and number:
        return Draw(draw.high / number)
    return Draw()
