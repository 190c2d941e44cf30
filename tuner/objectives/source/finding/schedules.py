"""The roles of a temperature's literals, found by changing each and seeing which end moves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.acceptance import Acceptance
from tuner.objectives.source.finding.findings import Findings, Found
from tuner.objectives.source.finding.floors import add_floors
from tuner.objectives.source.finding.naming import name_of_literal
from tuner.objectives.source.finding.phases import EXPONENTIAL, LINEAR, Schedule, record
from tuner.objectives.source.finding.rates import (
    add_rates,
)
from tuner.objectives.source.finding.terms import Form, Term, function_name, worlds
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import Value, number_of
from tuner.objectives.source.syntax.nodes import Node, Op
from tuner.objectives.source.syntax.uses import variables_set_by

_NUDGE = 1e-4


class _Effect(NamedTuple):
    """d ln T / d ln literal, at the start, in the middle and at the end of a run."""

    start: float
    middle: float
    end: float


def find_schedules(rules: Sequence[Acceptance], found: Findings) -> list[Schedule]:
    """Give the temperatures their roles, and return the phases."""
    schedules = []
    for rule in rules:
        for world in worlds(rule.temperature):
            try:
                schedule = _schedule_of(world, found)
            except (ArithmeticError, ValueError, TypeError):  # It is no formula of a temperature.
                continue
            add_floors(rule, schedule, found)
            schedules += [schedule] if schedule.roles else []
    record(schedules, found)
    return schedules


def _is_structural(literal: Node) -> bool:
    """Whether it is the 1 of `1 - progress`, an exponent's base, or the like."""
    number, up = number_of(literal), literal.parent
    if variables_set_by(literal) and not (up and function_name(up) in ("pow", "min", "max")):
        return False
    while up and up.op is Op.CAST:
        literal, up = up, up.parent
    if up and function_name(up) == "pow":
        return Value(up).operands[0].node is literal and number in (2, 10)
    if up and number == 1:
        is_first = up.args[:1] == [literal]
        return up.is_binary("*", "/") or (up.is_binary("-") and is_first)
    return False


def _schedule_of(world: Term, found: Findings) -> Schedule:
    schedule = Schedule()
    literals = [
        literal
        for literal in world.literals
        if not (_is_structural(literal) or found.get(literal, Found()).role is Role.TIME_LIMIT)
    ]
    for term in world.walk():
        add_rates(term, literals, schedule)
    start = 0.0 if abs(world.at(0, {})) >= abs(world.at(1, {})) else 1.0
    scales_both = False
    scaling: set[Node] = set()
    for literal in literals:
        if literal in schedule.roles or _only_limits_progress(literal, world, literals):
            continue
        twins = _twins(literal, literals)
        if twins[0] is not literal:
            continue
        effect = _effect(world, twins, start)
        if role := _role_by(effect):
            schedule.roles[literal] = role
            schedule.twins.setdefault(literal, twins[1:])
            at_its_end = effect.start if role is Role.T0 else effect.end
            if abs(abs(at_its_end) - 1) < 0.01:
                scaling.add(literal)
            if abs(at_its_end - 1) < 0.01 or (number_of(literal) == 0 and role is Role.T1):
                schedule.direct.add(literal)
            scales_both |= role is Role.T0 and abs(effect.end) > 0.5 and world.has(Form.PROGRESS)
        elif abs(effect.middle) > 1e-6 and variables_set_by(literal):  # It bends the curve.
            schedule.roles[literal] = Role.OTHER
    if scales_both:  # The end is given as a share of the start.
        schedule.direct -= set(schedule.tuned(Role.T1))
    _trust_names(schedule, world, literals)
    for role in (Role.T0, Role.T1):
        ranked = sorted(schedule.tuned(role), key=lambda n: _likeness(n, n in scaling))
        schedule.spare |= set(ranked[:-1])
    schedule.spare |= {node for node in schedule.tuned(Role.T0) if number_of(node) == 0}
    schedule.cooling = schedule.cooling or _cooling(world, start)
    return schedule


