"""Telling, before any run, that a solver cannot be reading a variable."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

from solvers.parameters.settings import MIX
from tuner.objectives.command.argv import placeholders
from tuner.objectives.command.programs import is_binary, is_program
from tuner.objectives.command.spec import CommandSpec

_SOURCES = re.compile(r"\.(c|cc|cpp|cxx|h|hh|hpp|rs|go|java|kt|cs|nim|zig|d|swift|hs|ml)$")
_SKIPPED_FOLDERS = ("target", "tools", "node_modules", "in", "out", "err", "reports", "venv")
_MAX_FOLDERS, _MAX_SOURCES, _MAX_BYTES = 500, 500, 64 << 20
# A name as the first argument of a call or an index, or as a shell's variable.
_LOOKED_UP = re.compile(r"""[(\[]\s*["'](\w+)["']|\$\{?([A-Za-z_]\w*)""")
_READS_ENVIRONMENT = re.compile(r"(?i)(get|lookup)_?env|environ|envp|\benv(::|[.\[{(])")
_CHANGES_CASE = re.compile(r"(?i)(upper|lower)(_?case)?\b")


def unread_names(names: Sequence[str], recipe: CommandSpec, files: Sequence[Path]) -> list[str]:
    """Return a warning for each name that the solver's commands, programs and sources all lack."""
    words = [word for step in recipe.steps if step.solves for word in step.words]
    programs = [path for path in files if is_program(path)]
    if any(
        path.stat().st_size > _MAX_BYTES or path.suffix in (".jar", ".pyz") for path in programs
    ):
        return []  # Its names cannot be seen.
    binaries = [path for path in programs if is_binary(path)]
    sources = list(islice(_sources(recipe.home), _MAX_SOURCES)) if binaries else []
    sources += [path for path in files if path not in binaries and _is_small(path)]
    code = [word for word in words if " " in word]
    if not (binaries or sources or code):
        return []
    text = "\n".join([*words, *(path.read_text("latin-1") for path in sources)])
    compiled = "\0".join(path.read_text("latin-1") for path in binaries)
    looked_up = {quoted or shell for quoted, shell in _LOOKED_UP.findall(text)}
    if not sources:
        looked_up |= set(re.findall(r"\0(\w{2,40})(?=\0)", compiled, re.ASCII))

    unread = {}
    for name in names:
        if name in {*placeholders(words), *looked_up} or _may_be_built(name, text):
            continue
        if re.search(rf"""["']{name}["']""", text) or (f"\0{name}\0" in compiled and not sources):
            continue
        near = _near_spelling(name, looked_up - {*names, "SEED"})
        # A macro can make a name of an identifier, so a mention counts unless there is a misprint.
        if re.search(rf"\b{name}\b", text):
            mentioned = not sources or bool(_READS_ENVIRONMENT.search(text))
        else:
            mentioned = _in_binary(name, compiled, bool(sources))
        if not mentioned or (near and sources):
            unread[name] = f" It has {near!r}: is one of the two misspelt?" if near else ""
    weights = {name for name in {*names, *looked_up} if name.startswith(MIX)}
    missing = weights & unread.keys()
    if len(missing) == 1 < len(weights) and weights <= {*names}:
        del unread[missing.pop()]  # Weights sum to 1, so the last move can be a plain `else`.
    return [
        f"{name} seems to be ignored: the solver never looks it up.{hint}"
        for name, hint in unread.items()
    ]


def _is_small(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size < _MAX_BYTES >> 4


def _sources(home: Path) -> Iterator[Path]:
    for folder, inner, files in islice(os.walk(home), _MAX_FOLDERS):
        inner[:] = sorted(n for n in inner if n not in _SKIPPED_FOLDERS and not n.startswith("."))
        yield from filter(_is_small, (Path(folder, n) for n in files if _SOURCES.search(n)))


def _may_be_built(name: str, text: str) -> bool:
    """Whether the name could be put together at run time, as in "mix_" + move or f"w{index}"."""
    for cut in re.finditer(r"(?<=_)|(?=_)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])", name):
        start, end = name[: cut.start()], name[cut.start() :]
        if start and re.search(rf"""["']{start}(["']|[{{%$])|\b{start}(\$|\s*##)""", text):
            return True
        if len(end) > 1 and re.search(rf"""(\+\s*["']|\}}|%s){end}["']""", text):
            return True
    in_another_case = re.search(rf"(?i)\b{name}\b", text)
    return bool(in_another_case and _CHANGES_CASE.search(text))


def _in_binary(name: str, compiled: str, has_sources: bool) -> bool:
    if has_sources:  # Any two letters turn up in a binary by chance.
        return f"{name}\0" in compiled if len(name) < 4 else name in compiled
    # A compiler may store a short string as pieces of four or eight bytes.
    return name[:4] in compiled and name[-2:] in compiled


def _near_spelling(name: str, others: set[str]) -> str | None:
    def plain(word: str) -> str:
        return word.lower().removeprefix("ahc_").replace("_", "").replace("0", "o")

    def likeness(other: str) -> float:
        if plain(other) == plain(name):
            return 1.0
        sibling = other[:-1] == name[:-1] and (name[-1].isdigit() or name[-1].isupper())
        return 0.0 if sibling else SequenceMatcher(None, plain(name), plain(other)).ratio()

    best = max(sorted(others), key=likeness, default=None)
    return best if best and likeness(best) >= 0.8 else None
