"""From the expression of a temperature to its term."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.clocks import Clocks
from tuner.objectives.source.finding.counts import is_count
from tuner.objectives.source.finding.draws import draw_of
from tuner.objectives.source.finding.terms import (
    UNKNOWN,
    Form,
    Term,
    choice,
    combined,
    function_name,
)
from tuner.objectives.source.syntax.flow import Value, factors, name_of, number_of, origins, sources
from tuner.objectives.source.syntax.nodes import Definition, Op, Variable
from tuner.objectives.source.syntax.reaching import reaching

_MAX_DEPTH, _MAX_TERMS, _MAX_SOURCES = 30, 3000, 16
_SCORE = re.compile(r"(?i).*(score|cost|eval|energy|delta|diff|gain|loss|penalty).*|d[es]?")
_SPACED = ("linspace", "geomspace")
_SURELY_PROGRESS = re.compile(r"(?i)progress|time_?(passed|ratio|frac)")
_PROGRESS = re.compile(r"(?i).*(progress|ratio|elapsed|time|frac|step|iter).*|[tpxr]")
_SELF = Term(Form.SELF)


class Expansion:
    """Turns expressions into terms."""

    def __init__(self, clocks: Clocks) -> None:
        self._clocks = clocks
        self._known: dict[Value, Term] = {}
        self._updating: list[Variable] = []
        self._depth = 0

    def term(self, value: Value) -> Term:
        if self._updating and value.node.variable is self._updating[-1]:
            return _SELF
        if value not in self._known:
            if self._depth > _MAX_DEPTH or len(self._known) > _MAX_TERMS:
                return UNKNOWN
            self._known[value] = UNKNOWN  # A value that depends on itself is data.
            self._depth += 1
            self._known[value] = self._expand(value)
            self._depth -= 1
        return self._known[value]

    def _expand(self, value: Value) -> Term:
        node = value.node
        if number_of(node) is not None:
            return UNKNOWN if isinstance(number_of(node), bool) else Term(Form.LITERAL, node=node)
        if node.op in (Op.NAME, Op.FIELD) and _is_score(node.text):
            return UNKNOWN
        if self._clocks.is_running(value) and not _has_temperature(value):
            is_left = node.is_binary("-") and not self._clocks.is_running(value.args[0])
            return Term(Form.PROGRESS, signs=(-1 if is_left else 1,))
        if node.is_binary("*", "/"):
            return self.product(factors(value))
        if node.op is Op.NEGATE:
            return combined(Form.SUM, [self.term(value.args[0])], [-1])
        if node.is_binary("+", "-"):
            signs = [1, 1 if node.text == "+" else -1]
            return combined(Form.SUM, list(map(self.term, value.args)), signs)
        if node.text == "recip":
            return combined(Form.PRODUCT, list(map(self.term, value.operands)), [-1])
        if name := function_name(node):
            return self._function(name, value)
        if node.op is Op.CALL and node.text in _SPACED and node.args[1:]:
            return self._spaced(value)
        if node.op is Op.CALL:
            has_loop = any(function.has_a_loop for function in node.callees)
            if has_loop or (draw_of(value) and not names.is_temperature(node.text)):
                return UNKNOWN
        is_item = node.text in ("first", "second") or node.text.isdigit()
        if node.op in (Op.NAME, Op.FIELD) and node.variable and not is_item:
            term = self._variable(value)
            return Term(Form.PROGRESS, signs=(1,)) if _is_progress(node.text, term) else term
        return self._either(sources(value))

    def _either(self, values: Sequence[Value] | None) -> Term:
        if values is None or len(values) > _MAX_SOURCES:
            return UNKNOWN
        return choice(list(map(self.term, values)))

    def _spaced(self, call: Value) -> Term:
        """NumPy's `linspace(first, last, n)`, or `geomspace`."""
        first, last = map(self.term, call.args[:2])
        progress = Term(Form.PROGRESS, signs=(1,))
        if call.node.text == "linspace":
            return Term(Form.FUNCTION, (first, last, progress), name="lerp")
        ratio = Term(Form.PRODUCT, (last, first), (1, -1))
        fall = Term(Form.FUNCTION, (ratio, progress), name="pow")
        return Term(Form.PRODUCT, (first, fall), (1, 1))

    def _function(self, name: str, value: Value) -> Term:
        args = list(map(self.term, value.operands))
        if name in ("max", "min") and not any(
            a.has(Form.PROGRESS, Form.STEP, Form.SELF) for a in args
        ):
            return UNKNOWN if combined(Form.SUM, args, [1] * len(args)) is UNKNOWN else choice(args)
        if (
            name == "pow"
            and value.operands
            and name_of(value.operands[0].node) in ("E", "M_E", "e")
        ):
            name, args = "exp", args[1:]
        return combined(Form.FUNCTION, args, name=name)

    def product(self, parts: Sequence[tuple[Value, int]]) -> Term:
        """The clock or a count, over whatever divides it, is the progress."""
        is_running = self._clocks.is_running
        if any(power > 0 and is_running(part) for part, power in parts):
            parts = [each for part, power in parts if power > 0 for each in self._above(part)]
        terms = [self.term(part) for part, _ in parts]
        for index, (part, power) in enumerate(parts):
            if power < 0 and is_running(part):  # as in T0 / (1 + step)
                terms[index] = Term(Form.FUNCTION, (terms[index],), name="exp")
        return combined(Form.PRODUCT, terms, [power for _, power in parts])

    def _above(self, factor: Value) -> list[tuple[Value, int]]:
        """A slope such as `(T1 - T0) / LIMIT` loses its divisor too."""
        made = origins(factor)
        if len(made) == 1 and made[0].node.is_binary("/") and not self._clocks.is_running(factor):
            return [(part, 1) for part, power in factors(made[0]) if power > 0]
        return [(factor, 1)]

    def _variable(self, value: Value) -> Term:
        variable, name = value.node.variable, value.node.text
        assert variable
        is_temperature = names.is_temperature(name)
        if not is_temperature and is_count(variable):
            return UNKNOWN
        definitions = [each for each in reaching(value.node) if not _is_floor(each)]
        updates = [d for d in definitions if _is_update(d, variable)]
        if updates:
            return self._stepped(value, [d for d in definitions if d not in updates], updates)
        looped = [Value(d.value, value.calls) for d in definitions if d.operator == "in"]
        spaced = [o for each in looped for o in origins(each) if o.node.text in _SPACED]
        term = self._either(spaced or sources(value))
        in_loops = (
            Value(d.value) for d in definitions if d.place.op is Op.ASSIGN and d.place.loops()
        )
        if not term.has(Form.PROGRESS) and any(self.term(each) is UNKNOWN for each in in_loops):
            return UNKNOWN  # Its first value is overwritten by something that we cannot follow.
        if term is UNKNOWN and _PROGRESS.fullmatch(name) and not variable.definitions:
            return Term(Form.PROGRESS, signs=(1,))
        is_data = term.has(Form.UNKNOWN) and not term.has(Form.PROGRESS) and len(variable.uses) > 4
        is_zero = term.node is not None and not number_of(term.node)
        is_reset = is_zero and any(self.term(each) is UNKNOWN for each in sources(value) or [])
        return UNKNOWN if (is_data or is_reset) and not is_temperature else term

    def _stepped(self, use: Value, firsts: list[Definition], updates: list[Definition]) -> Term:
        assert use.node.variable
        only_updated = replace(use.node.variable, definitions=firsts)
        first = self._either(sources(use.at(replace(use.node, variable=only_updated, origins={}))))
        self._updating.append(use.node.variable)
        steps = [self._update(use, update) for update in updates]
        self._updating.pop()
        steps = [step for step in steps if step.literals]
        if not steps or (first is UNKNOWN and not names.is_temperature(use.node.text)):
            return first if names.is_temperature(use.node.text) else UNKNOWN
        if first.has(Form.PROGRESS):
            return first
        return Term(Form.STEP, (first, choice(steps)))

    def _update(self, use: Value, update: Definition) -> Term:
        is_local = update.place.function is use.node.function
        term = self.term(Value(update.value, use.calls if is_local else ()))
        if update.operator == "=":
            return term
        form = Form.SUM if update.operator in ("+=", "-=") else Form.PRODUCT
        return Term(form, (_SELF, term), (1, 1 if update.operator in ("+=", "*=") else -1))


