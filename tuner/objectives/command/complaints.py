"""Telling the reason for an invalid answer from the statistics that are printed with any score."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from tuner.objectives.command.capture import Output
from tuner.objectives.command.score_lines import ScoreLine

_FAULT = re.compile(
    r"invalid|illegal|wrong|incorrect|error|fail|unexpected|infeasible|impossible|violat|exceed"
    r"|duplicat|colli[sd]|overlap|overflow|conflict|mismatch|malformed|missing|unknown|forbidden"
    r"|disconnected|unreachable|unvisited|reject|panic|exception|timed? ?out|outside|n't\b"
    r"|(?<!\d )out of|too (many|few|long|short|large|small|big)|more than once"
    r"|\b(not|cannot|must|never|twice|already|bad|EOF|WA|TLE|(?-i:NG))\b"
    r"|不正|違反|重複|範囲外|超え|超過|衝突|失敗|無効|エラー|ません|错误|非法|无效|오류|ошибк",
    re.IGNORECASE,
)
_NO_FAULT = re.compile(
    r"\b(no|0|zero|without) (\w+ )?(error|violation|conflict|collision|overlap|failure|duplicate)s?"
    r"( (were |was )?(found|detected))?"
    rf"|(\b\w+ ){{0,3}}\b\w{{0,9}}({_FAULT.pattern})[\w ]*[=:]\s*(none|false|no)\b"
    r"|(違反|エラー|重複|衝突)は?(なし|ありません)",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(is_?)?(valid|feasible|ok|correct)\s*[=:]\s*(false|no|0)\b", re.IGNORECASE)
_PRAISE = re.compile(
    r"\b(valid|ok|ac|accepted|correct|feasible|done|finished|success\w*|passed|satisfied|solved"
    r"|true|yes|all|the|is|are|answer|solution|output|constraints|status|result|verdict|final)\b",
    re.IGNORECASE,
)
_LOG_TAG = re.compile(r"\[(data|info|debug|log|stat\w*)\]", re.IGNORECASE)
_NAME = r"[^\W\d][\w./#-]*"
_PAIR = re.compile(
    rf"(?P<name>{_NAME}( {_NAME}){{0,3}}) ?(\(\w+\))?\s*(?P<sign>[=:])\s*"
    r"(?P<value>[-+]?\.?\d[\d.,/e+-]*)"
    r"( ?(%|[mnu]?s|sec\w*|[KMG]i?B)(?!\w))?"
)
_PLACE = re.compile(r"\b(at|in|on|is|are|was|has|to|from)\b", re.IGNORECASE)
_MEASURE = re.compile(
    r"total|time|elapsed|count|num|length|size|cost|score|rate|ratio|memory|max|mean|(?<!s)s$",
    re.IGNORECASE,
)
_SIZE_OF_ERROR = re.compile(r"((mean|max|total|squared|abs\w*|relative) )*error", re.IGNORECASE)
_ACCUSATION = re.compile(  # It names a fault, and does not count faults.
    r"(out of|too) .*|(invalid|illegal|wrong|incorrect|bad) \w*[^\Ws](?<!count)", re.IGNORECASE
)
_LINES_READ, _LONGEST_LINE = 100, 300


class Tone(IntEnum):
    """What a line says of the answer, from the best to the worst."""

    HARMLESS = 0
    UNCLEAR = 1
    COMPLAINT = 2


class Remark(NamedTuple):
    """A line that was printed with a score."""

    tone: Tone
    text: str


_NOTHING = Remark(Tone.HARMLESS, "")


def worst_remark(outputs: Sequence[Output], scored: ScoreLine) -> Remark:
    """Return the line that most clearly says that the answer is invalid.

    All that a scorer prints is about the answer. Of a solver's log, only the lines nearest to the
    score and to the end are.

    Parameters
    ----------
    outputs
        What the steps printed.
    scored
        The line of the score.

    Returns
    -------
    Remark
        Its text is empty if every line is harmless.
    """
    own = scored.output
    label = re.sub(r"[^\W\d][\w ]*\W*$", "", scored.before)
    on_line = [_remark(text, own) for text in (label, scored.after.lstrip(" ,;"))]
    remarks = [Remark(remark.tone, scored.line) for remark in on_line if remark.tone]
    remarks += _remarks(reversed(own.text[: scored.start].split("\n")[:-1]), own)
    remarks += _remarks(own.text[scored.end :].split("\n")[1:], own)
    for other in outputs:
        if other is not own and other.from_scorer == own.from_scorer:
            remarks += _remarks(reversed(other.text.split("\n")), other)
    return max(remarks, key=lambda remark: remark.tone, default=_NOTHING)


def _remarks(nearest_first: Iterable[str], output: Output) -> list[Remark]:
    remarks = []
    for _, line in zip(range(_LINES_READ), filter(str.strip, nearest_first), strict=False):
        remark = _remark(line, output)
        if remark.tone is Tone.HARMLESS:
            continue
        if remark.tone is Tone.COMPLAINT or not output.is_answer:  # An answer may be any text.
            remarks.append(remark)
        if not output.from_scorer:
            break
    return remarks


def _remark(line: str, output: Output) -> Remark:
    line = line.strip()[:_LONGEST_LINE]
    return Remark(_tone(line, output.from_scorer), line)


def _tone(line: str, from_scorer: bool) -> Tone:
    text = _NO_FAULT.sub("", _LOG_TAG.sub("", line))
    pairs, rest = list(_PAIR.finditer(text)), _PAIR.sub("", text)
    if _FAULT.search(rest) or _DENIAL.search(text):
        return Tone.COMPLAINT
    tone = max((_tone_of_pair(pair, from_scorer) for pair in pairs), default=Tone.HARMLESS)
    if re.search(r"[^\W\d_]", _PRAISE.sub("", rest)) and not _LOG_TAG.match(line):
        return max(tone, Tone.UNCLEAR)
    return tone


def _tone_of_pair(pair: re.Match[str], from_scorer: bool) -> Tone:
    """`N = 50` is a statistic, `Parse error: 1.5` is a reason, and `Red cell: 3` may be either."""
    name = pair["name"]
    one_word = " " not in name and name.isascii()
    if _ACCUSATION.fullmatch(name):
        return Tone.COMPLAINT
    if _PLACE.search(name) and not one_word:
        return Tone.COMPLAINT if _FAULT.search(name) else Tone.UNCLEAR
    if _FAULT.search(name):
        is_zero = not pair["value"].strip("0.,")
        if is_zero and (one_word or _MEASURE.search(name)):  # `Collision count: 0`
            return Tone.HARMLESS
        if _SIZE_OF_ERROR.fullmatch(name):
            return Tone.HARMLESS if pair["sign"] == "=" else Tone.UNCLEAR
        if is_zero and _FAULT.search(name.split()[-1]):  # `Capacity violation: 0`
            return Tone.UNCLEAR
        counted_by_solver = not from_scorer and name.endswith("s")  # `failed moves = 7`
        return Tone.UNCLEAR if counted_by_solver else Tone.COMPLAINT
    if one_word or pair["sign"] == "=" or _MEASURE.search(name):
        return Tone.HARMLESS
    return Tone.UNCLEAR
