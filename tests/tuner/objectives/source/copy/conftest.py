import re
import shlex
import shutil
import sys
import textwrap
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from tuner.core.parameters import Parameter, defaults_of
from tuner.core.runs import Case, Config, Direction, LengthUnit, RunLength, Task
from tuner.core.sources import Kind, Literal, TunedSource
from tuner.objectives.command.spec import CommandSpec, Instance, Step
from tuner.objectives.source.files import SourceFile, language_of
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.objective import SourceObjective
from tuner.objectives.source.reading import Constant, Reading, TimeLimit

MARK = re.compile(rb"<<(\w+)=(.*?)>>")
UNITS = {"seconds": 1.0, "millis": 0.001}


class Solver:
    """A project whose literals are marked, as in `<<t0=0.5>>`, so that no finder is needed.

    The names `seed`, `seconds` and `millis` mark seeds and time limits. A name such as
    `t0` is a real, and one that starts with `env` is the default of an environment variable. A
    `twin` belongs to the constant before it.
    """

    python = f"{shlex.quote(sys.executable)} -S"

    def __init__(self, home, stack):
        self.home, self._stack = home, stack
        self.inputs = [self.write(f"in/{n:04}.txt", f"{n + 3}\n") for n in range(4)]

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def load(self, files, build=(), run=None, score=None, length=None, variables=(), **defaults):
        """The first of the files is the entry point. By default, Python runs it."""
        entry = next(iter(files))
        lines = [build] if isinstance(build, str) else build
        steps = [Step("solver", words(run or f"{self.python} {entry}"), stdin="{input}")]
        if score:
            steps = [
                Step("solver", steps[0].argv, stdin="{input}", stdout="output", scored=False),
                Step("scorer", words(score)),
            ]
        spec = CommandSpec(
            "study.toml",
            self.home,
            tuple(Step("build", words(line)) for line in lines),
            tuple(steps),
            ("output",),
            {path.name: Instance({"input": str(path)}, (path,)) for path in self.inputs},
            Direction.MAXIMIZE,
            None,
            (),
            60.0,
            60.0,
            RunLength(LengthUnit.SECONDS, length) if isinstance(length, float) else length,
        )
        reading = Reading({}, [], [], [], list(variables))
        for name, text in files.items():
            self._read(reading, name, self.write(name, text), language_of(self.home / entry))
        own = {constant.name: constant.value for constant in reading.constants}
        self.parameters = [
            Parameter(name, value, "real" if name.startswith("t") else "int")
            for name, value in (own | defaults).items()
        ]
        literals = {constant.name: constant.literal for constant in reading.constants}
        twins = {}
        for constant in reading.constants:
            for number, twin in enumerate(constant.twins):
                name = f"{constant.name} {number}"
                literals[name], twins[name] = twin, constant.name
        source = TunedSource(str(self.home), None, {}, literals, twins)
        objective = SourceObjective(spec, reading, source, self.parameters)
        self.objective = self._stack.enter_context(closing(objective))
        return objective

    def _read(self, reading, file, path, language):
        data = path.read_bytes()
        while found := MARK.search(data):
            name, text, start = found[1].decode(), found[2].decode(), found.start()
            data, value = data[:start] + found[2] + data[found.end() :], value_of(text)
            kind = Kind.REAL if re.match(r"t\d", name) or isinstance(value, float) else Kind.INT
            kind = Kind.BOOL if isinstance(value, bool) else kind
            line = data[:start].count(b"\n") + 1
            literal = Literal(file, start, start + len(text), line, text, kind)
            if name == "seed":
                reading.seeds.append(literal)
            elif name in UNITS:
                reading.time_limits.append(TimeLimit(literal, value, value * UNITS[name]))
            elif name == "twin":
                last = reading.constants.pop()
                reading.constants.append(replace(last, twins=(*last.twins, literal)))
            else:
                read = name.startswith("env")
                reading.constants.append(Constant(name, literal, value, from_environment=read))
        path.write_bytes(data)
        reading.files[file] = SourceFile.read(self.home, file, language)

    def prepare(self, *arguments, needs=None, **keys):
        if needs and not shutil.which(needs):
            pytest.skip(f"{needs} is not installed")
        self.info = self.load(*arguments, **keys).prepare(defaults_of(self.parameters))
        self.warnings = [finding.message for finding in self.info.findings]
        return self.info

    def task(self, submitted=False, seed=0, length=None, unset=(), **values):
        length = length and RunLength(LengthUnit.SECONDS, length)
        config = Config(defaults_of(self.parameters) | values, length=length, unset=unset)
        return Task(config, Case("0000.txt", seed), as_submitted=submitted)

    def score(self, **keys):
        outcome = self.objective.run(self.task(**keys))
        assert outcome.ok, f"{outcome.reason}\n{outcome.stderr}"
        return outcome.score

    def snapshot(self):
        paths = self.home.parent.rglob("*")
        return {p: p.is_file() and (p.stat().st_mtime_ns, p.read_bytes()) for p in paths}


def words(line):
    return tuple(shlex.split(line))


@pytest.fixture
def solver(tmp_path):
    with ExitStack() as stack:
        yield Solver(tmp_path / "contest" / "my solver", stack)
