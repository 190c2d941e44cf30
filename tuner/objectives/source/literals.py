"""Reading a literal's value, and writing another value in its style."""

import math
import re
from collections.abc import Mapping
from typing import Any

from tuner.core.sources import Kind, Literal, TunedSource
from tuner.objectives.source.files import Edit

_BOOLEANS = {"true": True, "false": False}
_BASED = re.compile(r"([-+]?\s*0[xXbBoO][\da-fA-F_']+?)(_?[iu](?:\d+|size)|[uUlLzZ]*)")
_DECIMAL = re.compile(
    r"([-+]?\s*(?:\d[\d_']*?\.?[\d_']*?|\.\d[\d_']*?)(?:[eE][-+]?\d[\d_]*?)?)"
    r"(_?[iuf](?:\d+|size)|[fFdDmMuUlLzZ]*|ns|us|ms|s|min|h)"
)
_WHOLE_SUFFIX = re.compile(r"_?[iu](\d+|size)|[uUlLzZ]+")
_REAL_SUFFIX = re.compile(r"_?f\d*|[FdDmM]")


def value_of(text: str) -> float | int | bool | None:
    """Return the value of a literal of any of our languages, or None if it is no finite number."""
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    found = _BASED.fullmatch(text) or _DECIMAL.fullmatch(text)
    if found is None:
        return None
    digits = re.sub(r"[\s_']", "", found[1])
    try:
        if found.re is _BASED:
            return int(digits, 0)
        if re.search(r"[.eE]", digits) or _REAL_SUFFIX.fullmatch(found[2]):
            return float(digits) if math.isfinite(float(digits)) else None
        return int(digits, 8 if re.match(r"[-+]?0\d", digits) else 10)
    except ValueError:
        return None


def suffix_of(text: str) -> str:
    """Return what follows a number's digits, such as "f", "ULL", "_f64" or "ms"."""
    found = _BASED.fullmatch(text) or _DECIMAL.fullmatch(text)
    return found[2] if found else ""


def spelt(literal: Literal, value: float) -> str:
    """Return the text of a value that is to replace a literal. An equal value keeps its text."""
    own, suffix = value_of(literal.text), suffix_of(literal.text)
    if value == own:
        return literal.text
    if isinstance(own, bool):
        word = "true" if value else "false"
        return word.title() if literal.text.istitle() else word
    if literal.kind is not Kind.REAL:
        point = ".0" if isinstance(own, float) else ""  # as in `1e5 as usize`
        return f"{round(value)}{point}{suffix}"
    if isinstance(own, int):
        return _real(float(value), False) + ("" if _WHOLE_SUFFIX.fullmatch(suffix) else suffix)
    return _real(float(value), "e" in literal.text.removesuffix(suffix).lower()) + suffix


def _real(value: float, with_exponent: bool) -> str:
    """The shortest text that reads back as the value. It always has a point or an exponent."""
    text = repr(value)
    if value and (with_exponent or "e" in text):
        texts = (f"{value:.{digits}e}" for digits in range(17))
        mantissa, exponent = next(each for each in texts if float(each) == value).split("e")
        return f"{mantissa}e{int(exponent)}"
    return text


def edit_for(literal: Literal, value: float) -> Edit:
    """Return the edit that gives a literal another value."""
    return Edit(literal.file, literal.start, literal.end, spelt(literal, value))


def with_twins(source: TunedSource, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of parameters, and those of their twins."""
    found = dict(values)
    for twin, name in source.twins.items():
        if name in values:
            own, other = (value_of(source.literals[each].text) or 0 for each in (name, twin))
            found[twin] = values[name] + (other - own)
    return found
