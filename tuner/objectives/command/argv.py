"""Command lines without a shell: splitting them into words, and filling their placeholders."""

import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from solvers.common.errors import InputError, unknown

PLACEHOLDER = re.compile(r"(?<!\$)\{(@?[A-Za-z_]\w*)\}")  # ${NAME} belongs to a shell.
PATH_LIKE = re.compile(r"""[^\s<>|;&"'=()`]+""")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"\d?[<>]+&?|[|&]+|[;`]|\$[({]?\w+[)}]?|\n")
_SHELLS = ("sh", "bash", "dash", "zsh")
_SEVERAL_STEPS = "`build` takes a list of steps; otherwise use a script, or sh -c '...'"
_ADVICE = {
    "<": "leave it out: `run` gets the instance on stdin, and {input} is its path",
    ">": "leave it out: the stdout of `run` is kept, and {output} is its path",
    "2": "leave it out: stderr is read too, and kept when a run fails",
    "$": "write {NAME} for a parameter, or use sh -c '...'",
}


def split(line: str, where: str) -> tuple[str, ...]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\xa0\u3000"  # Spaces pasted from a page, or typed in Japanese.
    if os.name == "nt":
        lexer.escape = ""
    try:
        words = tuple(os.path.expanduser(w) if w.startswith("~/") else w for w in lexer)
    except ValueError as error:
        raise InputError(f"{where}: {str(error).lower()}") from None
    if not words or not words[0] or "\0" in line:
        raise InputError(f"{where}: should be a program and its arguments, not {line!r}")
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("_", line.strip())):
        advice = _ADVICE.get(found[0][0], _SEVERAL_STEPS)
        raise InputError(f"{where}: commands run with no shell, so {found[0]!r} fails; {advice}")
    if re.match(r"\w+=", words[0]):
        raise InputError(f"{where}: commands run with no shell; write `env {words[0]} ...`")
    return words


def check_placeholders(words: Sequence[str], known: Collection[str], where: str) -> None:
    """Refuse unknown names, but for braces in a quoted piece of code that resemble none."""
    for word in words:
        for name in PLACEHOLDER.findall(word):
            if name not in known and (" " not in word or get_close_matches(name, known, 1, 0.8)):
                raise InputError(f"{where}: {unknown('placeholder', name, known)}")


def placeholders(words: Sequence[str]) -> set[str]:
    return {name for word in words for name in PLACEHOLDER.findall(word)}


def fill(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def fill_words(words: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """A value stays one piece of text, even within the script of `sh -c`."""

    def quoted(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        opened = re.search("['\"]", _QUOTED.sub("", found.string[: found.start()]))
        quote = opened[0] if opened else ""
        text = shlex.quote(values[found[1]])
        return text if text == values[found[1]] else quote + text + quote

    return [
        PLACEHOLDER.sub(quoted, word) if is_shell_script(words, index) else fill(word, values)
        for index, word in enumerate(words)
    ]


def is_shell_script(words: Sequence[str], index: int) -> bool:
    return (
        index >= 2
        and re.fullmatch(r"-[a-z]*c", words[index - 1]) is not None
        and any(Path(word).stem in _SHELLS for word in words[: index - 1])
    )
