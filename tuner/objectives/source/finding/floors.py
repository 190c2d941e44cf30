"""The temperature at which cooling stops."""

from tuner.objectives.source.finding.acceptance import Acceptance
from tuner.objectives.source.finding.counts import leaves_a_loop
from tuner.objectives.source.finding.findings import Findings
from tuner.objectives.source.finding.phases import Schedule
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import Value, constant, number_of, origins
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op
from tuner.objectives.source.syntax.uses import choice_on, variables_set_by


def add_floors(rule: Acceptance, schedule: Schedule, found: Findings) -> None:
    """What the temperature is compared with, as in `while (T > 0.01)`, is where it ends."""
    variables = {part.node.variable for part in rule.factors if part.node.op is not Op.CALL}
    ends = {Role.T0, Role.RATE} & set(schedule.roles.values())
    for use in (use for variable in variables if variable and ends for use in variable.uses):
        test = use.parent
        if not (test and test.is_binary(*COMPARISONS) and _stops_cooling(test, use)):
            continue
        limits = [o.node for side in test.args if side is not use for o in origins(Value(side))]
        for limit in (each for each in limits if number_of(each) and each not in found):
            guarded = test.parent.walk() if test.parent and test.parent.op is Op.CHOICE else ()
            same = [n for n in guarded if n is not limit and number_of(n) == number_of(limit)]
            if limit not in schedule.roles:
                schedule.roles[limit] = Role.T1
                schedule.twins[limit] = [n for n in same if use.variable in variables_set_by(n)]


def _stops_cooling(test: Node, temperature: Node) -> bool:
    """Whether a test ends the loop, or sets the temperature to a constant."""
    choice = choice_on(test)
    if choice is None or leaves_a_loop(choice):
        return True
    steps = temperature.variable.definitions if temperature.variable else []
    inside = [step for step in steps if choice.holds(step.place)]
    return any(step.operator != "=" or constant(Value(step.value)) for step in inside)
