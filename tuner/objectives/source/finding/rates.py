"""The literals of a schedule that cools by a step at a time."""

from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.naming import name_of_literal
from tuner.objectives.source.finding.phases import EXPONENTIAL, LINEAR, Schedule
from tuner.objectives.source.finding.terms import Form, Term
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import number_of
from tuner.objectives.source.syntax.nodes import Node
from tuner.objectives.source.syntax.uses import variables_set_by

_SLOWEST_RATIO = 0.9  # A base of a power above this is a rate for each step.


def add_rates(term: Term, literals: list[Node], schedule: Schedule) -> None:
    """Give roles to the literals of `T *= rate` and `pow(rate, step)`."""
    if term.name == "pow" and len(term.args) == 2 and term.args[1].has(Form.PROGRESS):
        base = term.args[0].node
        if base and _SLOWEST_RATIO < (number_of(base) or 0) < 1:
            schedule.roles[base] = Role.RATE
            schedule.direct.add(base)
    if term.form is not Form.STEP:
        return
    first, update = term.args
    own = [each for each in update.literals if each in literals and each not in first.literals]
    own = [each for each in own if not _is_a_number_of_steps(each)]
    if update.name in ("max", "min"):
        floors = [each for arg in update.args if not arg.has(Form.SELF) for each in arg.literals]
        schedule.roles |= {each: Role.T1 for each in own if each in floors}
        update = next((arg for arg in update.args if arg.has(Form.SELF)), update)
        own = [each for each in own if each not in floors]
    repeated = [n for n in own if first.node and _repeats(n, first.node)]
    if first.node and repeated:  # as in T = 30, and T -= 30.0 / steps
        schedule.twins[first.node] = repeated
        own = [each for each in own if each not in repeated]
    if repeated or set(update.literals) & set(first.literals):
        # The step is worked out from both ends.
        own = [each for each in own if names.is_temperature(name_of_literal(each))] or own[:1]
        schedule.roles |= dict.fromkeys(own, Role.T1)
        schedule.direct |= set(own)
        schedule.cooling = LINEAR if update.form is Form.SUM else EXPONENTIAL
    else:
        is_factor = update.form is Form.PRODUCT and update.signs[-1] > 0
        bare = {arg.node for arg in update.args} if is_factor else set()
        for each in own:
            is_reheating = each in bare and (number_of(each) or 0) >= 1
            schedule.roles[each] = Role.OTHER if is_reheating else Role.RATE
            schedule.direct |= {each} if each in bare and not is_reheating else set()
    literals[:] = [
        each for each in literals if each in first.literals or each not in update.literals
    ]


def _is_a_number_of_steps(literal: Node) -> bool:
    """Whether it is the 900 of `T -= T0 / 900`."""
    up, number = literal.parent, number_of(literal) or 0
    is_divisor = up is not None and up.is_binary("/") and up.args[1] is literal
    return is_divisor and number > 2 and not number % 1


def _repeats(literal: Node, other: Node) -> bool:
    return number_of(literal) == number_of(other) and not variables_set_by(literal)
