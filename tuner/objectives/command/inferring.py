"""Which files a step uses, on a system where its process cannot be observed.

A file is taken as written if its date or size changes, and as read if the step mentions its name.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from tuner.core.folders import is_study_output
from tuner.objectives.command.observing import Use
from tuner.objectives.command.programs import is_program
from tuner.objectives.command.sources import walk_project
from tuner.objectives.command.spec import Step
from tuner.objectives.command.workspace import Workspace
from tuner.objectives.dependencies import is_system_file
from tuner.objectives.watching import stamp

_MAX_FILES, _MAX_BYTES = 20_000, 32 << 20
_WORD = re.compile(r"[\w.-]+")
_ABSOLUTE_PATH = re.compile(r"(?<![\w.}/)])(?:[A-Z]:)?(?:[/\\][\w.-]+){2,}")


class InferredUses:
    """Reports the files that a step probably used, after it has run.

    Parameters
    ----------
    workspace
        The study's programs.
    instances
        The paths of all instance files.
    """

    def __init__(self, workspace: Workspace, instances: Collection[str]) -> None:
        self._workspace, self._instances = workspace, instances

    @contextmanager
    def during(self, step: Step, on_use: Callable[[str, Use], None]) -> Iterator[None]:
        """Within the block, run a step."""
        text = " ".join([*step.argv, *map(_text_of, self._workspace.files[step.label])])
        before = self._stamps(text)
        yield
        after = self._stamps(text)
        for path, now in after.items():
            if step.solves and now != before.get(path):
                on_use(str(path), Use.APPEND)
        unread = {path for path, now in after.items() if not step.solves or now == before.get(path)}
        while mentioned := _mentioned(unread, text):
            unread -= mentioned
            text = " ".join(map(_text_of, mentioned))
            for path in mentioned:
                on_use(str(path), Use.READ)

    def _stamps(self, text: str) -> dict[Path, object]:
        project = (path for _, files in walk_project(self._workspace.home) for path in files)
        others = (path for path in project if str(path) not in self._instances)
        named = (Path(name) for name in _ABSOLUTE_PATH.findall(text) if not is_system_file(name))
        paths = filter(os.path.isfile, (*islice(others, _MAX_FILES), *named))
        return {path: stamp(path) for path in paths if not is_study_output(path)}


def _mentioned(paths: set[Path], text: str) -> set[Path]:
    """A module or a library is named without its ending."""
    words = {word.removeprefix("lib") for word in _WORD.findall(text)}
    parts = {part for word in words for part in word.split(".")}
    return {
        path
        for path in paths
        if path.name.removeprefix("lib") in words
        or (path.stem.removeprefix("lib") in parts and is_program(path))
    }


def _text_of(path: Path) -> str:
    if not is_program(path):
        return ""
    with path.open("rb") as file:
        return file.read(_MAX_BYTES).decode("latin-1")
