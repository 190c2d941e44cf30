"""The comment `tune`, with which a source switches a constant on."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from solvers.common.errors import InputError
from tuner.objectives.source.files import SourceFile, descendants, text_of
from tuner.objectives.source.syntax.flow import number_of
from tuner.objectives.source.syntax.nodes import Node

_NUMBER = r"[-+]?(?:\d[\d_]*(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MARK = re.compile(
    rf"(?i)[/*#!\s]*@?tune\b[\s:=(\[]*(?:in\b|from\b|range\b)?[\s:=(\[]*"
    rf"(?:(?P<low>{_NUMBER})(?:\s*(?:\.\.[.=]?|[,:~;-]|to)\s*|\s+)(?P<high>{_NUMBER}))?"
    r"[\s,:)\]]*(?P<log>log\b)?[\s)\]]*(?:\*/|$|(?(low).*|[-,;(].*))",
    re.DOTALL,
)
_HINT = re.compile(rb"(?i)tune")


class Mark(NamedTuple):
    """A comment, which applies to the code from `start` to `end`. `keys` hold its range."""

    file: str
    line: int
    start: int
    end: int
    ends_line: bool
    keys: dict[str, Any]


def marks_in(file: SourceFile) -> Iterator[Mark]:
    """Yield the comments `tune` that follow some code."""
    if not _HINT.search(file.data):
        return
    for start, text in _comments(file):
        line_start = file.data.rfind(b"\n", 0, start) + 1
        if (found := _MARK.fullmatch(text.strip())) and file.data[line_start:start].strip():
            keys: dict[str, Any] = {e: float(found[e]) for e in ("low", "high") if found[e]}
            keys |= {"log": True} if found["log"] else {}
            after = file.data[start + len(text.encode()) :].partition(b"\n")[0]
            line = file.data.count(b"\n", 0, start) + 1
            yield Mark(file.name, line, line_start, start, not after.strip(), keys)


def _comments(file: SourceFile) -> Iterator[tuple[int, str]]:
    for node in descendants(file.root):
        if node.type in ("comment", "line_comment", "block_comment"):
            yield node.start_byte, text_of(node).rstrip()
        elif node.type == "preproc_arg" and (at := (node.text or b"").find(b"//")) >= 0:
            yield node.start_byte + at, (node.text or b"")[at:].decode(errors="replace")


def marked(mark: Mark, literals: Sequence[Node], is_listed: Callable[[Node], bool]) -> list[Node]:
    """Return the literals that a comment means.

    Of those on its line and within its range, these are the named constants, or else all. A
    comment in the middle of a line means the literal just before it.
    """
    on_line = [n for n in literals if n.file == mark.file and mark.start <= n.start < mark.end]
    low, high = mark.keys.get("low"), mark.keys.get("high")
    if low is not None and high is not None and on_line:
        on_line = [node for node in on_line if low <= (number_of(node) or 0) <= high]
        if not on_line:
            cause = f"no number before the comment `tune` is between {low:g} and {high:g}"
            raise InputError(f"{mark.file}:{mark.line}: {cause}")
    if not mark.ends_line:
        return sorted(on_line, key=lambda node: node.start)[-1:]
    plain = [node for node in on_line if number_of(node) not in (0, 1)]
    return list(filter(is_listed, on_line)) or plain or on_line
