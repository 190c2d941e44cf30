"""The text of a first study, with notes on what was found and what is left to the user."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from solvers.parameters.settings import MIX
from tuner.config.pahcer import CONFIG
from tuner.objectives.command.environment import as_text
from tuner.objectives.command.spec import Step
from tuner.objectives.source.declaring import usual_mix, usual_parameters
from tuner.objectives.source.project import read_project
from tuner.objectives.source.reading import Reading, Role
from tuner.scaffold.languages import language_of, program_from
from tuner.scaffold.parameter_tables import parameter_tables, without_default
from tuner.scaffold.roles import judge_in
from tuner.scaffold.solvers import pahcer_project
from tuner.scaffold.survey import Survey
from tuner.scaffold.tools import generator_in, marathon_tester


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Draft:
    """A study file that is being written. Each `add_` method appends one part.

    Attributes
    ----------
    survey
        The project's folder.
    lines
        The file's text so far.
    found, to_do
        As in `InitResult`.
    """

    survey: Survey
    lines: list[str] = field(default_factory=list)
    found: dict[str, str] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)
    _build: tuple[Step, ...] = ()

    def add_problem(self, file: Path) -> None:
        self.found["Problem"] = file.as_posix()
        self.lines.append(f"problem = {_toml(file.as_posix())}")
        if self.survey.instances() or "def generate(" not in self.survey.text(file):
            self.add_instances()
        self.lines.append("# run_time = 1  # seconds for one run")

    def add_solver(self, source: Path, in_pahcer: bool) -> None:
        """Add its commands and instances, unless pahcer's file gives them."""
        self.lines.append(f"source = {_toml(source.as_posix())}")
        if in_pahcer:
            self.found["Commands"] = f"{CONFIG}, with its instances and direction"
            self.lines.append(f"# The commands, instances and direction come from {CONFIG}.")
            project = pahcer_project(self.survey.folder)
            self._build = project.build if project else ()
        else:
            self.add_instances()
            self._add_command(source)

    def add_instances(self) -> None:
        pattern, is_command = None, "Problem" not in self.found
        if is_command and marathon_tester(self.survey):
            self.found["Instances"] = "the tester makes one from each seed"
        elif located := self.survey.instances():
            pattern, count = located
            self.found["Instances"] = f"{pattern} ({count:,})"
        elif is_command and generator_in(self.survey):
            self.found["Instances"] = "generated as they are needed"
        elif self.survey.has(Path("tools/seeds.txt")):
            pattern = "tools/in/*.txt"
            self.to_do.append("Make instances: in tools/, `cargo run -r --bin gen seeds.txt`.")
        else:
            pattern = "in/*.txt"
            self.to_do.append("No instances were found: put them in in/, or edit `instances`.")
        if pattern:
            self.lines.append(f"instances = {_toml([pattern])}")
        self.lines += [
            "# runs = 200  # solver runs for the whole job; or budget = 600, in seconds",
            "# run_time = 1  # seconds for one run, in place of the solver's own limit",
        ]

    def _add_command(self, source: Path) -> None:
        others = _compiled_apart(self.read(source))
        solver = program_from(source, self.survey, "solver", others)
        self._build = tuple(Step("build", tuple(shlex.split(line))) for line in solver.build)
        judge = judge_in(self.survey, source)
        build, run = solver.build + (judge.program.build if judge else []), solver.run
        score = '# score = "./vis {input} {output}"  # without it, the run must print "Score = N"'
        note = "the instance is on stdin"
        if judge is None:
            self.found["Scorer"] = 'none, so the solver must print "Score = N"'
            if not re.search(r"Score\s*=", self.survey.text(source)):
                self.to_do.append('Make the solver print "Score = N" on stderr, or set `score`.')
        elif judge.interactive:
            self.found["Tester"] = f"{judge.file.as_posix()} (interactive)"
            run, score = judge.running(run), '# The tester prints "Score = N".'
            if judge.makes_instances:
                self.found["Tester"], note = judge.file.as_posix(), "the seed is the instance"
            elif "{input}" in run:
                note = "the tester reads the instance"
        else:
            self.found["Scorer"] = judge.file.as_posix()
            score = "score = " + _toml(judge.program.run + " {input} {output}")
        generator = None if judge and judge.makes_instances else generator_in(self.survey)
        if generator and (generator.is_clear or not self.survey.instances()):
            self.found["Generator"] = generator.file.as_posix()
            build += generator.program.build
            generate = [f"generate = {_toml(generator.program.run)}  # makes new instances"]
            if not generator.is_clear:
                self.to_do.append("Check `generate`: how the generator takes a seed is a guess.")
        else:
            generate = ['# generate = "./gen {seed}"  # prints an instance'] if generator else []
        self.lines += ["", "# Commands run from this file's folder, with no shell.", "[command]"]
        if build:
            self.lines.append(f"build = {_toml(build if len(build) > 1 else build[0])}")
        self.lines += [f"run = {_toml(run)}  # {note}", score, *generate]
        self.lines.append("# timeout = 10  # seconds; a longer run is ended, and counts as failed")

    def add_direction(self, direction: str | None) -> None:
        self.found["Direction"] = direction or "not given"
        if direction:
            self.lines.append(f'direction = "{direction}"')
            return
        self.lines.append('# direction = ""  # "maximize" or "minimize"')
        self.to_do.append(
            'Set `direction`: "maximize" if a higher score is better, or else "minimize".\n'
            "Without it, `tune` finds the direction by running the solver, or asks."
        )

    def read(self, source: Path) -> Reading:
        """Read the solver, as the commands that were added build it."""
        return read_project(self.survey.folder, source.as_posix(), self._build)

    def add_parameters(self, source: Path) -> None:
        reading = self.read(source)
        values = {constant.name: constant.value for constant in usual_parameters(reading)}
        values |= {MIX + move: weight for move, weight in usual_mix(reading).items()}
        known = ", ".join(f"{name}={as_text(value)}" for name, value in values.items())
        self.found["Parameters"] = known or "no schedule and no mix of moves was found"
        if limits := [c.literal for c in reading.constants if c.role is Role.TIME_LIMIT]:
            self.found["Time limit"] = ", ".join(f"{each.text} at {each.place}" for each in limits)
        if unknown := without_default(reading):
            self.to_do.append(f"To tune {', '.join(unknown)}, fill in the default under [params].")
        if not known:
            self.to_do.append(
                "Choose what to tune: remove the # before a constant under [params], or put the\n"
                f"comment `tune` after it in {source.as_posix()}."
            )
        self.lines += parameter_tables(reading)


def _compiled_apart(reading: Reading) -> list[Path]:
    """Return the sources that the compiler must be given beside the first."""
    entry, *files = map(Path, reading.files)
    headers = {file.with_suffix("") for file in files if language_of(file) is None}
    sources = [file for file in files if language_of(file)]
    return [file for file in sources if entry.suffix == ".java" or file.with_suffix("") in headers]
