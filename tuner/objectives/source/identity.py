"""What the scores of a source depend on. It never includes the path of a private copy."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from solvers.common.errors import InputError
from tuner.objectives.command.digests import digest_program
from tuner.objectives.command.objective import step_identity
from tuner.objectives.command.programs import absolute, find_programs, is_binary
from tuner.objectives.command.sources import is_source, walk_project
from tuner.objectives.command.spec import CommandSpec
from tuner.objectives.source import steps
from tuner.objectives.source.files import Language, SourceFile, language_of
from tuner.objectives.source.private_copy import place_of
from tuner.objectives.source.program import Program
from tuner.objectives.watching import digest_file

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp")
_MAX_SOURCES = 2000


def identity(spec: CommandSpec, first: Program, solver: Mapping[Path, str]) -> dict[str, Any]:
    """Return a command's identity, with the `solver_digests` in place of the built solver."""
    result = {
        **first.info.identity,
        "commands": [step_identity(step) for step in (*spec.build, *spec.steps)],
        "solver": list(solver.values()),
        "scorer": [_digest_copy(path, first) for path in first.files(solves=False)],
    }
    if spec.generate and (ready := first.command.spec.generate):
        programs = find_programs(ready, first.command.spec.home).files
        result["generator"] = [spec.generate.argv, [_digest_copy(p, first) for p in programs]]
    return result


def solver_digests(
    spec: CommandSpec, files: Mapping[str, SourceFile], first: Program
) -> dict[Path, str]:
    """Return a digest of each file that the solver is built from, or that its steps name."""
    sources = {absolute(spec.home / name): file for name, file in files.items()}
    language = next(iter(files.values())).language
    digests = {path: digest_tokens(file) for path, file in sources.items()}
    for path in sorted(set(_other_inputs(spec, sources)) - sources.keys())[:_MAX_SOURCES]:
        digests[path] = _digest_input(path, language)
    tools = [place_of(folder, first.root) for folder in steps.tool_folders(spec, sources)]
    for path in first.files(solves=True):
        if not first.is_new(path) or any(map(path.is_relative_to, tools)):
            digests.setdefault(Path(first.users_text(str(path))), _digest_copy(path, first))
    return digests


def digest_tokens(file: SourceFile) -> str:
    """Return a digest of a file's syntax tree, which leaves out comments and layout."""
    digest, stack = sha256(), [file.root]
    while stack:
        node = stack.pop()
        children = [child for child in node.children if "comment" not in child.type]
        if not children or "string" in node.type or node.is_error:
            digest.update(b"%b\0" % file.data[node.start_byte : node.end_byte].strip(b"\r\n"))
        else:
            digest.update(b"%d\0" % len(children))
            stack += reversed(children)
    return digest.hexdigest()[:32]


def _other_inputs(spec: CommandSpec, sources: Mapping[Path, SourceFile]) -> Iterator[Path]:
    """Yield the files that a build names, its build files, and the sources that it may find."""
    spec, (entry, file) = steps.for_a_copy(spec), next(iter(sources.items()))
    used = [*steps.solver_build(spec, sources), *(step for step in spec.steps if step.solves)]
    named = {path for step in used for path in steps.named_paths(step, spec.home)}
    yield from (path for path in named if _is_input(path) and os.path.isfile(path))
    if entry in named or file.language is Language.PYTHON:
        return
    tools = steps.tool_folders(spec, sources)
    for folder, paths in walk_project(spec.home):
        if any(map(folder.is_relative_to, tools)) or (folder / "CMakeCache.txt").exists():
            continue
        for path in filter(os.path.isfile, paths):
            language = language_of(path)
            is_read = language is file.language or (language is None and is_source(path))
            if is_read and path.name != "Cargo.lock":  # The first build writes it.
                yield path


def _is_input(path: Path) -> bool:
    return is_source(path) or path.suffix in (".py", ".sh")


def _digest_input(path: Path, language: Language) -> str:
    if language_of(path) is language or path.suffix in _HEADERS:
        try:
            return digest_tokens(SourceFile.read(path.parent, path.name, language))
        except InputError:
            pass
    return digest_file(path)


def _digest_copy(path: Path, program: Program) -> str:
    """A compiler may store its folder in a program, and we write it into scripts."""
    root = os.fsencode(program.root)
    content = path.read_bytes() if path.is_relative_to(program.root) else b""
    if root not in content:
        return digest_program(path)
    if not is_binary(path):
        text = program.users_text(os.fsdecode(content))
        return sha256(os.fsencode(text)).hexdigest()[:32]
    with tempfile.TemporaryDirectory(dir=program.root.parent) as folder:
        masked = Path(folder, path.name)
        masked.write_bytes(content.replace(root, bytes(len(root))))
        return digest_program(masked)
