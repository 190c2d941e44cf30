"""Finding the rules that accept a worse solution, and the temperature in each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.draws import draw_of, is_chance
from tuner.objectives.source.finding.expansion import Expansion
from tuner.objectives.source.finding.terms import UNKNOWN, Form, Term, combined, function_name
from tuner.objectives.source.syntax.flow import Value, constant, factors, name_of, origins, sources
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import destinations

_LOG_TABLE = re.compile(r"(?i)(^|_)(log|ln)_?(rand|prob|table|u|r)\w*|(next|rand|get)_?(log|ln)")
_Factors = list[tuple[Value, int]]


class Acceptance(NamedTuple):
    """A rule's place, its temperature, and the expressions that make that."""

    node: Node
    temperature: Term
    factors: list[Value]


def acceptances(program: Program, expansion: Expansion) -> list[Acceptance]:
    """Find the rules, in any of three forms.

    random < exp(delta / T)
    delta > T * log(random)
    delta < T, or T * random, where T has the name of a temperature
    """
    found = []
    for node in program.nodes:
        for parts in _temperatures_at(Value(node), expansion):
            terms, powers = [expansion.term(part) for part, _ in parts], [p for _, p in parts]
            term = combined(Form.PRODUCT, terms, powers)
            if term is not UNKNOWN:
                found.append(Acceptance(node, term, [part for part, _ in parts]))
    return found


def _temperatures_at(value: Value, expansion: Expansion) -> Iterator[_Factors]:
    node = value.node
    if exponent := _exponent(value):
        for parts in _quotients(exponent):
            if (temperature := _without_delta(parts, expansion)) and _decides(node, temperature):
                yield temperature
    elif node.is_binary("*", "/") and not (node.parent and node.parent.is_binary("*", "/")):
        parts = factors(value)
        rest = [(part, power) for part, power in parts if not _is_log_of_draw(part)]
        if len(rest) < len(parts) and _is_compared(node):
            yield [(part, power) for part, power in rest if constant(part) not in (-1, 1)]
    elif node.is_binary(*COMPARISONS):
        for one, other in (value.args, value.args[::-1]):
            if _is_log_of_draw(other):
                quotients = (_without_delta(parts, expansion) for parts in _quotients(one))
                yield from filter(None, quotients)
            elif expansion.term(other) is UNKNOWN if _thresholds(one) else False:
                falling = (Form.PROGRESS, Form.STEP)
                yield from ([(t, 1)] for t in _thresholds(one) if expansion.term(t).has(*falling))


def _exponent(value: Value) -> Value | None:
    """Return the x of exp(x), or of a power of e or 2."""
    name, operands = function_name(value.node), value.operands
    if name in ("exp", "exp2") and len(operands) == 1:
        return operands[0]
    if name == "pow" and len(operands) == 2:
        is_base = (
            name_of(operands[0].node) in ("E", "M_E", "e") or 2 <= (constant(operands[0]) or 0) < 3
        )
        return operands[1] if is_base else None
    return None


def _quotients(value: Value, depth: int = 0) -> Iterator[_Factors]:
    """Yield the factors of a value, which may stand in a variable or be clamped."""
    parts = factors(value)
    if len(parts) > 1:
        yield parts
    elif depth < 5:
        (only, _), *_ = parts
        is_clamp = function_name(only.node) in ("min", "max", "clamp")
        for each in (only.operands if is_clamp else sources(only) or [])[:8]:
            yield from _quotients(each, depth + 1)


def _without_delta(parts: _Factors, expansion: Expansion) -> _Factors:
    """Return T from the factors of delta / T. It is empty if there is no delta among them."""

    def is_delta(part: Value) -> bool:
        name, term = name_of(part.node), expansion.term(part)
        if name and names.is_temperature(name):
            return False
        return term.has(Form.UNKNOWN, Form.STEP) or part.node.is_binary("-") or constant(part) == 0

    above = [part for part, power in parts if power > 0]
    # A delta that is summed by `d += 1` looks like a count of moves.
    counts = [part for part in above if expansion.term(part).form is Form.PROGRESS]
    deltas = list(filter(is_delta, above)) or counts[:1]
    falling = (expansion.term(part) for part, power in parts if power < 0)
    if not deltas and any(term.has(Form.PROGRESS, Form.STEP) for term in falling):
        deltas = above[:1]
    if not deltas:
        return []
    kept = [(part, -power) for part, power in parts if part not in deltas]
    return [
        (part, power) for part, power in kept if constant(part) not in (-1, 1) or name_of(part.node)
    ]


def _decides(exponential: Node, temperature: _Factors) -> bool:
    """Whether it is the probability of a random event."""

    def passes(up: Node) -> bool:
        is_logistic = up.is_binary("+") and any(constant(Value(side)) == 1 for side in up.args)
        return up.is_binary("*", "/") or is_logistic or function_name(up) in ("min", "max", "clamp")

    is_named = any(names.is_temperature(name_of(part.node)) for part, _ in temperature)
    for stop, operand in destinations(exponential, passes):
        if stop.is_binary(*COMPARISONS):
            if is_named or any(draw_of(Value(side)) for side in stop.args if side is not operand):
                return True
        elif stop.op is Op.CALL and (is_chance(stop) or is_named or draw_of(Value(stop))):
            return True
    return False


def _is_log_of_draw(value: Value) -> bool:
    if _LOG_TABLE.search(name_of(value.node)):
        return True
    if value.node.op is Op.NUMBER:
        return False
    for origin in origins(value)[:4]:
        for part, _ in factors(origin)[:1]:
            if function_name(part.node) in ("log", "log2") and part.operands:
                inner = (part.at(node) for node in part.operands[0].node.walk())
                is_table = value.node.op is Op.INDEX
                if is_table or any(draw_of(each) for each in inner):
                    return True
    return False


def _is_compared(node: Node) -> bool:
    stops = destinations(node, lambda up: up.is_binary("+", "-"))
    return any(stop.is_binary(*COMPARISONS) for stop, _ in stops)


def _thresholds(side: Value) -> list[Value]:
    """Return what has the name of a temperature, in one side of a comparison."""
    terms = side.args if side.node.is_binary("+", "-") else [side]
    parts = (part for term in terms for part, power in factors(term) if power > 0)
    return [part for part in parts if names.is_temperature(name_of(part.node))]
