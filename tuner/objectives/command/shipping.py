"""Which files it takes to build and run a command on another machine."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from solvers.common.errors import InputError
from tuner.objectives.command.argv import PATH_LIKE, placeholders
from tuner.objectives.command.building import expanded
from tuner.objectives.command.programs import (
    absolute,
    find_programs,
    is_binary,
    is_program,
    mentioned,
)
from tuner.objectives.command.spec import CommandSpec, Step

_SOURCE = re.compile(
    r".*\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tpp|s|rs|go|java|kt|scala|cs|fs|nim|zig|d|swift"
    r"|hs|ml|mli|f|f90|f95|pas|cr|pyx|pxd)",
    re.IGNORECASE,
)
_MAKEFILE = re.compile(r"(GNU)?[Mm]akefile|CMakeLists\.txt|meson\.build|.*\.(mk|cmake)")
_MANIFEST = re.compile(
    r"Cargo\.(toml|lock)|rust-toolchain(\.toml)?|go\.(mod|sum)|pom\.xml|pyproject\.toml|uv\.lock"
    r"|dune(-project)?|.*\.(csproj|fsproj|sln|cabal|nimble|gradle|gradle\.kts)"
)
_C_COMPILER = re.compile(r"(.*-)?(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-?[\d.]+)?(\.exe)?")
_BUILDS_AS_IT_RUNS = re.compile(r"(?<![\w.-])(cargo|go|dotnet|uv) run\b|\bmake -|\.java\b")
_INCLUDED = re.compile(
    r"""(?:\#\s*include\s*["<]|include(?:_str|_bytes)?!\s*\(\s*"|\#\[path\s*=\s*")([^">\n]+)"""
)
_IN_MANIFEST = re.compile(r'\bpath\s*=\s*"([^"\n]+)')  # In code, it may name any private file.
_SKIPPED_FOLDER = re.compile(r"\..*|target|reports|venv|node_modules|__pycache__|CMakeFiles|obj")
_SYSTEM_FOLDERS = ("bin", "sbin", "usr", "opt", "lib", "etc", "dev", "nix", "snap", "Program Files")
_MAX_SOURCES = 5000


def needed_paths(recipe: CommandSpec, build_began: float) -> list[Path]:
    """Return the files to send, and the folders that must exist. Nothing else is picked up."""
    found = _Needs(recipe)
    for step in (*recipe.build, *recipe.steps):
        found.add_step(step)
    found.follow_references()
    instances = (path for instance in recipe.instances.values() for path in instance.files)
    fresh = (path for path in found.files if build_began < path.stat().st_mtime <= time.time())
    built = set(filter(is_program, fresh))
    return [*found.folders, *(path for path in found.files if path not in built), *instances]


def movable(recipe: CommandSpec) -> CommandSpec:
    """Make paths that spell out the study's folder relative, since it will be somewhere else."""

    def relative(step: Step) -> Step:
        way = os.path.relpath(recipe.home, recipe.home / step.folder) + os.sep
        spelt_out = re.compile(rf"(?:(?<![\w./-])|(?<=^-\w)){re.escape(f'{recipe.home}{os.sep}')}")
        return replace(step, words=tuple(spelt_out.sub(lambda _: way, w) for w in step.words))

    build, steps = (tuple(map(relative, part)) for part in (recipe.build, recipe.steps))
    return replace(recipe, build=build, steps=steps)


