"""Which definitions of a variable are in force where it is used."""

from tuner.objectives.source.syntax.nodes import Definition, Node, Op


def reaching(use: Node) -> list[Definition]:
    """Return the definitions of a variable that may be in force at one of its uses."""
    assert use.variable
    definitions = use.variable.definitions
    if len(definitions) < 2:
        return definitions
    own = [d for d in definitions if d.place.function is use.function and d.place.op is Op.ASSIGN]
    outermost = use.loops()[-1:]
    assigned = (d for d in own if d.operator == "=" and not is_default(d))
    certain = [d for d in assigned if _always_before(d.place, use)]
    is_shared = len(own) < len(definitions) and not use.variable.parameter_of
    since = certain[-1].place.start if certain else -1
    found = []
    for definition in definitions:
        place = definition.place
        if definition not in own:
            is_earlier = place.function is None or not is_shared
            keeps = not (certain and is_earlier)
        elif place.end > use.start and not place.holds(use):
            loop = next((loop for loop in use.loops() if loop.holds(place)), None)
            again = loop and not (certain and loop.holds(certain[-1].place))
            keeps = bool(again) or (is_shared and not certain and not outermost)
        else:
            keeps = place.start >= since and (bool(outermost) or not place.holds(use))
        if keeps:
            found.append(definition)
    return found


def _always_before(assignment: Node, use: Node) -> bool:
    if assignment.end > use.start or assignment.args[0].op is Op.INDEX:
        return False
    if any(node.variable is use.variable for node in assignment.args[1].walk()):
        return False
    for up in assignment.ancestors():
        if up.holds(use):
            return up.op is not Op.CHOICE
        if up.op in (Op.CHOICE, Op.LOOP, Op.BINARY) or "try" in up.text or "case" in up.text:
            return False
    return True


def is_default(definition: Definition) -> bool:
    """Return whether it gives a parameter's default value."""
    function = definition.place.function
    return bool(function and definition.place.parent is function.node.args[0])
