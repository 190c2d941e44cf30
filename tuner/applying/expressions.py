"""A formula as one expression, to stand in the place of a literal."""

import codecs
import math
import re

from solvers.parameters.formulas import POWER, Formulas
from tuner.core.sources import Kind, Literal
from tuner.objectives.source.files import Language, SourceFile
from tuner.objectives.source.literals import suffix_of
from tuner.objectives.source.rewriting import declared_type, narrow_suffix, node_of
from tuner.objectives.source.scopes import Scopes

_FUNCTIONS = ("pow", "exp", "log", "floor", "min", "max")
_OF_C = ("pow", "exp", "log", "floor", "fmin", "fmax")
_CAPITALS = tuple(name.title() for name in _FUNCTIONS)
_CASTS = {Language.RUST: "({1} as {0})", Language.GO: "{0}({1})", Language.PYTHON: "{0}({1})"}
_REALS = {Language.RUST: "f64", Language.GO: "float64", Language.PYTHON: "float"}


class NoPlaceError(Exception):
    """A formula cannot stand where its literal is. The message says why."""


class Expression:
    """Writes a formula for one literal, with the libraries that its file already has."""

    def __init__(self, file: SourceFile, literal: Literal, formulas: Formulas) -> None:
        self.file, self.formulas, self.language = file, formulas, file.language
        self.literal, self.node = literal, node_of(file, literal)
        self.scopes = Scopes(file)
        self.real = _REALS.get(file.language, "double")

    def checked(self, name: str) -> str:
        """Return `text`, if the features have their values at the literal."""
        if not self.scopes.allows_variables(self.node):
            raise NoPlaceError("a value there is fixed before the input is read")
        for feature in self.formulas.by_parameter[name].slopes:
            if not self.scopes.holds_input(feature, self.node):
                raise NoPlaceError(f"no variable {feature} is known to hold its value there")
        return self.text(name)

    def text(self, name: str) -> str:
        """Return a parameter's formula, clamped as `Formulas.apply` does, in the literal's type."""
        formula = self.formulas.by_parameter[name]
        text = repr(float(formula.coefficient))
        for feature, slope in formula.slopes.items():
            span = self.formulas.ranges[feature]
            seen = self._clamped(self._cast(self.real, feature), span.low, span.high)
            if formula.form != POWER:
                term = self._call("log", seen) if span.log else seen
                text += f" {'-' if slope < 0 else '+'} {float(abs(slope))!r} * {term}"
            elif span.log:
                text += f" * {self._call('pow', seen, repr(float(slope)))}"
            else:
                text += f" * {self._call('exp', f'{float(slope)!r} * {seen}')}"
        text = self._clamped(text, formula.low, formula.high)
        if formula.integer:
            text = self._call("floor", f"{text} + 0.5")
        elif self.literal.kind is not Kind.REAL:
            raise NoPlaceError("the formula's value is not whole")
        wanted = self._type()
        if wanted == self.real:
            return f"({text})"
        cast = self._cast(wanted, f"({text})")
        return cast if self.language is Language.RUST else f"({cast})"

    def _clamped(self, text: str, low: float | None, high: float | None) -> str:
        for function, limit in (("max", low), ("min", high)):
            if limit is not None:
                text = self._call(function, text, repr(float(limit)))
        return text

    def _cast(self, kind: str, text: str) -> str:
        return _CASTS.get(self.language, "({0}){1}").format(kind, text)

    def _call(self, function: str, *arguments: str) -> str:
        if self.language is Language.PYTHON and function == "exp":
            function, arguments = "pow", (repr(math.e), *arguments)
        if self.language is Language.PYTHON and function == "floor":
            return f"({arguments[0]}) // 1"
        name = self._library().get(function)
        if name is None:
            raise NoPlaceError("the file does not import the maths library")
        if self.scopes.is_declared(name) or self._has(rf"#\s*define\s+{name.split(':')[-1]}\b"):
            raise NoPlaceError(f"the file has its own {name}")
        return f"{name}({', '.join(arguments)})"

    def _library(self) -> dict[str, str]:
        prefix, names = self._prefix_and_names()
        if self.language is Language.PYTHON:
            built_in = {name: name for name in ("pow", "min", "max")}
            return built_in | (
                {"log": "math.log"} if self._imports(r"import (\w+, *)*math\s*(,|$)") else {}
            )
        return {function: prefix + name for function, name in zip(_FUNCTIONS, names, strict=False)}

    def _prefix_and_names(self) -> tuple[str, tuple[str, ...]]:
        match self.language:
            case Language.RUST:
                return "f64::", ("powf", "exp", "ln", "floor", "min", "max")
            case Language.JAVA:
                return "Math.", _FUNCTIONS
            case Language.CSHARP:
                return "System.Math.", _CAPITALS
            case Language.GO if self._imports(r'(import[ (]*)?"math"'):
                return "math.", _CAPITALS
            case Language.CPP if self._imports(r"#\s*include\s*<(cmath|bits/stdc\+\+\.h)>"):
                return "std::", _OF_C
            case Language.CPP | Language.C if self._imports(r"#\s*include\s*<math\.h>"):
                # Only a C program that calls the library is known to be linked with it.
                if self.language is Language.CPP or self._has(r"\b(exp|log|pow)f?\s*\("):
                    return "", _OF_C
        return "", ()

    def _imports(self, line: str) -> bool:
        """Whether a line above the literal starts so. Python's import must be in no function."""
        indent = "" if self.language is Language.PYTHON else r"[ \t]*"
        above = self.file.data[: self.literal.start].removeprefix(codecs.BOM_UTF8)
        return bool(re.search(f"(?m)^{indent}{line}".encode(), above))

    def _has(self, pattern: str) -> bool:
        return bool(re.search(pattern.encode(), self.file.data))

    def _type(self) -> str:
        literal, node = self.literal, self.node
        suffix = suffix_of(literal.text).lower().lstrip("_")
        real, declared = literal.kind is Kind.REAL, declared_type(node)
        if self.language is Language.PYTHON:
            return "float" if real else "int"
        if self.language in (Language.RUST, Language.GO):
            # A bare number takes its type from the code around it.
            if re.fullmatch(r"[iuf]\d+|[iu]size|u?int\d*|float\d+", suffix or declared):
                return suffix or declared
            if real and not self._has(r"\b(f|float)32\b"):
                return self.real
            holder = node.parent and node.parent.parent
            if holder and holder.type in ("short_var_declaration", "var_spec") and not declared:
                return self.real if real else "int"
            raise NoPlaceError("the type of the value there is not written")
        if real:
            if self.language in (Language.JAVA, Language.CSHARP):
                suffix = suffix or narrow_suffix(self.file, literal)
            if suffix == "m":
                return "decimal"
            return "float" if suffix == "f" or declared.lower() == "float" else "double"
        if declared not in ("", "auto", "var", "Integer", "Long") and declared.isidentifier():
            return declared
        if not re.fullmatch(r"l*", suffix):
            raise NoPlaceError(f"the type of {literal.text} is not supported")
        wide = "long" if self.language in (Language.JAVA, Language.CSHARP) else "long long"
        return wide if suffix else "int"
