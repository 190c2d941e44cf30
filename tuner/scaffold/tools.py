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
_FIRST_ARGUMENT = r"(?:argv\[1\]|args\(\)\s*\.nth\(1\)|[aA]rgs\[[01]\]|\$\{?1\b)"
_SEED_FIRST = re.compile(
    rf"""(?i:seed(?!s)|rand|rng|mt19937|engine)[^;\n]*{_FIRST_ARGUMENT}"""
    r"""|add_argument\(\s*["']seed["']"""
)
_OTHER_ARGUMENT = re.compile(r"argv\[[2-9]\]|\.nth\([2-9]\)|[aA]rgs\[[2-9]\]")
_ARGUMENTS = re.compile(r"\b(argv|[aA]rgs|clap|argparse)\b|\$\{?1\b")
_READS_STDIN = re.compile(r"\bstdin\b|\bcin\b|\bscanf\b|\binput\(\)")
_INPUT_FIRST = re.compile(
    r"(?i)(usage[ -~]{0,40}?|\btester(\.\w+)?) +[<\[]?(in|input)([_-]?file|\.txt|/\S+)?[>\]]? +"
    r"[<\[]?((cmd|command|prog|program|solver|solution)\b|\./)"
)
_OPENS_FIRST = re.compile(
    rf"\b(?:f?open|ifstream\s+\w+|read_to_string|Path)\s*[({{]\s*&?[\w.:]*{_FIRST_ARGUMENT}"
    rf"|\b(?i:(in|input|seeds)(_?(file|path))?)\s*=\s*&?[\w.:]*{_FIRST_ARGUMENT}"
)
_NUMBERED_FILE = re.compile(r"(04d?\}|%04d|0000)\.txt")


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
    """Yield the built programs with this name, and then the sources.

    AtCoder's programs for Windows come first there. Elsewhere they come last, if they run at all.
    """
    for_windows = [
        file
        for file in survey.files
        if file.name == f"{name}.exe" and file.parent.name == WINDOWS_TOOLS
    ]
    if EXE:
        yield from for_windows
    for folder in _BUILT_FOLDERS:
        built = Path(folder, name + EXE)
        if survey.has(built) and os.access(survey.folder / built, os.X_OK):
            yield built
    for file in survey.files:
        if file.stem.lower() == name and (language_of(file) or file.suffix == ".sh"):
            yield file
    for file in () if EXE else for_windows:
        runs_here = "WSL_DISTRO_NAME" in os.environ or not _content(file, survey).startswith("MZ")
        if runs_here and os.access(survey.folder / file, os.X_OK):
            yield file


def generator_in(survey: Survey) -> Generator | None:
    """Find the generator, and tell from its text, a README or its place how it takes a seed."""
    named = (file for name in _GENERATORS for file in tools_named(name, survey))
    found = [file for file in named if _is_program(file, survey)]
    for tell in (_stated_arguments, _atcoder_arguments):
        for file in found:
            if (arguments := tell(file, survey)) is not None:
                return _generator(file, arguments, True, survey)
    if not found:
        return None
    beside_seeds = [file for file in found if _is_beside_seeds(file, survey)]
    return _generator(
        [*beside_seeds, *found][0], "{seeds}" if beside_seeds else "{seed}", False, survey
    )


def _generator(file: Path, arguments: str, is_clear: bool, survey: Survey) -> Generator:
    program = program_from(file, survey, "gen")
    return Generator(file, Program(program.build, f"{program.run} {arguments}".strip()), is_clear)


def _is_program(file: Path, survey: Survey) -> bool:
    """A solver may have a module of the same name."""
    language = language_of(file)
    return not (language and language.compiler) or bool(
        re.search(language.entry, survey.text(file))
    )


def _stated_arguments(file: Path, survey: Survey) -> str | None:
    """Return the generator's arguments, or None if they are not clear.

    They are empty if it reads seeds from stdin, as the generator of AHC001 does.
    """
    text, readme = _content(file, survey), _readme(file, survey)
    if found := _USAGE_SEED.search(text):
        return f"{found[1] or ''}{{seed}}"
    if found := _README_SEEDS.search(readme):
        return "" if found[1] else "{seeds}"
    if _TAKES_SEEDS.search(text):
        return "" if re.search(r"< *seeds\.txt(?!>)", text) else "{seeds}"
    if found := _README_SEED.search(readme):
        return f"{found[1] or ''}{{seed}}"
    return None if "\0" in text else _arguments_in_source(text)


def _arguments_in_source(text: str) -> str | None:
    if found := _SEED_OPTION.search(text):
        return f"{found[1]} {{seed}}"
    if _OTHER_ARGUMENT.search(text):
        return None
    if _NUMBERED_FILE.search(text) and _OPENS_FIRST.search(text):
        return "{seeds}"
    if _SEED_FIRST.search(text):
        return "{seed}"
    if _NUMBERED_FILE.search(text) and _READS_STDIN.search(text) and not _ARGUMENTS.search(text):
        return ""
    return None


def _atcoder_arguments(file: Path, survey: Survey) -> str | None:
    """A generator that comes with seeds.txt, and has arguments, takes such a file."""
    text = _content(file, survey)
    has_arguments = "\0" in text or _ARGUMENTS.search(text)
    return "{seeds}" if has_arguments and _is_beside_seeds(file, survey) else None


def _is_beside_seeds(file: Path, survey: Survey) -> bool:
    return file.parent.name == WINDOWS_TOOLS or survey.has(_tools_folder(file) / "seeds.txt")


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
    start = shlex.join(["java", "-jar", tester.as_posix(), "-exec", solver])
    return start + " -seed {seed} -novis"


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
