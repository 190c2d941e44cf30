"""Python, in which parameters and features are keys, so that any name will do."""

from collections.abc import Sequence
from typing import ClassVar

from tuner.core.runs import Value
from tuner.reporting.export.languages import Field, Language, Values, indented, paragraphs


class Python(Language):
    maths: ClassVar = {name: f"math.{name}" for name in ("pow", "exp", "log", "floor")} | {
        "min": "min",
        "max": "max",
    }
    comment_mark = "#"
    binding = "{} = {}"
    to_int = to_real = "{}"
    result = "return {}"
    early_result = "if {}:\n    return {}"
    move = "{} = {}"

    def feature(self, name: str) -> str:
        return f"features[{self.string(name)}]"

    def read(self, field: Field) -> str:
        return f"values[{self.string(field.name)}]"

    def literal(self, value: Value) -> str:
        return ascii(value)

    def string(self, text: str) -> str:
        return ascii(text)

    def params(self, features: Sequence[str], steps: list[str], values: Values) -> list[str]:
        filled = indented(f"{self.string(field.name)}: {value}," for field, value in values)
        return ["def params(**features):", *indented([*steps, "return {", *filled, "}"])]

    def function(self, name: str, reals: Sequence[str], kind: type, body: list[str]) -> list[str]:
        return [f"def {name}({', '.join(['values', *reals])}):", *indented(body)]

    def module(self, heading: str, fields: Sequence[Field], parts: list[list[str]]) -> str:
        return paragraphs([[self.comment(heading), "import math"], *parts], gap=2)