def _is_score(name: str) -> bool:
    is_a_count = re.search(r"(?i)count|cnt|evals|iter", name)
    return bool(_SCORE.fullmatch(name)) and not (names.is_temperature(name) or is_a_count)


def _is_progress(name: str, term: Term) -> bool:
    """Whether it is the progress by its name, and its numbers only cut the run into parts."""
    if not _SURELY_PROGRESS.search(name) or names.is_temperature(name):
        return False
    is_bent = any(part.name not in ("", "min", "max", "clamp") for part in term.walk())
    is_cut = term.has(Form.PROGRESS) and any(number_of(n) not in (0, 1) for n in term.literals)
    return term is UNKNOWN or (is_cut and not is_bent)


def _has_temperature(value: Value) -> bool:
    """Whether it is a sum such as `T0 - step`, which is more than a count."""
    named = (name_of(each) for each in value.node.args)
    return value.node.is_binary("+", "-") and any("temp" in name.lower() for name in named)


def _is_floor(definition: Definition) -> bool:
    """Whether it is the assignment of `if (T < 1) T = 1`."""
    tests = (up.args[0] for up in definition.place.ancestors() if up.op is Op.CHOICE)
    words = {node.text for test in tests for node in test.walk()}
    is_number = definition.place.op is Op.ASSIGN and definition.operator == "="
    return is_number and {definition.place.args[0].text, definition.value.text} <= words - {""}


def _is_update(definition: Definition, variable: Variable) -> bool:
    if definition.operator not in ("=", "in"):
        return True
    is_passed_on = definition.value.variable is variable or definition.place.op is not Op.ASSIGN
    return not is_passed_on and any(n.variable is variable for n in definition.value.walk())
