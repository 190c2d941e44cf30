"""The text of a first study, with notes on what was found and what is left to the user."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from tuner.config.pahcer import CONFIG
from tuner.objectives.command.environment import as_text
from tuner.scaffold.advice import advise
from tuner.scaffold.languages import language_of, program_from
from tuner.scaffold.parameter_tables import parameter_tables, tunable
from tuner.scaffold.roles import judge_in
from tuner.scaffold.survey import Survey
from tuner.scaffold.tools import generator_in, marathon_tester
from tuner.scaffold.variables import read_variables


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

    def add_problem(self, file: Path) -> None:
        self.found["Problem"] = file.as_posix()
        self.lines.append(f"problem = {_toml(file.as_posix())}")
        if self.survey.instances() or "def generate(" not in self.survey.text(file):
            self.add_instances()
        self.lines.append("# run_time = 1  # seconds for one run")

    def add_pahcer(self) -> None:
        self.found["Commands"] = f"{CONFIG}, with its instances and direction"
        self.lines.append(f"# The commands, instances and direction come from {CONFIG}.")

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
            "# run_time = 1  # seconds for one run, passed as TIME_LIMIT",
        ]

    def add_command(self, source: Path) -> None:
        solver = program_from(source, self.survey, "solver")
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

    def add_parameters(self, source: Path) -> None:
        language = language_of(source)
        assert language
        text = "\n".join(map(self.survey.text, self._with_modules(source)))
        variables = tunable(read_variables(text, language.comment))
        known = [f"{v.name}={as_text(v.default)}" for v in variables if v.default is not None]
        self.found["Parameters"] = ", ".join(known) or "none with a default yet"
        if unknown := [v.name for v in variables if v.default is None]:
            self.to_do.append(f"To tune {', '.join(unknown)}, fill in the default under [params].")
        if not known:
            advice = advise(source.as_posix(), text, language)
            self.to_do.append(advice.text)
            advised = {variable.name for variable in advice.variables}
            variables = advice.variables + [v for v in variables if v.name not in advised]
        self.lines += parameter_tables(variables)

    def _with_modules(self, source: Path) -> list[Path]:
        """Return the source, and the files beside it that it includes or imports."""
        pattern = r'(?:#include\s*"|^\s*(?:pub )?(?:mod|import|from)\s+)([\w./]+)'
        names = re.findall(pattern, self.survey.text(source), re.MULTILINE)
        files = [source.parent / (n if "." in n else n + source.suffix) for n in names]
        return [source, *filter(self.survey.has, files)]
