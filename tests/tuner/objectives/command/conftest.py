import json
import sys
import textwrap
from contextlib import ExitStack, closing

import pytest

from tuner.config.target import read_target
from tuner.core.parameters import defaults_of
from tuner.core.runs import Case, Config, Task
from tuner.objectives.loading import load_objective


class Project:
    """A contest folder, with a space and a quote in its path."""

    python = json.dumps(sys.executable) + " -S"

    def __init__(self, home, stack):
        self.home, self._stack = home, stack
        for number in range(4):
            self.write(f"in/{number:04}.txt", f"{number + 3}\n")

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if path.read_text().startswith("#!"):
            path.chmod(0o755)
        return path

    def study(self, solver=None, scorer=None, tables="", **command):
        """Write a study of the shell scripts `solver` and `scorer`, or of `run` and `score`."""
        if solver is not None:
            self.write("solver.sh", solver)
            command.setdefault("run", "sh solver.sh")
        if scorer is not None:
            self.write("scorer.sh", scorer)
            command.setdefault("score", "sh scorer.sh {input} {output}")
        keys = {"direction": "minimize", **command}
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
        text = ['instances = ["in/*.txt"]', "[command]", *lines, textwrap.dedent(tables)]
        return self.write("study.toml", "\n".join(text))

    def load(self, path, instances=(), **options):
        objective, self.parameters = load_objective(read_target(path, instances, options))
        self.objective = self._stack.enter_context(closing(objective))
        return self.objective

    def prepare(self, path, instances=(), **options):
        objective = self.load(path, instances, **options)
        self.info = objective.prepare(defaults_of(self.parameters))
        self.warnings = [finding.message for finding in self.info.findings]
        return objective

    def identity(self, path, **options):
        self.prepare(path, **options)
        return self.info.identity

    def task(self, traced=False, instance=0, **params):
        case = Case(self.objective.instances[instance], 7)
        return Task(Config({**defaults_of(self.parameters), **params}), case, traced)

    def run(self, *arguments, **keys):
        return self.prepare(self.study(*arguments, **keys)).run(self.task())

    def inspect(self, *arguments, **keys):
        return self.load(self.study(*arguments, **keys)).inspect(self.parameters)

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        yield Project(tmp_path / "it's ahc", stack)
