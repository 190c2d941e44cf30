"""Which of a folder's programs are tools, and which one scores the solver."""

import re
from dataclasses import dataclass
from pathlib import Path

from tuner.scaffold.languages import Program, language_of, program_from
from tuner.scaffold.survey import Survey
from tuner.scaffold.tools import marathon_command, marathon_tester, takes_input_first, tools_named

_TESTERS = ("tester", "interactor")
_SCORERS = ("vis", "score", "scorer", "judge", "checker", "evaluate", "eval", "visualizer")
_TOOL_NAMES = r"(gen|generat(e|or)|run|runner|tests?|tune|optuna|optimize|plot|setup|build|bench)"
_TOOL_FOLDERS = {"tools", "tool", "tester", "judge", "scripts", "vis", "visualizer", "tests"}
_STARTS_A_PROGRAM = re.compile(r"subprocess|Command::new|exec_?[vl]?p?\(|popen")


@dataclass(frozen=True)
class Judge:
    """A scorer, or an interactive tester that starts the solver itself.

    A tester's `program.run` has the arguments that come before the solver's command.
    """

    file: Path
    program: Program
    interactive: bool

    @property
    def makes_instances(self) -> bool:
        """Whether it is TopCoder's tester, which takes a seed in place of a file."""
        return self.file.suffix == ".jar"

    def running(self, solver: str) -> str:
        """Return the command with which a tester runs the solver's command."""
        if self.makes_instances:
            return marathon_command(self.file, solver)
        return f"{self.program.run} {solver}"


def is_tool(file: Path) -> bool:
    """Return whether a file's name or folder shows that it is no solver."""
    stem = file.stem.lower()
    is_named_so = stem in _TESTERS + _SCORERS or re.fullmatch(rf"{_TOOL_NAMES}(_\w+)?", stem)
    return bool(is_named_so or _TOOL_FOLDERS.intersection(file.parts[:-1]))


def judge_in(survey: Survey, solver: Path) -> Judge | None:
    """Find the tester or the scorer. A tester comes first: interactive problems have both."""
    if jar := marathon_tester(survey):
        return Judge(jar, Program([], ""), interactive=True)
    for name in _TESTERS + _SCORERS:
        for file in tools_named(name, survey):
            interactive = name in _TESTERS
            if file == solver:
                continue
            if language_of(file) or file.suffix == ".sh":
                starts = _STARTS_A_PROGRAM.search(survey.text(file))
                if starts and name not in (*_TESTERS, "judge"):
                    continue  # A script that runs the whole test set.
                interactive = bool(starts) or (interactive and file.suffix in (".rs", ".sh"))
            program = program_from(file, survey, name)
            if interactive and takes_input_first(file, survey):
                program = Program(program.build, f"{program.run} {{input}}")
            return Judge(file, program, interactive)
    return None
