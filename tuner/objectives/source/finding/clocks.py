"""Which values run with the clock, or with the count of moves."""

import math
import re
from typing import NamedTuple

from tuner.objectives.source.finding import names
from tuner.objectives.source.syntax.flow import Value, constant, factors, name_of, sources
from tuner.objectives.source.syntax.nodes import Function, Node, Op, Variable

_CLOCK = re.compile(
    r"(?i)(utc)?now|time(_ns|r)?|clock|(perf_counter|monotonic|process_time)(_ns)?|nanotime|since"
    r"|currenttimemillis|_*rdtscp?|omp_get_wtime|(get)?tickcount\d*|gettimestamp|.*elapsed.*"
    r"|(get|cur|current|passed|run|lap)_?(time|sec|msec|ms|millis|cycle)\w*|tv_[un]?sec"
)
_CONVERSION = re.compile(
    r"(?i)count|(as|subsec|to|total|unix)_?(secs?|milli|micro|nano)\w*|(milli|micro|nano|total)?"
    r"seconds|total_seconds|duration(_cast|_since)?|time_since_epoch|between|ticks|sub"
)
_UNITS = [
    (re.compile(r"(?i)milli|msec|(_|\b|\d)ms\b|(?-i:Ms\b)"), 1e-3),
    (re.compile(r"(?i)micro|usec|(_|\b|\d)us\b"), 1e-6),
    (re.compile(r"(?i)nano|nsec|(_|\b|\d)ns\b"), 1e-9),
    (re.compile(r"(?i)minute|\dmin\b"), 60.0),
    (re.compile(r"(?i)sec|\ds\b|^time\.time$|perf_counter|monotonic|process_time|wtime"), 1.0),
]
_FREQUENCY = re.compile(r"(?i)per_?(sec|ms|clock|cycle)|freq|hz|^(nano|micro|milli)?second$")
_FIELD_CLOCK = re.compile(r"tv_[un]?sec|Elapsed\w*|(Utc)?Now|TickCount\d*")
_MAX_DEPTH = 20


class Clock(NamedTuple):
    """A reading of the clock. `unit` is in seconds, if it is known."""

    unit: float | None = None


def unit_in(text: str) -> float | None:
    """Return the unit of time that a name or a literal mentions, in seconds."""
    return next((unit for pattern, unit in _UNITS if pattern.search(text)), None)


def is_unit(value: Value) -> bool:
    """Return whether a factor only converts a time to another unit."""
    name = name_of(value.node)
    if _FREQUENCY.search(name):
        return True
    number = constant(value)
    if not number or number < 0 or names.is_time_limit(name):
        return False
    digits = abs(math.log10(number))
    return digits >= 8 or round(digits, 9) in (0, 3, 6)


def is_clock_function(function: Function | None) -> bool:
    return bool(function and _CLOCK.fullmatch(function.name))


def is_counter(variable: Variable | None) -> bool:
    """Return whether a variable counts the turns of a loop."""
    if variable is None:
        return False
    for value, _, operator in variable.definitions:
        if operator == "++" or (operator == "+=" and value.text == "1"):
            return True
        if operator == "+=" and _ends_a_loop(variable) and type(constant(Value(value))) is int:
            return True
        if operator == "in" and (value.op is Op.RANGE or name_of(value) in ("range", "count")):
            return True
    return False


def _ends_a_loop(variable: Variable) -> bool:
    return any(not loop.args[-1].holds(use) for use in variable.uses for loop in use.loops()[:1])


class Clocks:
    """Tells readings of the clock from other values, and remembers its answers."""

    def __init__(self) -> None:
        self._known: dict[Node, Clock | None] = {}
        self._depth = 0

    def reading(self, value: Value) -> Clock | None:
        """Return the clock that a value is read from. Its share of a limit is no reading."""
        node = value.node
        if node not in self._known and self._depth < _MAX_DEPTH:
            self._known[node] = None
            self._depth += 1
            self._known[node] = self._read(Value(node))
            self._depth -= 1
        return self._known.get(node)

    def _first(self, values: list[Value]) -> Clock | None:
        return next(filter(None, map(self.reading, values)), None)

    def _read(self, value: Value) -> Clock | None:
        node = value.node
        if node.is_binary("+", "-"):
            return self._first(value.args)
        if node.is_binary("*", "/"):
            return self._converted(value)
        if node.op is Op.FIELD and _FIELD_CLOCK.fullmatch(node.text):
            return Clock(unit_in(node.text))
        if node.op in (Op.CALL, Op.FIELD) and _CONVERSION.fullmatch(node.text) and not node.callees:
            inner = self._first(value.operands)
            is_seconds = node.text == "duration" and "<" in node.detail
            unit = unit_in(node.detail.rpartition(".")[2] or node.text) or is_seconds or None
            return inner and Clock(unit or inner.unit)
        if node.op is Op.CALL and node.text in ("Add", "plus", "max", "min"):
            return self._first(value.operands)
        found = self._first(sources(value) or [])
        if found is None and node.op is Op.CALL and _CLOCK.fullmatch(node.text):
            is_own = node.callees and not any(map(self._gives_a_share, node.callees))
            is_library = not node.callees and (len(node.args) < 2 or node.text == "between")
            if (is_own and not node.args and node.text not in ("Timer", "Time")) or is_library:
                return Clock(unit_in(node.detail))
        return found

    def _gives_a_share(self, function: Function) -> bool:
        divisors = (f for r in function.results for f, power in factors(Value(r)) if power < 0)
        is_share = names.is_share(function.name) or not function.results
        return is_share or any(names.is_time_limit(name_of(each.node)) for each in divisors)

    def _converted(self, product: Value) -> Clock | None:
        parts = factors(product)
        clocks = [(self.reading(part), power) for part, power in parts if self.reading(part)]
        if len(clocks) != 1 or clocks[0][1] < 0:
            return None
        unit = clocks[0][0].unit if clocks[0][0] else None
        for part, power in parts:
            if self.reading(part):
                continue
            if not is_unit(part):
                return None
            number = constant(part)
            unit = unit / number**power if unit and number else None
            if name_of(part.node) == "CLOCKS_PER_SEC":
                unit = 1.0
        return Clock(unit)

    def is_running(self, value: Value, depth: int = 0) -> bool:
        """Return whether a value is a reading of the clock, or a count of moves."""
        node = value.node
        if self.reading(value) or (node.op in (Op.NAME, Op.FIELD) and is_counter(node.variable)):
            return True
        if depth > 5:
            return False
        inner = value.args if node.is_binary("+", "-") else sources(value) or []
        return any(self.is_running(each, depth + 1) for each in inner[:4])
