"""Finding, before any run, the parameters whose names a solver does not contain.

This only searches for text, and stays silent when in doubt. `check` and the study find the other
unused parameters from runs.
"""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from solvers.parameters.settings import MIX
from tuner.core.findings import Finding, unused_parameter
from tuner.objectives.command.programs import ARCHIVES, is_binary, is_program
from tuner.objectives.command.sources import is_source, walk_project
from tuner.objectives.command.spec import CommandSpec

_MAX_FOLDERS, _MAX_BYTES = 500, 64 << 20  # A larger project is not searched.


def find_unused_parameters(
    names: Sequence[str], spec: CommandSpec, files: Sequence[Path]
) -> list[Finding]:
    """Find the names that are in none of the solver's commands, programs and sources.

    Parameters
    ----------
    names
        The variables that the solver is given.
    spec
        The commands, and the folder that holds the sources.
    files
        The solver's programs and data files, after the build.

    Returns
    -------
    list of Finding
        One for each such name. It is empty if the solver cannot be searched.
    """
    argv = [arg for step in spec.steps if step.solves for arg in step.argv]
    has_inline_code = any(" " in arg for arg in argv)
    if not (files or has_inline_code) or any(path.suffix in ARCHIVES for path in files):
        return []
    folders = list(islice(walk_project(spec.home), _MAX_FOLDERS + 1))
    programs = list(filter(is_program, files))
    binaries = list(filter(is_binary, programs))
    # A script may load other scripts in its own language.
    script_endings = {path.suffix for path in programs if path.suffix and path not in binaries}
    project = (path for _, paths in folders for path in paths)
    sources = {*files, *(p for p in project if is_source(p) or p.suffix in script_endings)}
    sources = {p for p in sources if p not in binaries and p.is_file() and os.access(p, os.R_OK)}
    size = sum(path.stat().st_size for path in (*binaries, *sources))
    if len(folders) > _MAX_FOLDERS or size > _MAX_BYTES:
        return []

    text = "\n".join([*argv, *(path.read_text("latin-1") for path in sources)])
    compiled = "\0".join(path.read_text("latin-1") for path in binaries)
    missing = [name for name in names if not (_in_binary(name, compiled) or _in_text(name, text))]
    weights = {name for name in names if name.startswith(MIX)}
    other_words = set(re.findall(r"\w+", text)).difference(names)
    has_other_weight = any(word.startswith(MIX) for word in other_words)
    if len(weights) > 1 and len(weights.intersection(missing)) == 1 and not has_other_weight:
        # Weights sum to 1, so a solver need not read the last one.
        missing = [name for name in missing if name not in weights]

    findings = []
    for name in missing:
        evidence = "the solver does not contain this name."
        for similar in get_close_matches(name, other_words, 1, 0.8):
            evidence += f" It contains {similar!r}: is one of the two misspelt?"
        findings.append(unused_parameter(name, evidence))
    return findings


def _in_text(name: str, text: str) -> bool:
    """Look for the name, or for a part that is joined to the rest, as in "mix_" + move."""
    forms = [rf"\b{name}\b"]
    for cut in re.finditer(r"(?<=_)|(?=_)|(?<=\D)(?=\d)|(?<=[a-z])(?=[A-Z])", name):
        start, end = name[: cut.start()], name[cut.start() :]
        if start:
            forms.append(rf"""\b{start}(["'{{%$]|\s*##)""")
        if len(end) > 1:
            forms.append(rf"""(["'}}]|%s){end}\b""")
    return bool(re.search("|".join(forms), text, re.IGNORECASE))


def _in_binary(name: str, compiled: str) -> bool:
    # A compiler may store a short string in pieces of four or eight bytes.
    return name[:4] in compiled and name[-2:] in compiled
