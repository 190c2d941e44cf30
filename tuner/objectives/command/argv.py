"""Command lines without a shell: splitting them into arguments, and filling their placeholders."""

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
    """Split a command line as a shell would, and refuse what needs a real shell.

    Parameters
    ----------
    line
        The command, as the user wrote it.
    where
        The file and key to name in an error.

    Returns
    -------
    tuple of str
        The program and its arguments.
    """
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\xa0\u3000"  # Spaces pasted from a page, or typed in Japanese.
    if os.name == "nt":
        lexer.escape = ""
    try:
        argv = tuple(os.path.expanduser(w) if w.startswith("~/") else w for w in lexer)
    except ValueError as error:
        raise InputError(f"{where}: {str(error).lower()}") from None
    if not argv or not argv[0] or "\0" in line:
        raise InputError(f"{where}: should be a program and its arguments, not {line!r}")
    if found := _SHELL_SYNTAX.search(_QUOTED.sub("_", line.strip())):
        advice = _ADVICE.get(found[0][0], _SEVERAL_STEPS)
        raise InputError(f"{where}: commands run with no shell, so {found[0]!r} fails; {advice}")
    if re.match(r"\w+=", argv[0]):
        raise InputError(f"{where}: commands run with no shell; write `env {argv[0]} ...`")
    return argv


def check_placeholders(argv: Sequence[str], known: Collection[str], where: str) -> None:
    """Refuse unknown placeholders. In quoted code, refuse only those that look like a known one."""
    for arg in argv:
        for name in PLACEHOLDER.findall(arg):
            if name not in known and (" " not in arg or get_close_matches(name, known, 1, 0.8)):
                raise InputError(f"{where}: {unknown('placeholder', name, known)}")


def placeholders(argv: Sequence[str]) -> set[str]:
    """Return the names in braces, such as `input` for ``{input}``."""
    return {name for arg in argv for name in PLACEHOLDER.findall(arg)}


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace each placeholder that `values` has, and leave the others."""
    return PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def fill_argv(argv: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Fill the placeholders. In the script of `sh -c`, each value is quoted for the shell."""

    def quoted(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        opened = re.search("['\"]", _QUOTED.sub("", found.string[: found.start()]))
        quote = opened[0] if opened else ""
        text = shlex.quote(values[found[1]])
        return text if text == values[found[1]] else quote + text + quote

    return [
        PLACEHOLDER.sub(quoted, arg) if is_shell_script(argv, index) else fill(arg, values)
        for index, arg in enumerate(argv)
    ]


def is_shell_script(argv: Sequence[str], index: int) -> bool:
    """Return whether argument `index` is the script of `sh -c` or a similar shell."""
    return (
        index >= 2
        and re.fullmatch(r"-[a-z]*c", argv[index - 1]) is not None
        and any(Path(arg).stem in _SHELLS for arg in argv[: index - 1])
    )
