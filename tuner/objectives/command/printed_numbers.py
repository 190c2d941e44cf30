"""Reading a printed number whole: never only its front or its end."""

import re
from typing import NamedTuple

_SIGNS = str.maketrans("\u2212\u2013\uff0d\uff0b\uff0e\uff0c\uff1d\uff05", "---+.,=%")
_SEPARATORS = "_'\u2019\u00a0\u2009\u202f"  # between groups of digits, like the comma
_GROUPED = re.compile(
    rf"[-+]?(?!0)(\d{{1,3}}([ ,{_SEPARATORS}])\d{{3}}(\2\d{{3}})*|\d\d?(,\d\d)+,\d{{3}})(\.\d*)?"
)
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
NUMBER = r"[-+]?(?i:nan\b|inf(?:inity)?\b|(?:\d+(?:\.\d+|\.(?=e))?|\.\d+)(?:e[-+]?\d+)?)"

# What belongs to the digits before it, or changes their value.
_CONTINUATION = re.compile(
    rf"""(?:
        \d | [.,:{_SEPARATORS}]\d | \.?[eE][-+]?\d
        | (?<!\d{{4}})[ ]\d{{3}}(?!\d)
        | [ ]*(?:[-=]>|[-+*/^x\u00d7\u2192])[ ]*[-+]?\d
        | [ ]*(?:[%\u2030\u00b2\u00b3万億千兆] | (?:[kKMGB]|thousand|[mb]illion)\b(?![ ]*[=:]))
        | (?!pts?\b|points?\b)[A-Za-z]
    )*""",
    re.VERBOSE,
)
# The same for the digits after it. It is matched against reversed text.
_BEGINNING = re.compile(
    rf"(?:\d|[.,/{_SEPARATORS}]\d|[-+]?[eE]\.?\d|[xX]0|(?<=\d{{3}})[ ]\d{{1,3}}(?![\w.]))*"
    r"(?:\.(?![\w.]))?(?:-(?!-))?"
)
_REACH = 400  # characters on each side of a number


class Span(NamedTuple):
    """A part of a text."""

    start: int
    end: int


def with_plain_signs(text: str) -> str:
    """Return `text` with ASCII signs for Unicode ones. Its length stays the same."""
    return text.translate(_SIGNS)


def parse_number(text: str) -> float:
    """Read a number, which may have separators between its thousands.

    Raises
    ------
    ValueError
        If `text` is anything but one number.
    """
    text = with_plain_signs(text).strip()
    if _GROUPED.fullmatch(text):
        text = re.sub(f"[ ,{_SEPARATORS}]", "", text)
    if not _PLAIN.fullmatch(text):
        raise ValueError(text)
    return float(text)


def end_of_number(text: str, position: int) -> int:
    """Return where a number ends, given that it goes on at least until `position`."""
    rest = _CONTINUATION.match(text, position, position + _REACH)
    return rest.end() if rest else position


def captured_number(match: re.Match[str], group: int) -> Span:
    r"""Return the whole of the number that a user's pattern has found.

    A pattern that asks for what stands beside its group, as `(\d+)/\d+` does, means only that
    part. It is known by this: without that text, the pattern no longer matches.

    Parameters
    ----------
    match
        A match of the pattern.
    group
        The group that holds the number, or a part of it.

    Returns
    -------
    Span
        The number's place in `match.string`.
    """
    text, captured = with_plain_signs(match.string), match[group]
    start = match.start(group) + len(captured) - len(captured.lstrip())
    end = start + len(captured.strip())
    before = _BEGINNING.match(text[max(start - _REACH, 0) : end][::-1], end - start)
    first, last = end - (before.end() if before else end - start), end_of_number(text, end)
    if first < start and not _matches_without(match, Span(first, start)):
        first = start
    if last > end and not _matches_without(match, Span(end, last)):
        last = end
    return Span(first, last)


def parse_captured(match: re.Match[str], group: int, span: Span) -> float:
    """Read the number at `span`. Spaces within it count only if the pattern's group has them."""
    text = match.string[span.start : span.end]
    if text.count(" ") > match[group].count(" "):
        raise ValueError(text)
    return parse_number(text)


def _matches_without(match: re.Match[str], part: Span) -> bool:
    text = match.string
    first = text.rfind("\n", 0, min(match.start(), part.start)) + 1
    last = text.find("\n", max(match.end(), part.end)) + 1 or len(text)
    return match.re.search(text[first : part.start] + text[part.end : last]) is not None
