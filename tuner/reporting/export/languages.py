"""What the exported functions need of a language, and names that are safe in one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import ClassVar, NamedTuple

from tuner.core.runs import Value


class Field(NamedTuple):
    name: str  # the parameter's
    identifier: str
    kind: type


Values = Sequence[tuple[Field, str]]  # each field with its expression


def identifiers(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """Return a distinct identifier for each name: the name itself, wherever that is allowed."""
    plain = {name: re.sub(r"\W", "_", name, flags=re.ASCII) for name in names}
    plain = {name: re.sub(r"^(?=\d|_[A-Z_]|$)", "p", text) for name, text in plain.items()}
    kept = {name for name, text in plain.items() if name == text and name not in reserved}
    taken = {*kept, *reserved}
    for name in plain:
        while name not in kept and plain[name] in taken:
            plain[name] += "_"
        taken.add(plain[name])
    return plain


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def paragraphs(parts: Iterable[Sequence[str]], gap: int = 1) -> str:
    return ("\n" * (gap + 1)).join("\n".join(part) for part in parts) + "\n"


class Language(ABC):
    """The class variables that are strings are templates for `str.format`."""

    reserved: ClassVar[Collection[str]] = ()
    maths: ClassVar[dict[str, str]]  # the names of pow, exp, log, floor, min and max
    comment_mark = "//"
    binding: ClassVar[str]  # name, real value
    to_int: ClassVar[str]  # a real that is whole
    to_real: ClassVar[str]
    result: ClassVar[str]
    early_result: ClassVar[str]  # condition, value
    move: ClassVar[str]  # name, number

    def comment(self, text: str) -> str:
        return f"{self.comment_mark} {text}"

    def call(self, function: str, *arguments: str) -> str:
        return f"{self.maths[function]}({', '.join(arguments)})"

    def let(self, name: str, value: str) -> str:
        return self.binding.format(name, value)

    def feature(self, name: str) -> str:
        return f"feature_{name}"  # A bare N is often a macro.

    def read(self, field: Field) -> str:
        return f"values.{field.identifier}"

    def literal(self, value: Value) -> str:
        return self.string(value) if isinstance(value, str) else repr(value).lower()

    @abstractmethod
    def string(self, text: str) -> str: ...

    @abstractmethod
    def params(self, features: Sequence[str], steps: list[str], values: Values) -> list[str]:
        """Return the function from features to parameters."""

    @abstractmethod
    def function(self, name: str, reals: Sequence[str], kind: type, body: list[str]) -> list[str]:
        """Return a function of the parameters and `reals`, which gives a real or a move."""

    @abstractmethod
    def module(self, heading: str, fields: Sequence[Field], parts: list[list[str]]) -> str: ...
