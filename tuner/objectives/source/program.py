"""A built variant of a solver, and the user's own names for the files of its private copy."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tuner.objectives.command.objective import CommandObjective
from tuner.objectives.command.programs import find_programs
from tuner.objectives.dependencies import VARIABLES_IN
from tuner.objectives.protocol import ObjectiveInfo
from tuner.objectives.source.files import language_of
from tuner.objectives.source.private_copy import place_of


@dataclass(frozen=True)
class Program:
    """A variant that is built and prepared.

    Attributes
    ----------
    root
        The folder that stands for the root of the file system.
    users_home
        The folder that was copied.
    began
        A time after the dates of the copied files, and before those of what was written then.
    """

    root: Path
    users_home: Path
    began: float
    command: CommandObjective
    info: ObjectiveInfo

    def files(self, solves: bool) -> list[Path]:
        """Return the files that the solver's steps use, or those of the other steps."""
        spec = self.command.spec
        chosen = (step for step in spec.steps if step.solves == solves)
        return [path for step in chosen for path in find_programs(step, spec.home).files]

    def is_new(self, path: Path) -> bool:
        """Return whether a file is one of the solver's sources, or a product of the build."""
        real = Path(os.path.realpath(path))
        is_ours = real.is_relative_to(self.root) and os.path.isfile(real)
        return is_ours and real.stat().st_mtime >= self.began

    @property
    def is_compiled_by_runs(self) -> bool:
        """Whether the build made no program, as before `go run main.go`."""
        return all(language_of(path) for path in self.files(solves=True) if self.is_new(path))

    def users_text(self, text: str) -> str:
        return users_text(text, self.root, self.users_home)

    def dependency_digest(self, name: str) -> str:
        """Return the digest of what this copy holds, by the user's name for it."""
        path = Path(name.removeprefix(VARIABLES_IN))
        if path.is_absolute() and os.path.exists(place := place_of(path, self.root)):
            name = name.removesuffix(str(path)) + str(place)
        return self.command.dependency_digest(name)

    def users_dependencies(self, names: Iterable[str]) -> list[str]:
        """Leave out the files that differ between variants. The identity covers them."""
        home = self.command.spec.home
        return [self.users_text(name) for name in names if not self.is_new(home / name)]


def users_text(text: str, root: Path, home: Path) -> str:
    """Return a text with the user's own paths, in place of those of any copy beside `root`."""
    sep = re.escape(os.sep)
    name = rf"[\w-]+{sep}"
    variant = re.escape(f"{root.parents[1]}{os.sep}") + name
    anchor = place_of(Path(home.anchor), Path(root.name))
    text = re.sub(rf"{variant}{name}runs{sep}{name}view(?={sep})", "", text)
    text = re.sub(rf"{variant}{name}programs(?={sep})", lambda _: str(home), text)
    return re.sub(variant + re.escape(f"{anchor}{os.sep}"), lambda _: home.anchor, text)
