"""What a target declares, for tests that need no run."""

from typing import NamedTuple

from tuner.config.study_file import StudyFile
from tuner.config.target import read_target
from tuner.core.parameters import Parameter, defaults_of
from tuner.core.runs import Case, Config, Task
from tuner.objectives.loading import load_objective
from tuner.objectives.protocol import Objective


class Loaded(NamedTuple):
    name: str
    options: StudyFile
    objective: Objective
    parameters: list[Parameter]

    @property
    def defaults(self):
        return defaults_of(self.parameters)

    def default_task(self, instance):
        return Task(Config(self.defaults), Case(instance, 0))


def load_study(target, **options):
    found = read_target(target, (), options)
    return Loaded(found.name, found.settings, *load_objective(found))
