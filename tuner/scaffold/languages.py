"""How each language's programs are recognised, built and run."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from tuner.config.study_file import read_toml
from tuner.scaffold.survey import Survey


@dataclass(frozen=True)
class Language:
    """What `init` knows about one programming language."""

    name: str
    suffixes: tuple[str, ...]
    entry: str  # a pattern that a whole program matches
    compiler: str  # the build command, with {source} and {program}
    starter: str  # the file in starters/ that holds the lines to copy
    placing: str  # where those lines go
    definition: str  # of a real number, with {name} and {value}
    scope: str = ""  # where a definition goes, if it cannot stand wherever a constant does
    comment: str = "//"


_MAIN = r"\bmain\s*\("
_LOCAL = ", inside the function that anneals"
LANGUAGES = {
    "cpp": Language(
        "C++", (".cpp", ".cc", ".cxx"), _MAIN, "g++ -std=c++20 -O2 -o {program} {source}",
        "main.cpp", "after including <cmath> and <cstdlib>", "const double {name} = {value};",
    ),
    "rust": Language(
        "Rust", (".rs",), _MAIN, "rustc --edition 2021 -O -o {program} {source}",
        "main.rs", "outside any function", "let {name} = {value};", _LOCAL,
    ),
    "c": Language(
        "C", (".c",), _MAIN, "gcc -O2 -o {program} {source} -lm",
        "lines.c", "after including <math.h> and <stdlib.h>",
        "const double {name} = {value};", _LOCAL,
    ),
    "go": Language(
        "Go", (".go",), _MAIN, "go build -o {program} {source}",
        "lines.go", "after importing what it uses", "var {name} = {value}",
    ),
    "java": Language(
        "Java", (".java",), _MAIN, "javac -d {program} {source}",
        "lines.java", "inside its class", "final double {name} = {value};", _LOCAL,
    ),
    "python": Language(
        "Python", (".py",), r"\b(input|stdin|open|print)\b", "",
        "main.py", "after `import os`", "{name} = {value}", comment="#",
    ),
}  # fmt: skip
EXE = ".exe" if os.name == "nt" else ""


@dataclass(frozen=True)
class Program:
    """The command lines that build and run a program."""

    build: list[str]
    run: str


def language_of(file: Path) -> Language | None:
    return next((each for each in LANGUAGES.values() if file.suffix in each.suffixes), None)


def runnable(file: Path) -> str:
    return shlex.quote(f"./{file.as_posix()}")


def program_from(source: Path, survey: Survey, role: str) -> Program:
    """Choose the commands for a program. It gets a new name, so the user's a.out is kept.

    Parameters
    ----------
    source
        A source, script or built program, relative to the project's folder.
    survey
        The project's folder.
    role
        A word for the name of the built file, such as "solver".

    Returns
    -------
    Program
        Its commands.
    """
    language, quoted = language_of(source), shlex.quote(source.as_posix())
    if language is None:
        return Program([], f"bash {quoted}" if source.suffix == ".sh" else runnable(source))
    if not language.compiler:
        return Program([], f"{'python3' if shutil.which('python3') else 'python'} {quoted}")
    if source.suffix == ".rs" and (program := _with_cargo(source, survey)):
        return program
    built = f"anneal-{role}{EXE}"
    build = [language.compiler.format(program=built, source=quoted)]
    if source.suffix == ".java":
        package = re.search(r"^\s*package\s+([\w.]+)", survey.text(source), re.MULTILINE)
        main = f"{package[1]}.{source.stem}" if package else source.stem
        return Program(build, f"java -cp {built} {shlex.quote(main)}")
    return Program(build, runnable(Path(built)))


def _with_cargo(source: Path, survey: Survey) -> Program | None:
    crate = next((folder for folder in source.parents if survey.has(folder / "Cargo.toml")), None)
    if crate is None:
        return None
    manifest, inside = read_toml(survey.folder / crate / "Cargo.toml"), source.relative_to(crate)
    names = {Path(b["path"]): b.get("name") for b in manifest.get("bin", []) if "path" in b}
    names.setdefault(Path("src/main.rs"), manifest.get("package", {}).get("name"))
    name = names.get(inside, source.stem if inside.parent == Path("src/bin") else None)
    if not name:
        return None
    argv = ["cargo", "build", "--release", "--bin", name]
    # A workspace or a setting could send the program elsewhere.
    argv += ["--target-dir", (crate / "target").as_posix()]
    if crate.parts:
        argv += ["--manifest-path", (crate / "Cargo.toml").as_posix()]
    return Program([shlex.join(argv)], runnable(crate / "target/release" / f"{name}{EXE}"))