def _twins(literal: Node, literals: list[Node]) -> list[Node]:
    """A bare number that a formula repeats, as in `9 + (1 - 9) * x`, is one constant."""
    if variables_set_by(literal):
        return [literal]
    same = (each for each in literals if number_of(each) == number_of(literal))
    return [n for n in same if n.function is literal.function and not variables_set_by(n)]


def _only_limits_progress(literal: Node, world: Term, literals: list[Node]) -> bool:
    for term in world.walk():
        if term.name in ("min", "max", "clamp") and any(arg.node is literal for arg in term.args):
            inner = (each for arg in term.args if not arg.node for each in arg.literals)
            return not any(each in literals for each in inner)
    return False


def _effect(world: Term, literals: list[Node], start: float) -> _Effect:
    number = number_of(literals[0]) or 0
    nudge = _NUDGE * (number or abs(world.at(start, {})) or 1)
    changed = dict.fromkeys(literals, number + nudge)

    def at(progress: float) -> float:
        before, after = world.at(progress, {}), world.at(progress, changed)
        if abs(after - before) < 1e-13 * abs(world.at(start, {})) and not before:
            return 0.0
        return (after - before) / abs(before) / _NUDGE if before else 1.0

    effect = _Effect(at(start), at(0.5), at(1 - start))
    # Rounding hides a tiny end beside a large start, or shows a start in it.
    is_tiny = abs(world.at(1 - start, {})) < 1e-7 * abs(world.at(start, {}))
    if is_tiny and abs(effect.start) < 1e-6 and abs(number) < 1e-7 * abs(world.at(start, {})):
        large = world.at(1 - start, dict.fromkeys(literals, world.at(start, {})))
        return _Effect(0.0, 0.0, float(large > world.at(1 - start, {})))
    return effect._replace(end=0.0) if is_tiny and abs(effect.start) > 0.5 else effect


def _role_by(effect: _Effect) -> Role | None:
    if abs(effect.start) > 0.01 and abs(effect.start) >= abs(effect.end) - 0.01:
        return Role.T0
    return Role.T1 if abs(effect.end) > 0.01 else None


def _trust_names(schedule: Schedule, world: Term, literals: list[Node]) -> None:
    """Where the progress is not seen, or an end is scaled by a score, the ends may be mixed up."""
    named = {n: role for n in literals if (role := names.schedule_role(name_of_literal(n)))}
    if set(named.values()) == {Role.T0, Role.T1} and not world.has(Form.PROGRESS, Form.STEP):
        schedule.roles, schedule.direct = named, set(filter(variables_set_by, named))
    said = {node: names.schedule_role(name_of_literal(node)) for node in schedule.roles}
    pairs = {(schedule.roles[node], role) for node, role in said.items() if role}
    if pairs == {(Role.T0, Role.T1), (Role.T1, Role.T0)}:
        other = {Role.T0: Role.T1, Role.T1: Role.T0}
        schedule.roles = {node: other.get(role, role) for node, role in schedule.roles.items()}


def _likeness(literal: Node, scales_its_end: bool) -> tuple[bool, ...]:
    name = name_of_literal(literal)
    is_named = bool(names.schedule_role(name))
    return scales_its_end, is_named, names.is_temperature(name), "." in literal.text


def _cooling(world: Term, start: float) -> str | None:
    first, quarter, last = (abs(world.at(p, {})) for p in (start, abs(start - 0.25), 1 - start))
    if first == last:
        return None
    if math.isclose(quarter, 0.75 * first + 0.25 * last, rel_tol=1e-3):
        return LINEAR
    is_power = any(
        term.name in ("pow", "exp", "exp2") and not _is_divisor(term) for term in world.walk()
    )
    is_exponential = is_power and math.isclose(quarter, first**0.75 * last**0.25, rel_tol=1e-3)
    return EXPONENTIAL if is_exponential else None


def _is_divisor(term: Term) -> bool:
    """Whether it only stands for the count in `T0 / count`."""
    return term.name == "exp" and term.args[0].form is Form.PROGRESS
