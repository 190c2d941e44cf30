"""Finding the whole numbers that seed a program's random number generators."""

import re

from tuner.objectives.source.finding.draws import GENERATOR
from tuner.objectives.source.syntax.flow import Value, number_of, origins
from tuner.objectives.source.syntax.nodes import Node, Op
from tuner.objectives.source.syntax.program import Program

_SEEDING = re.compile(
    r"(?i)s?rand48|srand(om)?|(set_?|with_|from_)?seed(_from_u64)?|default_rng|RandomState"
    r"|NewSource|NewPCG|(Splittable)?Random|mt19937(_64)?|minstd_rand0?|default_random_engine"
)
_SEED = re.compile(r"(?i)(rng_?|random_?|default_?)?seed_?")
# The first words of the state in Marsaglia's paper "Xorshift RNGs", which most players copy.
_USUAL_STATES = (123456789, 2463534242, 88172645463325252)


def find_seeds(program: Program) -> list[Node]:
    """Return the literals. Each generator gets at most one, or two changes could cancel."""
    given: list[Node] = []
    for node in program.nodes:
        if node.op is Op.CALL and len(node.args) in (1, 2) and _is_seeding(node):
            given.append(node.args[0])
        elif node.op is Op.NUMBER and number_of(node) in _USUAL_STATES:
            given.append(node)
        elif node.op is Op.ASSIGN and node.text == "=" and _is_state(node):
            given.append(node.args[1])
    for variable in program.variables:
        if _SEED.fullmatch(variable.name):
            given += [each.value for each in variable.definitions if each.operator == "="]
    made = [origin.node for each in given for origin in origins(Value(each))]
    made += [term for each in made if each.is_binary("+") for term in each.args]  # as in 42 + run
    numbers = (node for node in made if node.op is Op.NUMBER and type(number_of(node)) is int)
    return [node for node in dict.fromkeys(numbers) if (number_of(node) or 0) >= 0]


def _is_seeding(call: Node) -> bool:
    if call.text in ("rand48", "random"):
        return False
    is_made = call.text == "new" or (call.text[:1].isupper() and not call.receiver)
    is_made = is_made or any(each.owner == call.text for each in call.callees)
    return bool(_SEEDING.fullmatch(call.text) or (is_made and GENERATOR.search(call.detail)))


def _is_state(assignment: Node) -> bool:
    """Whether it starts a variable that a xorshift goes on to scramble."""
    variable = assignment.args[0].variable
    steps = variable.definitions if variable and assignment.args[1].op is Op.NUMBER else []
    return any(step.operator == "^=" and step.value.is_binary("<<") for step in steps)
