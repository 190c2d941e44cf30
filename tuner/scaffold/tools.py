"""Finding a contest's tools by their names, and how each is called. Nothing is run."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tuner.scaffold.languages import EXE, Program, language_of, program_from
from tuner.scaffold.survey import WINDOWS_TOOLS, Survey

_BUILT_FOLDERS = ("tools/target/release", "target/release", "tools", "build", ".")
_GENERATORS = ("gen", "generator", "generate")
_MAX_BYTES = 32 << 20
_TAKES_SEEDS = re.compile(r"(?i)seeds\.txt|\bseeds[ _]?(file|path)|\bseeds\s*:\s*(String|PathBuf)")
_README_SEEDS = re.compile(r"\bgen(?:\.exe)? +(< *)?\S*seeds\.txt")
_README_SEED = re.compile(r"(?i)\bgen\w*(?:\.\w+)? +(--?seed +)?[<\[{$]?seed\b")
_USAGE_SEED = re.compile(r"(?i)usage[ -~]{0,60}?\s(--?seed +)?[<\[]?seed[>\]]?(?![\w.]| +[<\w])")
_SEED_OPTION = re.compile(r"""["'](--?seed)["']""")
_FIRST_ARGUMENT = r"(?:argv\[1\]|args\(\)\s*\.nth\(1\)|[aA]rgs\[[01]\])"
_SEED_FIRST = re.compile(
    rf"""(?i:seed|srand|rand|rng|mt19937|engine)[^;\n]*{_FIRST_ARGUMENT}"""
    r"""|add_argument\(\s*["']seed["']"""
)
_OTHER_ARGUMENT = re.compile(r"argv\[[2-9]\]|\.nth\([2-9]\)|[aA]rgs\[[2-9]\]")
_READS_STDIN = re.compile(r"\bstdin\b|\bcin\b|\bscanf\b|\binput\(\)")
_INPUT_FIRST = re.compile(
    r"(?i)(usage[ -~]{0,40}?|\btester(\.\w+)?) +[<\[]?(in|input)([_-]?file|\.txt|/\S+)?[>\]]? +"
    r"[<\[]?(cmd|command|prog|solver|solution|\./)"
)
_OPENS_FIRST = re.compile(
    rf"(?:open|ifstream\s+\w+|read_to_string)\s*[({{]\s*&?[\w.:]*{_FIRST_ARGUMENT}"
    rf"|\b(?i:in|input)(?:_?(?i:file|path))?\s*=\s*&?[\w.:]*{_FIRST_ARGUMENT}"
)


@dataclass(frozen=True)
class Generator:
    """A program that makes instances.

    Attributes
    ----------
    program
        Its `run` is the whole `generate` command.
    is_clear
        Whether its text or a README says how it takes a seed. Otherwise that is a guess.
    """

    file: Path
    program: Program
    is_clear: bool


def tools_named(name: str, survey: Survey) -> Iterator[Path]:
    """Yield the built programs with this name, and then the sources."""
    folders = (WINDOWS_TOOLS, f"tools/{WINDOWS_TOOLS}") if EXE else ()
    for folder in (*folders, *_BUILT_FOLDERS):
        built = Path(folder, name + EXE)
        if survey.has(built) and os.access(survey.folder / built, os.X_OK):
            yield built
    for file in survey.files:
        if file.stem.lower() == name and (language_of(file) or file.suffix == ".sh"):
            yield file


def generator_in(survey: Survey) -> Generator | None:
    """Find the generator, and tell from its text or a README how it takes a seed."""
    found = [
        file
        for name in _GENERATORS
        for file in tools_named(name, survey)
        if _is_program(file, survey)
    ]
    if not found:
        return None
    told = ((file, _seed_arguments(file, survey)) for file in found)
    file, arguments = next((pair for pair in told if pair[1] is not None), (found[0], None))
    program = program_from(file, survey, "gen")
    is_clear = arguments is not None
    if arguments is None:
        is_atcoder = survey.has(_tools_folder(file) / "seeds.txt")
        arguments = "{seeds}" if is_atcoder else "{seed}"
    return Generator(file, Program(program.build, f"{program.run} {arguments}".strip()), is_clear)


def _is_program(file: Path, survey: Survey) -> bool:
    """A solver may have a module of the same name."""
    language = language_of(file)
    return not (language and language.compiler) or bool(
        re.search(language.entry, survey.text(file))
    )


def _seed_arguments(file: Path, survey: Survey) -> str | None:
    """Return the generator's arguments, or None if they are not clear."""
    text, readme = _content(file, survey), _readme(file, survey)
    if found := _USAGE_SEED.search(text):
        return f"{found[1] or ''}{{seed}}"
    if _TAKES_SEEDS.search(text):
        return "{seeds}"
    if found := _README_SEEDS.search(readme):
        return "" if found[1] else "{seeds}"  # The seed is also on stdin.
    if found := _README_SEED.search(readme):
        return f"{found[1] or ''}{{seed}}"
    if "\0" in text or _OTHER_ARGUMENT.search(text):
        return None
    if found := _SEED_OPTION.search(text):
        return f"{found[1]} {{seed}}"
    has_argument = re.search(_FIRST_ARGUMENT, text)
    if "{:04}.txt" in text or "%04d.txt" in text or ":04d}.txt" in text:
        return "{seeds}" if has_argument else ("" if _READS_STDIN.search(text) else None)
    return "{seed}" if _SEED_FIRST.search(text) else None


def takes_input_first(tester: Path, survey: Survey) -> bool:
    """Return whether a tester is called as `tester IN ./a.out`, and not with IN on stdin."""
    sources = [file for file in tools_named(tester.stem.lower(), survey) if language_of(file)]
    if any(_OPENS_FIRST.search(survey.text(file)) for file in sources[:1]):
        return True
    texts = [_content(tester, survey), _readme(tester, survey), *map(survey.text, sources[:1])]
    return any(_INPUT_FIRST.search(text) for text in texts)


def marathon_tester(survey: Survey) -> Path | None:
    """Return TopCoder's tester, which is tester.jar or, in older matches, NameVis.jar."""
    named = re.compile(r"(?i)\w*(tester|vis)\.jar")
    return next((file for file in survey.files if named.fullmatch(file.name)), None)


def marathon_command(tester: Path, solver: str) -> str:
    """Return the command with which TopCoder's tester runs a solver on one seed."""
    return f"java -jar {shlex.quote(tester.as_posix())} -exec {shlex.quote(solver)} -seed {{seed}} -novis"


def _content(file: Path, survey: Survey) -> str:
    """Return a source's text, or a built program's bytes, which include its usage message."""
    try:
        with (survey.folder / file).open("rb") as opened:
            return opened.read(_MAX_BYTES).decode("latin-1")
    except OSError:
        return ""


def _tools_folder(file: Path) -> Path:
    """Return the top of the Cargo project that a file is in, or else its own folder."""
    inside_cargo = file.parent.parts[-2:] in (("src", "bin"), ("target", "release"))
    return file.parents[2] if inside_cargo else file.parent


def _readme(file: Path, survey: Survey) -> str:
    folder = _tools_folder(file)
    readmes = (
        f for f in survey.files if f.parent == folder and f.stem.lower().startswith("readme")
    )
    return "\n".join(map(survey.text, readmes)).replace("&lt;", "<").replace("&gt;", ">")
