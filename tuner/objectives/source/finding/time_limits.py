"""Finding the time limit: what the clock is compared with, divided by, or added to."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.clocks import Clocks, is_clock_function, is_unit, unit_in
from tuner.objectives.source.finding.findings import Findings, Found
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import (
    Value,
    constant,
    factors,
    name_of,
    number_of,
    origins,
    sources,
)
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import choice_on, destinations, is_output

_DURATION = re.compile(
    r"(?i)(from_?|of)?(nano|micro|milli)?(s|secs?|seconds|minutes)(_f\d+)?|duration(_cast)?|count"
    r"|timedelta|min|max|mul_f\d+|ms"
)
_COMPARING = ("After", "Before", "isAfter", "isBefore", "alarm", "AfterFunc")
_MAX_DEPTH = 14


class _Part(NamedTuple):
    """A literal in a limit. The limit is proportional to all of those that are `scaled`."""

    literal: Node
    scaled: bool = True
    unit: float | None = None
    factor: float = 1.0


class TimeLimits:
    """Finds a program's time limits.

    Attributes
    ----------
    seconds
        The literals to scale for another length of a run, each with the limit that it sets.
    """

    def __init__(self, program: Program, clocks: Clocks) -> None:
        self._program, self._clocks = program, clocks
        self._seen: set[Value] = set()
        self.seconds: dict[Node, float] = {}

    def find(self, found: Findings) -> None:
        for node in self._program.nodes:
            for limit, unit in self._limits_at(Value(node)):
                self._seen.clear()
                self._record(self._parts(limit, 0), unit, found)
        by_use = bool(self.seconds)
        for variable in self._program.variables:
            if names.is_time_limit(variable.name):
                self._seen.clear()
                parts = [p for d in variable.definitions for p in self._parts(Value(d.value), 0)]
                is_sure = not by_use and bool(variable.uses) and "max" not in variable.name.lower()
                parts = [part._replace(scaled=part.scaled and is_sure) for part in parts]
                self._record(parts, unit_in(variable.name), found)

    def _record(self, parts: list[_Part], unit: float | None, found: Findings) -> None:
        for part in parts:
            if number := number_of(part.literal):
                found.setdefault(part.literal, Found(Role.TIME_LIMIT, stem="limit"))
                if part.scaled:
                    amount = number * part.factor
                    seconds = amount * (
                        part.unit or unit or _likely_unit(amount, isinstance(number, float))
                    )
                    self.seconds[part.literal] = max(seconds, self.seconds.get(part.literal, 0))

    def _limits_at(self, value: Value) -> Iterator[tuple[Value, float | None]]:
        """Yield the limits that one operation sets, each with the unit of its clock."""
        node, reading = value.node, self._clocks.reading
        if node.is_binary(*COMPARISONS, "+", "-") or node.text in (*_COMPARING, "Add", "plus"):
            sides = value.operands
            clock = next(filter(None, map(reading, sides)), None)
            if clock and _ends_a_phase(node):
                yield from ((side, clock.unit) for side in sides if not reading(side))
        elif node.is_binary("*", "/") and not reading(value):
            parts = _flattened(value)
            clock = next((c for part, power in parts if power > 0 and (c := reading(part))), None)
            if clock and not is_output(node):
                unit = clock.unit
                for part, power in parts:
                    if is_unit(part):
                        unit = unit / n**power if unit and (n := constant(part)) else None
                for part, power in parts:
                    named = names.is_time_limit(name_of(part.node))
                    converts = is_clock_function(node.function) and not named
                    if power < 0 and not (is_unit(part) or reading(part) or converts):
                        yield part, unit

    def _parts(self, value: Value, depth: int) -> list[_Part]:
        node = value.node
        if depth > _MAX_DEPTH or value in self._seen or self._clocks.reading(value):
            return []
        if number_of(node) is not None:
            return [] if node.text.isalpha() else [_Part(node, unit=unit_in(node.text))]
        self._seen.add(value)
        if node.is_binary("*", "/") or node.text.startswith("mul_f"):
            return self._parts_of_product(value, depth)
        if node.is_binary("+", "-"):
            return [part for side in value.args for part in self._parts(side, depth + 1)]
        if node.op is Op.CALL and node.detail.endswith("Duration::new"):
            pairs = zip(value.args, (1.0, 1e-9), strict=False)
            return [p._replace(unit=u) for arg, u in pairs for p in self._parts(arg, depth + 1)]
        inner, unit = sources(value), None
        if node.op is Op.CALL and _DURATION.fullmatch(node.text) and not node.callees:
            inner = value.args if node.args and node.text not in ("min", "max") else value.operands
            unit = unit_in(node.detail + "".join(a.text for a in node.args if a.op is Op.KEYWORD))
        elif node.op is Op.CALL and any(function.has_a_loop for function in node.callees):
            return []
        parts = [part for each in inner or [] for part in self._parts(each, depth + 1)]
        return [part._replace(unit=part.unit or unit) for part in parts]

    def _parts_of_product(self, product: Value, depth: int) -> list[_Part]:
        """One factor is the limit, and the others are shares of it or convert its unit."""
        is_method = product.node.op is Op.CALL
        written = [(each, 1) for each in product.operands] if is_method else factors(product)
        if any(self._clocks.reading(part) for part, _ in written):
            return []
        above = {part: self._parts(part, depth + 1) for part, power in written if power > 0}
        above = {part: parts for part, parts in above.items() if parts}
        if not above:
            return []
        main = max(above, key=_likeness)
        factor, unit = 1.0, None
        for part, power in written:
            if part != main:
                factor *= (constant(part) or 1.0) ** power
                unit = unit or (unit_in(name_of(part.node)) if is_unit(part) else None)
        found = [p._replace(factor=p.factor * factor, unit=p.unit or unit) for p in above.pop(main)]
        others = (parts for part, parts in above.items() if not _converts(part))
        return found + [part._replace(scaled=False) for parts in others for part in parts]


def _converts(factor: Value) -> bool:
    return is_unit(factor) or (factor.node.op is Op.NUMBER and constant(factor) in (60, 3600))


def _likeness(factor: Value) -> tuple[bool, bool, bool, bool, float]:
    name = name_of(factor.node)
    is_named = bool(name) and not names.is_share(name)
    size = abs(constant(factor) or math.inf)
    return not _converts(factor), is_named and names.is_time_limit(name), is_named, size >= 1, size


def _flattened(product: Value) -> list[tuple[Value, int]]:
    """Return its factors, with those of a named quotient such as `1 / LIMIT`."""
    parts = []
    for part, power in factors(product):
        made = origins(part)
        is_quotient = power > 0 and len(made) == 1 and made[0].node.is_binary("/")
        has_constant_divisor = is_quotient and constant(made[0].args[1]) and not is_unit(part)
        is_progress = is_quotient and constant(made[0].args[0]) is None
        parts += factors(made[0]) if has_constant_divisor and not is_progress else [(part, power)]
    return parts


def _ends_a_phase(node: Node) -> bool:
    """Whether it is a test of the clock, or leads to one, as the sum that makes a deadline does."""

    def passes(up: Node) -> bool:
        return up.is_binary("+", "-", "/") or (up.op is Op.CALL and up.text not in _COMPARING)

    def is_test(stop: Node) -> bool:
        return stop.is_binary(*COMPARISONS) or stop.text in _COMPARING

    if node.is_binary("-") and node.parent and node.parent.is_binary("/"):  # the start of a phase
        return not is_output(node)
    stops = [node] if is_test(node) else [stop for stop, _ in destinations(node, passes)]
    return any(is_test(stop) and not _is_periodic(stop) for stop in stops)


def _is_periodic(test: Node) -> bool:
    """Whether its branch only notes when to log next, by setting a variable that it tests."""
    choice = choice_on(test)
    if choice is None:
        return False
    tested = {node.variable for node in test.walk() if node.op in (Op.NAME, Op.FIELD)}
    inside = (node for branch in choice.args[1:2] for node in branch.walk())
    return any(node.op is Op.ASSIGN and node.args[0].variable in tested for node in inside)


def _likely_unit(amount: float, is_real: bool) -> float:
    """Return the unit in which a limit is between a tenth of a second and a few minutes."""
    longest = 900 if is_real else 400
    return next((unit for unit in (1.0, 1e-3, 1e-6) if amount * unit < longest), 1e-9)
