"""Whether a literal may become any real number, or must stay whole."""

import re

from tuner.core.sources import Kind
from tuner.objectives.source.files import Language
from tuner.objectives.source.finding.environment import Read
from tuner.objectives.source.finding.terms import function_name
from tuner.objectives.source.syntax.declarations import MACRO
from tuner.objectives.source.syntax.flow import number_of
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op, Variable
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import variables_set_by

_WHOLE = re.compile(
    r"\b(ato[il]l?|sto(i|u?ll?)|u?int\d*(_t)?|long|short|unsigned|size_t|(?i:u?ll)|parse(Int|Long)"
    r"|Atoi|[iu](size|\d+))\b"
)
_REAL = re.compile(r"\b(atof|sto[df]|strtod|float(64)?|double|[pP]arse(Double|Float)|f32|f64)\b")
_BOOLEAN = re.compile(r"\bbool(ean)?\b")


def kind_of(literal: Node, program: Program, is_temperature: bool, read: Read | None) -> Kind:
    """Return a literal's kind. When in doubt a whole number stays whole, which is always safe."""
    number, variables = number_of(literal), variables_set_by(literal)
    types = " ".join(variable.type for variable in variables)
    if literal.parent and literal.parent.op is Op.CAST:
        types = literal.parent.detail
    if isinstance(number, bool) or (_BOOLEAN.search(types) and number in (0, 1)):
        return Kind.BOOL
    is_whole = not (number or 0) % 1
    if is_whole and _WHOLE.search(types) and not program.is_real_type(types):
        return Kind.INT
    if read:
        words = " ".join(f"{node.text} {node.detail}" for node in read.through)
        if is_whole and _WHOLE.search(words) and not (_REAL.search(words) and types == ""):
            return Kind.INT if not program.is_real_type(types) or _parses_whole(read) else Kind.REAL
        if _REAL.search(words):
            return Kind.REAL
    if isinstance(number, float) or (
        variables and all(_holds_reals(v, program) for v in variables)
    ):
        return Kind.REAL
    if not is_temperature or program.language is Language.RUST:
        return Kind.INT
    if program.language is Language.PYTHON:
        return Kind.REAL
    uses = [literal]
    if variables:
        uses = variables[0].uses if variables[0].type == MACRO else []
    return Kind.REAL if uses and all(_is_among_reals(use, program) for use in uses) else Kind.INT


def _parses_whole(read: Read) -> bool:
    return any(node.op is Op.CALL and _WHOLE.search(node.text) for node in read.through)


def _holds_reals(variable: Variable, program: Program) -> bool:
    return program.is_real_type(variable.type)


def _is_real(node: Node, program: Program) -> bool:
    if node.op is Op.BINARY or node.op is Op.NEGATE:
        return any(_is_real(side, program) for side in node.args)
    if node.op is Op.CAST:
        return program.is_real_type(node.detail)
    if node.variable and node.op is not Op.CALL:
        is_inferred = node.variable.type in ("", "auto", "var", MACRO)
        firsts = node.variable.definitions[:1] if is_inferred else []
        inferred = (each.value for each in firsts if each.value.end <= node.start)
        return _holds_reals(node.variable, program) or any(_is_real(v, program) for v in inferred)
    return isinstance(number_of(node), float) or function_name(node) not in ("", "min", "max")


def _is_among_reals(node: Node, program: Program) -> bool:
    """Whether a whole number is turned into a real one before anything could round it."""
    up = node.parent
    if variables := variables_set_by(node):
        return all(_holds_reals(variable, program) for variable in variables)
    if up is None:
        return False
    if up.op is Op.BINARY:
        is_exact = up.text in ("+", "-", "*")
        beside_real = any(_is_real(side, program) for side in up.args if side is not node)
        return beside_real or up.text in COMPARISONS or (is_exact and _is_among_reals(up, program))
    return _is_real(up, program) or (up.op is Op.NEGATE and _is_among_reals(up, program))
