"""C++11 that can sit among a contest file's globals and macros: no std::max, no short names."""

from collections.abc import Sequence
from typing import ClassVar

from tuner.reporting.export.languages import Field, Language, Values, indented, paragraphs

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue contract_assert decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned
    using virtual void volatile wchar_t while xor xor_eq Params
"""
_STANDARD_MACROS = """
    BUFSIZ CLOCKS_PER_SEC DOMAIN EDOM EOF ERANGE HUGE HUGE_VAL INFINITY INT_MAX INT_MIN M_E M_PI NAN
    NDEBUG NULL OVERFLOW RAND_MAX SIZE_MAX UNDERFLOW errno linux stderr stdin stdout unix
"""
_TYPES = {float: "double", int: "long long", bool: "bool", str: "std::string"}


class Cpp(Language):
    reserved = frozenset((_KEYWORDS + _STANDARD_MACROS).split())
    maths: ClassVar = {name: f"std::{name}" for name in ("pow", "exp", "log", "floor")} | {
        "min": "std::fmin",
        "max": "std::fmax",
    }
    binding = "const double {} = {};"
    to_int = "static_cast<long long>({})"
    to_real = "static_cast<double>({})"
    result = "return {};"
    early_result = "if ({}) return {};"
    move = "constexpr int {} = {};"

    def string(self, text: str) -> str:
        # Octal escapes end after three digits, as hex ones do not; ? could start a trigraph.
        data = text.encode(errors="replace")
        safe = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data)
        return f'"{"".join(safe)}"'

    def params(self, features: Sequence[str], steps: list[str], values: Values) -> list[str]:
        arguments = ", ".join(f"double {self.feature(name)}" for name in features)
        filled = [f"{self.read(field)} = {value};" for field, value in values]
        body = [*steps, "Params values;", *filled, "return values;"]
        return [f"inline Params params({arguments}) {{", *indented(body), "}"]

    def function(self, name: str, reals: Sequence[str], kind: type, body: list[str]) -> list[str]:
        arguments = ", ".join(["const Params& values", *(f"double {real}" for real in reals)])
        returned = "double" if kind is float else "int"
        return [f"inline {returned} {name}({arguments}) {{", *indented(body), "}"]

    def module(self, heading: str, fields: Sequence[Field], parts: list[list[str]]) -> str:
        top = [self.comment(heading), "#include <cmath>"]
        if any(field.kind is str for field in fields):
            top.append("#include <string>")
        members = (f"{_TYPES[field.kind]} {field.identifier};" for field in fields)
        struct = ["struct Params {", *indented(members), "};"]
        return paragraphs([top, ["namespace tuned {"], struct, *parts, ["}  // namespace tuned"]])
