"""From a TARGET and options to a study that is ready to run."""

import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from solvers.common.errors import InputError, file_error
from tuner.config.options import Options
from tuner.config.parameter_options import with_parameters
from tuner.config.study_file import (
    MAX_INSTANCES,
    StrategyEntry,
    StudyFile,
    Table,
    read_toml,
    validated,
)
from tuner.core.parameters import Parameter
from tuner.core.runs import Value
from tuner.execution.dask import require_dask
from tuner.objectives import Objective
from tuner.objectives.command import pahcer
from tuner.objectives.command.loading import command_study

_GENERIC_NAMES = (
    *("study", "tune", "tuner", "tuning", "config", "params", "anneal"),
    *("anneal-tuner", "anneal_tuner", "pahcer_config"),
)
_DEFAULT_BUDGET, _DEFAULT_RUNS, _SHORT_RUN = 40.0, 200, 0.4
_EITHER = (("run_time", "iterations"), ("budget", "runs"))
Instances = Sequence[str | Path] | str | Path


class JobOptions(TypedDict, total=False):
    """The keywords of `tune` and `compare`, which mean what the command line's options do."""

    run_time: float | None
    iterations: int | None
    budget: float | None
    runs: int | None
    jobs: int | None
    batch: int | None
    scheduler: str | None
    ship: Sequence[str | Path] | str | Path | None
    seed: int | None
    sampler: str | None
    objective: str | None
    end_mix: bool | None
    set: Mapping[str, Value] | None
    params: Mapping[str, Any] | Sequence[str] | None
    out: str | Path | None


@dataclass(frozen=True)
class Study:
    name: str
    objective: Objective
    parameters: list[Parameter]
    options: StudyFile

    @property
    def folder(self) -> Path:
        return self.options.out or Path("reports") / self.name


@dataclass(frozen=True)
class Target:
    """A study as its file and options describe it, before any solver is loaded."""

    name: str
    source: str  # for messages
    home: Path
    files: list[Path]
    settings: StudyFile
    config: pahcer.Config | None

    def load(self) -> tuple[Objective, list[Parameter]]:
        if self.settings.problem is None:
            return command_study(self.settings, self.home, self.files, self.source, self.config)
        from tuner.objectives.jitted.loading import problem_study  # numba is slow to import.

        return problem_study(self.settings, self.home, self.files, self.source)

    def sized(self, runs: int, seconds: float) -> StudyFile:
        """Return the settings, with a size for the job if they have none."""
        settings = self.settings
        if settings.budget or settings.runs:
            return settings
        quick = settings.problem and (settings.run_time or 0) <= _SHORT_RUN
        return settings.model_copy(update={"budget": seconds} if quick else {"runs": runs})

    def study(self) -> Study:
        return Study(self.name, *self.load(), self.sized(_DEFAULT_RUNS, _DEFAULT_BUDGET))


def load_study(target: str | Path, instances: Instances, given: Mapping[str, Any]) -> Study:
    return read_target(target, instances, given).study()


def read_target(target: str | Path, instances: Instances, given: Mapping[str, Any]) -> Target:
    """`given` holds options by name; those that are not None override the study file's keys."""
    instances = [instances] if isinstance(instances, str | Path) else instances
    path, source = Path(target), str(target)
    home, config, name = Path(), None, path.stem
    if path.suffix.lower() == ".toml":
        home = path.parent
        settings, config = _read(path)
        if settings.out:
            settings = settings.model_copy(update={"out": home / settings.out})
        if name.lower() in _GENERIC_NAMES:
            name = home.resolve().name.lstrip(".") or name
    else:
        settings = StudyFile(problem=source)
    settings = _overridden(settings, given, source)
    if settings.scheduler:
        require_dask()
        shipped = _to_ship(settings.ship, Path() if given.get("ship") else home)
        settings = settings.model_copy(update={"ship": shipped})
    files = _find(instances, Path()) if instances else _find(settings.instances, home)
    return Target(settings.name or name, source, home, files, settings, config)


def _read(path: Path) -> tuple[StudyFile, pahcer.Config | None]:
    """Read a study file; or pahcer's file and the study file beside it, given either."""
    content = read_toml(path)
    if pahcer.is_config(path, content):
        config_path, companion = path, path.with_name(pahcer.COMPANION)
        settings = _checked(StudyFile, companion) if companion.exists() else StudyFile()
        if settings.problem:
            raise file_error(companion, None, f"it names a `problem`, so it cannot serve {path}")
    else:
        config_path, settings = path.with_name(pahcer.CONFIG), _checked(StudyFile, path)
        if settings.problem and settings.command:
            raise file_error(path, None, "give either `problem` or a [command] table, not both")
        tables: list[StudyFile | StrategyEntry] = [settings, *settings.strategies.values()]
        has_solver = any(t.problem or (t.command and t.command.run) for t in tables)
        if has_solver or not config_path.exists():
            if not (has_solver or settings.command):
                raise file_error(path, None, "give either `problem` or a [command] table")
            return settings, None
    config = _checked(pahcer.Config, config_path)
    return settings.model_copy(
        update={"jobs": settings.jobs or config.test.threads or None}
    ), config


def _checked(kind: type[Table], path: Path) -> Table:
    return validated(kind, read_toml(path), lambda key: f"{path}: {key}")


def _overridden(settings: StudyFile, given: Mapping[str, Any], source: str) -> StudyFile:
    present = {name: value for name, value in given.items() if value is not None}
    settings = with_parameters(settings, present.pop("params", ()))
    if isinstance(present.get("set"), Mapping):
        present["set"] = dict(present["set"])
    options = validated(Options, present, lambda key: f"--{key.replace('_', '-', 1)}")
    update = {name: getattr(options, name) for name in present}
    update["set"] = {**settings.set, **options.set}
    for either, other in _EITHER:
        if either in present or other in present:
            update |= {either: getattr(options, either), other: getattr(options, other)}
    settings = settings.model_copy(update=update)
    for either, other in _EITHER:
        if getattr(settings, either) is not None and getattr(settings, other) is not None:
            raise InputError(f"{source}: give either {either} or {other}, not both")
    return settings


def _to_ship(patterns: Sequence[str], home: Path) -> list[str]:
    """Expand wildcards, and folders to all that they hold but for hidden files."""
    paths = []
    for pattern in patterns:
        names = glob.glob(pattern, root_dir=home, recursive=True)
        found = [home / pattern] if (home / pattern).exists() else [home / name for name in names]
        if not (pattern and found):
            raise file_error(home / pattern, None, "no such file or folder to ship")
        for path in found:
            paths += [path, *map(path.joinpath, glob.glob("**", root_dir=path, recursive=True))]
    return [str(path) for path in paths if path.is_file() or path.is_dir()]


def _find(patterns: Sequence[str | Path], home: Path) -> list[Path]:
    """Expand files, folders and wildcards, which a Windows shell or a study file leaves to us."""
    files = []
    for pattern in patterns:
        path = home / pattern
        if path.is_dir():
            found = [file for file in path.iterdir() if not file.name.startswith(".")]
        elif path.exists():
            found = [path]
        else:
            found = [home / name for name in glob.glob(str(pattern), root_dir=home, recursive=True)]
        found = sorted(file for file in found if file.is_file())
        if not found:
            wild = path.is_dir() or any(sign in str(pattern) for sign in "*?[")
            raise file_error(path, None, "no instance files here" if wild else "no such file")
        files += found
    if len(files) > MAX_INSTANCES:
        raise InputError(f"{len(files):,} instances; the limit is {MAX_INSTANCES:,}")
    return files
