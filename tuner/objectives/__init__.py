"""An objective turns (parameters, instance, seed) into the outcome of one run."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from solvers.common.errors import file_error
from solvers.problems.drawing import Drawing
from tuner.core.findings import Finding
from tuner.core.inspection import Inspection
from tuner.core.parameters import Parameter
from tuner.core.runs import Outcome, Params, Task


class Objective(Protocol):
    """It is pickled to the workers after `prepare`."""

    direction: str  # "minimize" or "maximize"
    obeys_seed: bool | None  # None if only running it can tell
    time_limit: float | None  # seconds after which a run fails

    @property
    def instances(self) -> Sequence[str]:
        """The instances' names, which stay the same when the project's folder moves."""

    def prepare(self, defaults: Params) -> list[Finding]:
        """Check the inputs and build or compile, once, before any run. Returns warnings."""

    def inspect(self, parameters: Sequence[Parameter]) -> Inspection:
        """Look for the usual mistakes, for `check`. It is called in place of `prepare`."""

    def identity(self) -> dict[str, Any]:
        """After `prepare`: all that scores depend on, as JSON, under labels fit for a message."""

    def features(self, instance: str) -> dict[str, float] | None:
        """After `prepare`: an instance's features, or None if it takes a run to know them all.

        A successful run's `Outcome.features` then holds them all.
        """

    def resized(self, length: float) -> "Objective":
        """After `prepare`: the same, with runs of another length in the study's own unit."""

    def portable(self) -> tuple["Objective", list[Path]]:
        """After `prepare`: one to prepare on another machine, and the paths that it needs.

        Raises InputError if an instance has changed since, as `identity` would then be untrue.
        """

    def warm_up(self) -> None:
        """Get a worker ready, so that its first run is like any other."""

    def run(self, task: Task) -> Outcome:
        """Make one run, in a worker. A solver's failure is an outcome, never an exception."""

    def replay(self, task: Task) -> str:
        """Return a shell command that repeats a run."""

    def draw(self, instance: str, solution: Any) -> Drawing | None: ...

    def close(self) -> None:
        """Remove whatever `prepare` left lying about."""


def name_instances(paths: Sequence[Path]) -> dict[str, Path]:
    """Name files by their paths below the folder that they share."""
    absolute = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
    common = Path(os.path.commonpath([path.parent for path in absolute]))
    return dict(sorted((path.relative_to(common).as_posix(), path) for path in absolute))


def digest_files(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise file_error(path, None, error.strerror or str(error)) from None
    return total.hexdigest()[:32]
