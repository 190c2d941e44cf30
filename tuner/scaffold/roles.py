"""Which of a folder's programs is the solver, and which one scores it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tuner.scaffold.languages import EXE, Program, language_of, program_from
from tuner.scaffold.survey import Survey

_TESTERS = ("tester", "interactor")
_SCORERS = ("vis", "score", "scorer", "judge", "checker", "evaluate", "eval", "visualizer")
_TOOL_NAMES = r"(gen|generat(e|or)|run|runner|tests?|tune|optuna|optimize|plot|setup|build|bench)"
_TOOL_FOLDERS = {"tools", "tool", "tester", "judge", "scripts", "vis", "visualizer", "tests"}
_SOLVERS = ("main", "solver", "solution", "solve", "sol", "a", "answer")


@dataclass(frozen=True)
class Judge:
    """A scorer, or an interactive tester that starts the solver itself."""

    file: Path
    program: Program
    interactive: bool


def is_problem_file(file: Path, survey: Survey) -> bool:
    names = (r"^MOVES\b", r"^def start\(")
    return file.suffix == ".py" and all(re.search(n, survey.text(file), re.M) for n in names)


def solvers_in(survey: Survey) -> list[Path]:
    """Return the sources that could be the solver, likeliest first."""

    def could_be(file: Path) -> bool:
        language, stem = language_of(file), file.stem.lower()
        if language is None or _TOOL_FOLDERS.intersection(file.parts[:-1]):
            return False
        if stem in _TESTERS + _SCORERS or re.fullmatch(rf"{_TOOL_NAMES}(_\w+)?", stem):
            return False
        return is_problem_file(file, survey) or bool(re.search(language.entry, survey.text(file)))

    def rank(file: Path) -> tuple[bool, ...]:
        text = survey.text(file)
        launches = file.suffix == ".py" and "subprocess" in text
        anneals = is_problem_file(file, survey) or re.search(r"\bexp\(|(?i:anneal|temp\b)", text)
        return launches, not anneals, file.stem.lower() not in _SOLVERS, file.suffix == ".py"

    return sorted(filter(could_be, survey.files), key=rank)


def judge_in(survey: Survey, solver: Path) -> Judge | None:
    """Find the tester or the scorer. A tester comes first: interactive problems have both."""
    for name in _TESTERS + _SCORERS:
        for folder in ("tools/target/release", "target/release", "tools", "build", "."):
            built = Path(folder, name + EXE)
            if survey.has(built) and os.access(survey.folder / built, os.X_OK):
                return Judge(built, program_from(built, survey, name), name in _TESTERS)
        for file in survey.files:
            is_source = language_of(file) or file.suffix == ".sh"
            if file.stem.lower() != name or not is_source or file == solver:
                continue
            starts = re.search(r"subprocess|Command::new|exec_?v?p?\(|popen", survey.text(file))
            if starts and name not in (*_TESTERS, "judge"):
                continue  # A script that runs the whole test set.
            interactive = bool(starts) or (name in _TESTERS and file.suffix in (".rs", ".sh"))
            return Judge(file, program_from(file, survey, name), interactive)
    return None
