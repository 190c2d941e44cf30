"""The constants whose purpose no use shows."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.clocks import is_clock_function
from tuner.objectives.source.finding.draws import GENERATOR
from tuner.objectives.source.finding.findings import Findings
from tuner.objectives.source.finding.phases import Schedule
from tuner.objectives.source.finding.terms import function_name
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import Value, factors, number_of, origins
from tuner.objectives.source.syntax.nodes import Function, Node, Op, Variable
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import destinations, is_output, variables_set_by


def schedules_by_name(
    program: Program, found: Findings, variables: Mapping[Node, str], has_schedule: bool
) -> list[Schedule]:
    """Return the schedules that only their names show, as when a library does the annealing.

    Parameters
    ----------
    variables
        The environment variable of which a literal is the default.
    has_schedule
        Whether one was found by its use. Then only environment variables count.
    """
    named = [(literal, name) for literal, name in variables.items()]
    for variable in [] if has_schedule else program.variables:
        if names.schedule_role(variable.name) and _is_needed(variable):
            made = (o.node for d in variable.definitions for o in origins(Value(d.value)))
            named += [(literal, variable.name) for literal in made]
    for name, functions in () if has_schedule else program.functions.items():
        results = (Value(each) for f in functions if f.is_reachable for each in f.results)
        parts = (part.node for each in results for o in origins(each) for part, _ in factors(o))
        named += [(part, name) for part in parts] if names.schedule_role(name) else []
    by_role: dict[Role | None, dict[Node, str]] = {Role.T0: {}, Role.T1: {}, Role.RATE: {}}
    for literal, name in named:
        role, number = names.schedule_role(name), number_of(literal)
        role = Role.RATE if not role and names.is_rate(name, number or 0) else role
        if role and number is not None and literal not in found and not literal.text.isalpha():
            fits = 0 < number < 1 if role is Role.RATE else number > 0 or role is Role.T1
            if literal not in variables and not names.is_surely_schedule(name):
                fits = fits and _is_real(literal, program)
            by_role[role] |= {literal: name} if fits else {}
    hot, cold = ([number_of(node) or 0 for node in by_role[role]] for role in (Role.T0, Role.T1))
    is_sure = bool(hot) and (bool(by_role[Role.RATE]) or any(max(hot) > each > 0 for each in cold))
    schedules = []
    for nodes in zip_longest(*by_role.values()):
        roles = {
            node: role
            for node, role in zip(nodes, by_role, strict=True)
            if node and role and (is_sure or node in variables or _is_clear(by_role[role][node]))
        }
        schedules.append(
            Schedule(roles, set(filter(variables_set_by, roles)) | (roles.keys() & variables))
        )
    return schedules


def _is_clear(name: str) -> bool:
    """Whether a name shows a schedule, without its other end."""
    return name != "T1" and names.is_surely_schedule(name)


def _is_real(literal: Node, program: Program) -> bool:
    is_typed = any(program.is_real_type(each.type) for each in variables_set_by(literal))
    return is_typed or isinstance(number_of(literal), float)


def _is_needed(variable: Variable) -> bool:
    """Whether its value is computed with, reaches a test, or leaves the program's sight."""

    def passes(up: Node) -> bool:
        return up.is_binary("+", "-", "*", "/", "**")

    is_field = any(d.place.op is Op.KEYWORD for d in variable.definitions)
    formulas = (use.parent for use in variable.uses if use.parent)
    if is_field or any(passes(up) or function_name(up) for up in formulas):
        return True
    return any(next(destinations(use, passes), None) for use in variable.uses)


def other_constants(program: Program) -> Iterator[Node]:
    """Yield the literals that a user may want to tune: named ones, and real numbers in formulas."""
    for node in program.nodes:
        number = number_of(node) if node.op is Op.NUMBER else None
        if number is None or is_output(node) or _is_plumbing(node.function, node):
            continue
        variables = variables_set_by(node)
        if variables and not variables[0].parameter_of:
            in_table = node.parent and node.parent.op is Op.LIST and len(node.parent.args) > 3
            is_start = not number and node.function is not None
            if _is_constant(variables[0]) and not (in_table or is_start):
                yield node
        elif variables and _is_plumbing(variables[0].parameter_of, node):
            continue
        elif (variables or isinstance(number, float)) and 1e-7 < abs(number) < 1e8:
            yield from [node] if abs(number) != 1 else []


def _is_constant(variable: Variable) -> bool:
    """Whether it is only ever given numbers, and is not filled in through a reference."""
    for definition in variable.definitions:
        made = origins(Value(definition.value))
        numbers = [number_of(each.node) is not None for each in made]
        is_fixed = all(numbers) if definition.place.loops() else any(numbers)
        if definition.operator != "=" or not is_fixed:
            return False
        if definition.place.loops() and definition.place.args[0].op is not Op.DECLARE:
            return False
    is_read_in = any(use.parent and use.parent.is_binary(">>") for use in variable.uses)
    return not is_read_in


def _is_plumbing(function: Function | None, node: Node) -> bool:
    """Whether a function is a clock, or draws random numbers and no more."""
    if function is None or not GENERATOR.search(f"{function.owner} {function.name}"):
        return is_clock_function(function)
    return node.function is not function or not node.loops()