class _Needs:
    def __init__(self, recipe: CommandSpec) -> None:
        self._recipe, self._home = recipe, recipe.home
        self.files: list[Path] = []
        self.folders = {recipe.home}
        self._known: set[Path] = set()
        self._walked: set[Path] = set()
        self._searched: list[Path] = []  # for included files

    def add_step(self, step: Step) -> None:
        if step.stdin and not placeholders([step.stdin]):
            self._add([self._home / step.stdin])
        if placeholders([step.folder]):
            return
        folder, builds = absolute(self._home / step.folder), step.label == "build"
        words = [name for word in step.words for name in expanded(word, folder)]
        programs = find_programs(replace(step, words=tuple(words)), self._home).files
        self._add(programs)
        scripts = [_text(path) for path in programs if path in self._known and _is_shell(path)]
        text = "\n".join([" ".join(words), *scripts])
        named = [absolute(folder / name) for name in (*words, *_names_in(text))]
        self._add(filter(_is_source, named))
        self.folders |= {folder, *(path.parent for path in named if self._is_own(path.parent))}
        self._searched += [folder, *filter(os.path.isdir, named)]
        projects = [folder, *(folder / b for a, b in pairwise(words) if a in ("-C", "-S"))]
        projects += [path.parent for path in named if _MANIFEST.fullmatch(path.name)]
        if builds and not _C_COMPILER.fullmatch(Path(words[0]).name):
            self._add_sources([self._home, *projects])
        elif not builds and _BUILDS_AS_IT_RUNS.search(text):
            self._add_sources(projects)

    def follow_references(self) -> None:
        included: set[Path] = set()
        for path in self.files:  # It grows as we go.
            if not (_is_source(path) or path in included):
                continue
            text = _text(path)
            for name in (_IN_MANIFEST if path.suffix == ".toml" else _INCLUDED).findall(text):
                places = [absolute(folder / name) for folder in (path.parent, *self._searched)]
                included.update(places)
                self._add(places)
                if path.name == "Cargo.toml" and os.path.isfile(places[0] / path.name):
                    self._add_sources(places[:1])
            if _MAKEFILE.fullmatch(path.name):
                named = [absolute(path.parent / name) for name in _names_in(text)]
                self._add(filter(_is_source, named))
                self._searched += filter(os.path.isdir, named)
                for script in mentioned(text, [path.parent]):
                    self._add(find_programs(Step("build", (str(script),)), path.parent).files)

    def _add_sources(self, folders: Iterable[Path]) -> None:
        """We cannot tell what a build tool reads, so it gets all the source code it may reach."""
        for top in set(map(absolute, folders)) - self._walked:
            self._walked.add(top)
            for folder, inner, names in os.walk(top) if self._is_own(top) else ():
                inner[:] = [name for name in inner if not _SKIPPED_FOLDER.fullmatch(name)]
                self._add(filter(_is_source, (Path(folder, n) for n in names if n[0] != ".")))
                if len(self.files) > _MAX_SOURCES:
                    cause = f"{top} holds over {_MAX_SOURCES:,} source files, too many to send"
                    advice = "give the study a folder of its own"
                    raise InputError(f"{self._recipe.source}: {cause} to workers; {advice}")

    def _add(self, paths: Iterable[Path]) -> None:
        for path in map(absolute, paths):
            if path not in self._known and os.path.isfile(path) and self._is_own(path.parent):
                self._known.add(path)
                self.files.append(path)

    def _is_own(self, folder: Path) -> bool:
        """Whether it is a folder of the user's. What is installed, a worker must have itself."""
        if not os.path.isdir(folder):
            return False
        if folder.is_relative_to(self._home):
            return True
        on_path = folder in map(absolute, map(Path, os.get_exec_path()))
        return not (on_path or len(folder.parts) < 2 or folder.parts[1] in _SYSTEM_FOLDERS)


def _names_in(text: str) -> Iterator[str]:
    for name in dict.fromkeys(PATH_LIKE.findall(text.replace("\0", " "))):
        yield re.sub(r"^-[IL]", "", name)


def _is_source(path: Path) -> bool:
    return any(kind.fullmatch(path.name) for kind in (_SOURCE, _MAKEFILE, _MANIFEST))


def _is_shell(path: Path) -> bool:
    return is_program(path) and path.suffix in (".sh", ".bash", "")


def _text(path: Path) -> str:
    return "" if is_binary(path) else path.read_text(errors="replace")
