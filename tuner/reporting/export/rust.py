"""Rust, as a module to paste into one file."""

from collections.abc import Sequence
from typing import ClassVar

from tuner.reporting.export.languages import Field, Language, Values, indented, paragraphs

_KEYWORDS = """
    _ Self abstract as async await become box break const continue crate do dyn else enum extern
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return
    self static struct super trait true try type typeof unsafe unsized use virtual where while yield
"""
_TYPES = {float: "f64", int: "i64", bool: "bool", str: "&'static str"}


class Rust(Language):
    reserved = frozenset(_KEYWORDS.split())
    maths: ClassVar = {name: f"f64::{name}" for name in ("exp", "floor", "min", "max")} | {
        "pow": "f64::powf",
        "log": "f64::ln",
    }
    binding = "let {} = {};"
    to_int = "{} as i64"
    to_real = "{} as f64"
    result = "{}"
    early_result = "if {} {{\n    return {};\n}}"
    move = "pub const {}: usize = {};"

    def string(self, text: str) -> str:
        whole = text.encode(errors="replace").decode()
        safe = (c if " " <= c <= "~" and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in whole)
        return f'"{"".join(safe)}"'

    def params(self, features: Sequence[str], steps: list[str], values: Values) -> list[str]:
        arguments = ", ".join(f"{self.feature(name)}: f64" for name in features)
        filled = indented(f"{field.identifier}: {value}," for field, value in values)
        body = [*steps, "Params {", *filled, "}"]
        return [f"pub fn params({arguments}) -> Params {{", *indented(body), "}"]

    def function(self, name: str, reals: Sequence[str], kind: type, body: list[str]) -> list[str]:
        arguments = ", ".join(["values: &Params", *(f"{real}: f64" for real in reals)])
        returned = "f64" if kind is float else "usize"
        return [f"pub fn {name}({arguments}) -> {returned} {{", *indented(body), "}"]

    def module(self, heading: str, fields: Sequence[Field], parts: list[list[str]]) -> str:
        members = (f"pub {field.identifier}: {_TYPES[field.kind]}," for field in fields)
        struct = ["#[derive(Clone, Copy, Debug)]", "pub struct Params {", *indented(members), "}"]
        inside = indented(paragraphs([struct, *parts]).splitlines())
        allowed = "#[allow(dead_code, non_snake_case, non_upper_case_globals)]"
        return paragraphs([[self.comment(heading), allowed, "pub mod tuned {", *inside, "}"]])
