"""A program that is started once for each run, as an objective."""

import os
import time
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from solvers.common.errors import file_error
from tuner.core.inspection import Inspection
from tuner.core.parameters import Parameter
from tuner.core.runs import Outcome, Params, Task
from tuner.objectives import digest_files
from tuner.objectives.command.argv import fill, fill_words, placeholders
from tuner.objectives.command.building import build
from tuner.objectives.command.capture import Capture, last_lines
from tuner.objectives.command.disks import check_disks
from tuner.objectives.command.environment import TIME_LIMIT, TRACE, variables
from tuner.objectives.command.features import token_features, with_features
from tuner.objectives.command.process import Finished, execute
from tuner.objectives.command.programs import find_programs
from tuner.objectives.command.replay import replay_line
from tuner.objectives.command.scores import Output, judge
from tuner.objectives.command.shipping import movable, needed_paths
from tuner.objectives.command.spec import CommandSpec, Step
from tuner.objectives.command.trace import TraceReader, without_trace
from tuner.objectives.command.unused_parameters import unread_names
from tuner.objectives.command.workspace import Workspace
from tuner.objectives.watching import Watched


class CommandObjective:
    obeys_seed: bool | None = None

    def __init__(self, recipe: CommandSpec, doubts: Sequence[str] = ()) -> None:
        self.recipe = recipe
        self._doubts = doubts
        self.direction = recipe.direction
        self.time_limit: float | None = recipe.timeout
        self.instances = list(recipe.instances)
        self._files: dict[str, list[Path]] = {"solver": [], "scorer": []}
        self._workspace: Workspace
        self._instance_files = Watched()
        self._tokens: dict[str, dict[str, float]] = {}

    def prepare(self, defaults: Params) -> list[str]:
        recipe = self.recipe
        self._build_began = time.time()
        steps = build(recipe)
        for name in self.instances:
            for path in recipe.instances[name].files:
                if not path.is_file():
                    raise file_error(path, None, f"no such file, though {recipe.source} needs it")
            self._tokens[name] = token_features(recipe, name)
        files = (path for instance in recipe.instances.values() for path in instance.files)
        self._instance_files = Watched(files)
        programs = [find_programs(step, recipe.home) for step in steps]
        self.close()
        self._workspace = Workspace(recipe.home, steps, programs)
        self._files = {"solver": [], "scorer": []}
        for step, found in zip(steps, programs, strict=True):
            self._files[step.label] += found.files
        warnings = unread_names([*defaults, *recipe.run_length], recipe, self._files["solver"])
        if recipe.run_length.get(TIME_LIMIT, 0) >= recipe.timeout:
            warnings.append(f"The run time leaves no room before the {recipe.timeout:g} s timeout.")
        return [*self._doubts, *warnings]

    def inspect(self, parameters: Sequence[Parameter]) -> Inspection:
        from tuner.objectives.command.checking import (
            inspect_command,  # It needs numpy, and workers do not.
        )

        return inspect_command(self, parameters)

    def identity(self) -> dict[str, Any]:
        recipe, digests = self.recipe, self._workspace.digests
        return {
            "commands": [asdict(step) for step in (*recipe.build, *recipe.steps)],
            **{label: [digests[path] for path in paths] for label, paths in self._files.items()},
            "scoring": [recipe.direction, recipe.score_pattern, recipe.invalid_scores],
            "instances": [self.instances, self._instance_files.digest()],
            "run length": recipe.run_length,
            "timeout": recipe.timeout,
            **({"features": list(map(list, recipe.features))} if recipe.features else {}),
        }

    def features(self, instance: str) -> dict[str, float] | None:
        known = self._tokens[instance]
        return known if len(known) == len(self.recipe.features) else None

    def changed_program(self) -> Path | None:
        return next(iter(self._workspace.programs.changed()), None)

    def resized(self, length: float) -> "CommandObjective":
        """The timeout grows with the length, and never shrinks."""
        [(name, usual)] = self.recipe.run_length.items()
        timeout = self.recipe.timeout * max(length / usual, 1.0)
        twin = copy(self)
        twin.recipe = replace(self.recipe, run_length={name: length}, timeout=timeout)
        return twin

    def portable(self) -> tuple["CommandObjective", list[Path]]:
        self._instance_files.check()
        recipe = movable(self.recipe)
        return CommandObjective(recipe), needed_paths(recipe, self._build_began)

    def warm_up(self) -> None:
        pass

    def run(self, task: Task) -> Outcome:
        """Raises InputError if a disk is full, or a file of which we hold no copy has changed."""
        self._check_files(task)
        outcome = self._run_once(task)
        self._workspace.settle_data()
        if self._check_files(task) and not outcome.ok:  # It may have met a half-written file.
            outcome = self._run_once(task)
            self._check_files(task)
        return outcome

    def _check_files(self, task: Task) -> bool:
        """Returns whether one of a run's files was rewritten just as it was."""
        files = self.recipe.instances[task.case.instance].files
        return self._instance_files.check(files) | self._workspace.check_unchanged()

    def _run_once(self, task: Task) -> Outcome:
        desk = self._workspace.desk()
        own = {name: desk / f"{name.lstrip('@')}.txt" for name in self.recipe.own_files}
        try:
            outcome = self._run_steps(task, own)
            check_disks(outcome, self._workspace.temp, self.recipe)
        finally:
            for path in own.values():
                path.unlink(missing_ok=True)
        return outcome

    def _run_steps(self, task: Task, own: Mapping[str, Path]) -> Outcome:
        values = self._values(task) | {name: str(path) for name, path in own.items()}
        environment = {**os.environ, **variables(task, self.recipe.run_length), TRACE: "1"}
        if not task.traced:
            del environment[TRACE]
        trace = TraceReader()
        outputs: list[Output] = []
        printed: list[str] = []
        seconds, digest, logs = 0.0, "", []
        for step in self._workspace.steps:
            listener = trace.feed if task.traced and step.solves else None
            stdout = Capture(own.get(step.stdout or ""))
            stderr = Capture(own.get(step.stderr or ""), listener)
            finished = self._execute(step, values, environment, stdout, stderr)
            log = without_trace(stderr.text)
            logs += [log] if step.solves else [stdout.text, log]
            if step.solves:
                seconds += finished.seconds
                printed += [stdout.text, log] if self.recipe.features else []
                written = [own[name] for name in sorted(placeholders(step.words) & own.keys())]
                answers = [path for path in written if path.is_file()]
                digest = digest_files(answers) if answers else stdout.digest
            if finished.failure:
                outcome = _failed(step, finished, log)
                break
            if step.scored:
                outputs.append(Output(stdout.text, not step.solves, step.solves))
                outputs.append(Output(log, not step.solves, False))
        else:
            outcome = judge(outputs, self.recipe)
            outcome = with_features(outcome, printed, self.recipe, task.case.instance)
        outcome.seconds, outcome.digest = seconds, digest
        if outcome.ok:
            outcome.trace = trace.as_dict()
        else:
            logs = [log for log in logs if log.strip()]
            outcome.stderr = "\n".join(last_lines(log, 40, 4000 // len(logs)) for log in logs)
        return outcome

    def _execute(
        self,
        step: Step,
        values: Mapping[str, str],
        environment: Mapping[str, str],
        stdout: Capture,
        stderr: Capture,
    ) -> Finished:
        recipe, words = self.recipe, fill_words(step.words, values)
        folder = Path(os.path.normpath(recipe.home / fill(step.folder, values)))
        stdin = recipe.home / fill(step.stdin, values) if step.stdin else None
        if not step.solves and folder.is_dir():
            real, folder = folder, self._workspace.stand_in(folder)
            words = [_reachable(word, real, folder) for word in words]
        timeout = recipe.timeout if step.solves else recipe.score_timeout
        return execute(words, folder, environment, timeout, stdin, stdout, stderr)

    def _values(self, task: Task) -> dict[str, str]:
        instance = self.recipe.instances[task.case.instance]
        given = variables(task, self.recipe.run_length)
        return {**given, "seed": str(task.case.seed), **instance.values}

    def replay(self, task: Task) -> str:
        return replay_line(self.recipe, variables(task, self.recipe.run_length), self._values(task))

    def draw(self, instance: str, solution: Any) -> None:
        return None

    def close(self) -> None:
        if hasattr(self, "_workspace"):
            self._workspace.remove()


def _reachable(word: str, real: Path, stand_in: Path) -> str:
    """Spell out a path that the stand-in lacks, such as one that leads out of the folder."""
    option, equals, name = word.rpartition("=") if word[:1] == "-" else ("", "", word)
    lacking = name.startswith("..") or not os.path.exists(stand_in / name)
    if lacking and os.path.exists(real / name) and not name.endswith((".html", ".svg", ".png")):
        return f"{option}{equals}{real / name}"
    return word


def _failed(step: Step, finished: Finished, stderr: str) -> Outcome:
    reason = f"the {step.label} {finished.failure}"
    if finished.timed_out:
        return Outcome("timeout", reason=reason)
    said = stderr.strip() or ("" if step.solves else finished.stdout.text)
    if last := last_lines(said, 1, 200):
        reason += f": {last}"
    refused = not step.solves and (finished.code or 0) > 0
    return Outcome("rejected" if refused else "crash", reason=reason)
