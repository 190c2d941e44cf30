"""Finding the score in a run's output, and telling it from the mark of an invalid answer."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from solvers.common.errors import InputError
from tuner.core.runs import Outcome, Status
from tuner.objectives.command.spec import CommandSpec

_NUMBER = r"[-+]?(?i:nan\b|inf(?:inity)?\b|\.?\d(?:,?\d|\.\d|\.(?=e))*(?:e[-+]?\d+)?)"
_DEFAULT = re.compile(rf"Score(?<!\wScore)[ \t]*=[ \t]*(?P<score>{_NUMBER})")
_BARE = re.compile(rf"\s*({_NUMBER})\s*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_COMPLAINT = re.compile(
    r"invalid|illegal|wrong|\berror\b(?!\s*[=:]\s*[-\d])|fail|unexpected|infeasible|violat(?!ions)"
    r"|out of|exceed|too (many|few|long|short|large)|\b(not|cannot|must|WA|TLE)\b",
    re.IGNORECASE,
)
_STATISTIC = re.compile(r"[=:]\s*[-+.]?\d|^\[\w+\]|^[^A-Za-z\u0080-\uffff]*$")
_MARKS = (0.0, -1.0)  # of an invalid answer, at AtCoder and at TopCoder


class Output(NamedTuple):
    """The stdout or stderr of one step."""

    text: str
    from_scorer: bool
    is_answer: bool  # the solver's stdout


def compile_pattern(pattern: str, where: str, group: str = "score") -> re.Pattern[str]:
    """Compile a user's regular expression, in Python's syntax or in Rust's.

    Parameters
    ----------
    pattern
        It needs a group named `group`, or exactly one group.
    where
        The file and key to name in an error.
    group
        The name of the number that it finds.

    Returns
    -------
    re.Pattern
        In it, `^` and `$` match at every line.
    """
    translated = re.sub(r"(?<!\\)\(\?<(?=\w)", "(?P<", pattern)
    translated = re.sub(r"(?<!\\)\\z", r"\\Z", translated)
    for name, members in (("digit", r"\d"), ("space", r"\s"), ("alpha", "A-Za-z")):
        translated = translated.replace(f"[:{name}:]", members)
    try:
        compiled = re.compile(translated, re.MULTILINE)
    except (re.error, OverflowError) as error:
        raise InputError(f"{where}: not a valid regular expression: {error}") from None
    if group not in compiled.groupindex and compiled.groups != 1:
        what, label = ("score", "Cost") if group == "score" else ("number", group)
        example = rf"'{label}: (?P<{group}>\S+)'"
        raise InputError(f"{where}: mark the {what} with a group, as in {example}")
    return compiled


def parse_number(text: str) -> float:
    """Read a number, which may have commas between its thousands."""
    return float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)


def read_score(outputs: Sequence[Output], spec: CommandSpec) -> Outcome:
    """Find the score of a run whose steps all succeeded.

    Parameters
    ----------
    outputs
        What the steps printed. The last match in the last of them counts.
    spec
        It gives the pattern, and the scores that mark an invalid answer.

    Returns
    -------
    Outcome
        The score, or a failure if it is missing or marks an invalid answer.
    """
    found = _find(outputs, spec)
    if found is None:
        wanted = f"match for '{spec.score_pattern}'" if spec.score_pattern else "`Score = N`"
        reason = f"no {wanted} in the {'scorer' if outputs[-1].from_scorer else 'solver'}'s output"
        last = next((o.text for o in reversed(outputs) if o.text.strip()), "")
        if last:
            reason += f", which ends with {last.rstrip().rpartition(chr(10))[2][-200:]!r}"
        return Outcome(Status.NO_SCORE, reason=reason)
    text, output, match = found
    try:
        score = parse_number(text)
    except ValueError:
        return Outcome(Status.NO_SCORE, reason=f"the score {text[:80]!r} is not a number")
    if not math.isfinite(score):
        return Outcome(Status.NO_SCORE, reason=f"the score is {text[:80]}, not a finite number")
    if score not in (_MARKS if spec.invalid_scores is None else spec.invalid_scores):
        return Outcome(Status.OK, score)

    complaint = _complaint(outputs, output, match)
    topcoder = score == -1 and ", RunTime" in match.string[match.end() : match.end() + 12]
    suspect = spec.invalid_scores is not None or spec.direction == "minimize" or topcoder
    if not (suspect or complaint):
        return Outcome(Status.OK, score)
    reason = f"a score of {score:g} marks an invalid answer"
    if complaint:
        reason += f": {complaint}"
    advice = f"if {score:g} is a real score here, put invalid_scores = [] under [command]"
    return Outcome(Status.REJECTED, reason=f"{reason} ({advice})")


def _find(outputs: Sequence[Output], spec: CommandSpec) -> tuple[str, Output, re.Match[str]] | None:
    own = spec.score_pattern
    pattern = compile_pattern(own, spec.source) if own else _DEFAULT
    group = pattern.groupindex.get("score", 1)
    for output in reversed(outputs):
        # On a flood of blank lines, the common `^\s*` would take quadratic time.
        text = re.sub(r"\n\s{200,}", "\n\n", output.text) if own else output.text
        matches = [match for match in pattern.finditer(text) if match[group] is not None]
        if matches:
            return matches[-1][group].strip(), output, matches[-1]
    for output in outputs:
        if output.from_scorer and not own and (bare := _BARE.fullmatch(output.text)):
            return bare[1], output, bare
    return None


def _complaint(outputs: Sequence[Output], scored: Output, match: re.Match[str]) -> str:
    """Return the line, if any, that says what is wrong with the answer."""
    before = match.string[: match.start()].rpartition("\n")[0].strip().splitlines()
    after = match.string[match.end() :].splitlines()[1:]
    near = [*before[-1:], *after[:1]]
    if scored.from_scorer:
        others = [o.text for o in outputs if o.from_scorer and o is not scored]
        near = [*reversed(before), *after, *"\n".join(others).splitlines()]
    elif scored.is_answer:
        near += outputs[-1].text.strip().splitlines()[-1:]
    lines = [line.strip()[:300] for line in near[:100]]
    plain = [] if scored.is_answer else [line for line in lines if not _STATISTIC.search(line)]
    return next(filter(_COMPLAINT.search, lines), plain[0] if plain else "")
