"""A temperature as a formula of the progress, with its literals as leaves."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from tuner.objectives.source.syntax.flow import number_of
from tuner.objectives.source.syntax.nodes import Node, Op
from tuner.objectives.source.syntax.uses import variables_set_by

_UNKNOWN_SIZE = 1e6  # of a score that scales a temperature
_FUNCTIONS: dict[str, Callable[..., float]] = {
    name: getattr(math, name) for name in ("pow", "exp", "exp2", "log2", "log10", "sqrt", "cos")
} | {
    "max": max,
    "min": min,
    "log": lambda x: math.log(x or 1e-200),
    "clamp": lambda x, low, high: min(max(x, low), high),
    "lerp": lambda a, b, share: a + (b - a) * share,
}
_SYNONYMS = {"ln": "log", "powi": "pow", "power": "pow", "fmax": "max", "fmin": "min"}


class Form(Enum):
    LITERAL = auto()
    UNKNOWN = auto()
    SELF = auto()  # the variable that an update changes
    PROGRESS = auto()  # with the sign -1, what is left of the run
    SUM = auto()  # with a sign for each argument
    PRODUCT = auto()  # with a power for each argument
    FUNCTION = auto()
    CHOICE = auto()
    STEP = auto()  # a first value, and an update at each step


@dataclass(frozen=True, eq=False)
class Term:
    form: Form
    args: tuple["Term", ...] = ()
    signs: tuple[int, ...] = ()
    name: str = ""  # of a function
    node: Node | None = None  # of a literal

    def walk(self) -> Iterator["Term"]:
        """Yield it and the terms in it, each once."""
        due, seen = [self], set()
        while due:
            if (term := due.pop()) not in seen:
                seen.add(term)
                yield term
                due += reversed(term.args)

    def has(self, *forms: Form) -> bool:
        return any(term.form in forms for term in self.walk())

    @property
    def literals(self) -> list[Node]:
        return list(dict.fromkeys(term.node for term in self.walk() if term.node))

    def at(self, progress: float, changed: Mapping[Node, float]) -> float:
        """Return its value, with other numbers for some literals. It must hold no choice."""
        if self.node:
            return changed.get(self.node, number_of(self.node) or 0)
        if self.form is Form.PROGRESS:
            return progress if self.signs[0] > 0 else 1 - progress
        if self.form is Form.STEP:
            return self.args[0].at(progress, changed)
        values = [arg.at(progress, changed) for arg in self.args]
        if self.form is Form.SUM:
            return sum(sign * value for sign, value in zip(self.signs, values, strict=True))
        if self.form is Form.PRODUCT:
            pairs = zip(self.signs, values, strict=True)
            return math.prod(
                value if power > 0 else 1 / (value or 1e-200) for power, value in pairs
            )
        if self.form is Form.FUNCTION:
            return _FUNCTIONS[self.name](*values)
        return _UNKNOWN_SIZE


UNKNOWN = Term(Form.UNKNOWN)


def function_name(call: Node) -> str:
    """Return the usual name of a mathematical function, or no text for another call."""
    if call.is_binary("**"):
        return "pow"
    name = re.sub(r"^(fast|my|approx)_?", "", call.text.lower()) if call.op is Op.CALL else ""
    name = _SYNONYMS.get(name, name)
    return next(
        (each for each in (name, name[:-1]) if each in _FUNCTIONS and _fits(name, each)), ""
    )


def _fits(name: str, function: str) -> bool:
    return name.removeprefix(function) in ("", "f", "l")


def combined(form: Form, args: Sequence[Term], signs: Sequence[int] = (), name: str = "") -> Term:
    """Return a term. What only shifts or limits an unknown value, as in `n + 1`, is unknown."""
    known = [arg for arg in args if arg is not UNKNOWN]
    is_guard = form is not Form.PRODUCT and len(known) < len(args) and all(map(_is_bare, known))
    return UNKNOWN if not known or is_guard else Term(form, tuple(args), tuple(signs), name)


def _is_bare(term: Term) -> bool:
    return term.node is not None and not variables_set_by(term.node)


def choice(options: Sequence[Term]) -> Term:
    """A first value that the running schedule overwrites, and one from outside, do not count."""
    known = [option for option in dict.fromkeys(options) if option is not UNKNOWN]
    running = [option for option in known if option.has(Form.PROGRESS, Form.STEP)]
    known = running or known
    if len(known) < 2:
        return known[0] if known else UNKNOWN
    return Term(Form.CHOICE, tuple(known))


def worlds(term: Term, most: int = 24) -> Iterator[Term]:
    """Yield the term with each choice made, until each option has been taken.

    Choices move on together, so the second start temperature meets the second end temperature.
    """
    taken: dict[Node, int] = {}

    def made(part: Term) -> Term:
        if part not in known:
            if part.form is Form.CHOICE:
                known[part] = made(min(part.args, key=left_to_take))
            else:
                known[part] = replace(part, args=tuple(map(made, part.args))) if part.args else part
        return known[part]

    def left_to_take(option: Term) -> int:
        return min((taken.get(literal, 0) for literal in option.literals), default=most)

    for _ in range(most):
        known: dict[Term, Term] = {}
        world = made(term)
        if all(literal in taken for literal in world.literals):
            return
        taken |= {literal: taken.get(literal, 0) + 1 for literal in world.literals}
        yield world
