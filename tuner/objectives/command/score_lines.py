"""Choosing, among the lines that say `Score = N`, the one that gives the run's score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tuner.objectives.command.capture import Output
from tuner.objectives.command.printed_numbers import (
    NUMBER,
    end_of_number,
    parse_number,
    with_plain_signs,
)

SCORE = re.compile(rf"Score(?<!\wScore)[ \t]*=(?!=)[ \t]*(?P<score>{NUMBER}|\S*)")
_BARE = re.compile(r"\s*(?P<score>[-+]?(?:\.?\d\S*|(?i:nan|inf|infinity)))\s*")
_SECOND_NUMBER = re.compile(r"([ \t]+\d+(?!\S))*")
_NEVER = re.compile(
    r"\b(max|min|maximum|minimum|init|initial|start|starting|before|target|goal|known|bound"
    r"|possible|optimal|perfect|baseline|previous|prev|old)\b"
)
_SIDE = re.compile(r"\b(debug|dbg|trace|current|average|avg|mean|relative|estimated|expected)\b|#")
_PROGRESS = re.compile(
    r"\b(iter\w*|it|step|turn|epoch|gen\w*|round|loop|phase|temp\w*|t)\W{0,3}\d|\d%"
)
_LONGEST_LABEL = 200  # characters
_SHOWN = 4  # lines in a message


class UnclearScoreError(Exception):
    """The output does not show which number is the score. The message is the run's reason."""


class _Kind(Enum):
    RESULT = auto()  # `Score = 9` at the start of a line, or `Final Score = 9`
    LABELLED = auto()  # `Best Score = 9`, `[info] Score = 9`
    PROGRESS = auto()  # `iter 5: Score = 9`
    SIDE = auto()  # `[DEBUG] Score = 9`, which counts only if there is no other
    NEVER = auto()  # `Max Score = 9`, `Initial Score = 9`


@dataclass
class ScoreLine:
    """A place in an output that may give the score. The number is `output.text[start:end]`."""

    output: Output
    start: int
    end: int

    @property
    def number(self) -> str:
        return self.output.text[self.start : self.end]

    @cached_property
    def before(self) -> str:
        """The line's text before the number."""
        return self.output.text[max(self.start - _LONGEST_LABEL, 0) : self.start].split("\n")[-1]

    @property
    def after(self) -> str:
        """The line's text after the number."""
        return self.output.text[self.end : self.end + _LONGEST_LABEL].split("\n")[0]

    @property
    def line(self) -> str:
        return (self.before + self.number + self.after).strip()

    def pattern(self, number: str = r"[-+.\d]+", rest: str = "") -> str:
        """Return the line of a study file that reads this line, and lines like it."""
        label = _any_numbers(self.before.lstrip())
        indent = r"\s*" if self.before[:1].isspace() else ""
        return f"score_pattern = '^{indent}{label}(?P<score>{number}){_any_numbers(rest)}'"


def _any_numbers(text: str) -> str:
    parts = re.split(r"\s*[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text)
    escaped = [re.escape(part).replace("\\ ", " ").replace("'", r"\x27") for part in parts]
    return r"\s*[-+.\de]+".join(escaped)


def choose_line(outputs: Sequence[Output]) -> ScoreLine | None:
    """Find the score in the output of a study that has no pattern of its own.

    Parameters
    ----------
    outputs
        What the steps printed.

    Returns
    -------
    ScoreLine or None
        None if no line gives a score.

    Raises
    ------
    UnclearScoreError
        If lines that could each be the result give different numbers.
    """
    streams = [[(_kind(line), line) for line in _lines(output)] for output in outputs]
    if not any(kind is _Kind.RESULT for stream in streams for kind, _ in stream):
        for output in outputs:
            if output.from_scorer and (bare := _BARE.fullmatch(with_plain_signs(output.text))):
                streams.append([(_Kind.RESULT, ScoreLine(output, *bare.span("score")))])
                break
    # A result also replaces all that earlier streams say, so stderr wins over stdout.
    with_result = [n for n, own in enumerate(streams) if any(k is _Kind.RESULT for k, _ in own)]
    deciding = streams[max(with_result, default=0) :]
    rivals = [line for stream in deciding for line in _rivals(stream)]
    found = [pair for stream in streams for pair in stream]
    if not rivals:
        others = [line for kind, line in found if kind is not _Kind.NEVER]
        rivals = list({(line.output, line.before): line for line in others}.values())
    if len({_value(line) for line in rivals}) > 1:
        raise UnclearScoreError(_choices("it is not clear which line gives the score", rivals))
    if found and not rivals:
        cause = "no line gives the final score"
        raise UnclearScoreError(_choices(cause, [line for _, line in found]))
    return rivals[-1] if rivals else None


def _lines(output: Output) -> list[ScoreLine]:
    lines, text = [], with_plain_signs(output.text)
    for match in SCORE.finditer(text):
        end = end_of_number(text, match.end())
        if second := _SECOND_NUMBER.match(text, end):
            end = second.end()
        lines.append(ScoreLine(output, match.start("score"), end))
    return lines


def _kind(line: ScoreLine) -> _Kind:
    label = line.before.rpartition("Score")[0].lower()
    nearest = re.split(r"[,;|\d]", label)[-1]  # The words before it describe other numbers.
    if _NEVER.search(nearest):
        return _Kind.NEVER
    if not label.strip() or re.search(r"\bfinal\W*$", nearest):
        return _Kind.RESULT
    if _SIDE.search(nearest) or re.match(r"\W*(debug|dbg|trace)\b", label):
        return _Kind.SIDE
    if _PROGRESS.search(label):
        return _Kind.PROGRESS
    return _Kind.LABELLED


def _rivals(stream: Sequence[tuple[_Kind, ScoreLine]]) -> list[ScoreLine]:
    """Return the lines of one stream that could be its result.

    A result replaces all that came before it. Another line replaces only one with the same label.
    """
    latest: dict[str, ScoreLine] = {}
    for kind, line in stream:
        if kind is _Kind.RESULT:
            latest.clear()
        if kind in (_Kind.RESULT, _Kind.LABELLED) or (kind is _Kind.PROGRESS and latest):
            latest[line.before] = line
    return list(latest.values())


def _value(line: ScoreLine) -> float | str:
    try:
        return parse_number(line.number)
    except ValueError:
        return line.number


def _choices(cause: str, lines: Sequence[ScoreLine]) -> str:
    choices: dict[str, ScoreLine] = {}
    for line in lines[-100:]:  # With a pattern, the last line on stderr wins.
        choices[line.pattern()] = line
    offers = [f"for {line.line!r}, write {key}" for key, line in list(choices.items())[-_SHOWN:]]
    message = f"{cause}. Under [command], {'; '.join(offers)}"
    for line in reversed(lines[-100:]):
        if choices[line.pattern()].output is not line.output:
            fix = "stop printing the line of the same form on stderr"
            return f"{message}; for {line.line!r} on stdout, {fix}"
    return message
