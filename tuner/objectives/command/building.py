"""The build steps, run once before anything is tuned."""

import glob
import json
import os
import shlex
import shutil
import textwrap
from dataclasses import replace
from pathlib import Path

from solvers.common.errors import InputError
from tuner.objectives.command.argv import placeholders
from tuner.objectives.command.capture import last_lines
from tuner.objectives.command.process import execute
from tuner.objectives.command.spec import CommandSpec, Step

_TIMEOUT = 1800.0
_CARGO_OPTIONS_WITH_VALUES = (
    *("--bin", "--example", "--package", "-p", "--manifest-path", "--features", "-F", "--jobs"),
    *("-j", "--profile", "--target", "--target-dir", "--config", "--color", "-Z"),
)


def build(recipe: CommandSpec) -> tuple[Step, ...]:
    """Build, and return the steps of a run, each with a program that exists."""
    for step in recipe.build:
        folder = recipe.home / step.folder
        words = [name for word in step.words for name in expanded(word, folder)]
        _run(words, folder, recipe.source)
    steps = tuple(_without_cargo(step, recipe) for step in recipe.steps)
    for step in steps:
        _check_program(step, recipe)
    return steps


def expanded(word: str, folder: Path) -> list[str]:
    return (sorted(glob.glob(word, root_dir=folder)) if "*" in word else []) or [word]


def _run(words: list[str], folder: Path, source: str) -> str:
    finished = execute(words, folder, os.environ, _TIMEOUT)
    if finished.failure:
        lines = (finished.stderr.text.strip() or finished.stdout.text).splitlines()
        # A compiler's first error is the one to read.
        first = next((n for n, line in enumerate(lines) if "error" in line), len(lines) - 20)
        shown = last_lines("\n".join(line[:200] for line in lines[max(first - 1, 0) :][:21]))
        message = f"{source}: the build step `{shlex.join(words)}` {finished.failure}"
        raise InputError(f"{message}\n{textwrap.indent(shown, '  | ')}".rstrip())
    return finished.stdout.text


def _without_cargo(step: Step, recipe: CommandSpec) -> Step:
    """Turn `cargo run` into the program it builds: cargo would lock, and rebuild, in mid-study."""
    words = step.words
    start = next((n for n in range(len(words)) if words[n : n + 2] == ("cargo", "run")), None)
    if start is None:
        return step
    end = start + 2
    while end < len(words) and words[end].startswith("-") and words[end] != "--":
        end += 2 if words[end] in _CARGO_OPTIONS_WITH_VALUES else 1
    folder = recipe.home / step.folder
    command = [
        "cargo",
        "build",
        "--message-format=json-render-diagnostics",
        *words[start + 2 : end],
    ]
    lines = _run(command, folder, recipe.source).splitlines()
    built = {json.loads(line)["executable"] for line in lines if '"executable":"' in line}
    if len(built) != 1:
        raise InputError(f"{recipe.source}: `cargo run` has {len(built)} programs; add --bin NAME")
    arguments = words[end + (words[end : end + 1] == ("--",)) :]
    return _without_cargo(replace(step, words=(*words[:start], *built, *arguments)), recipe)


def _check_program(step: Step, recipe: CommandSpec) -> None:
    program, folder = step.words[0], recipe.home / step.folder
    if placeholders([program, step.folder]):
        return
    if not folder.is_dir():
        raise InputError(f"{recipe.source}: the {step.label}'s folder {step.folder} does not exist")
    if shutil.which(folder / program if os.path.dirname(program) else program):
        return
    if not os.path.isfile(folder / program):
        cause = "was not found" + ("" if recipe.build else "; does it need a `build` step?")
    elif os.path.dirname(program):
        cause = "is not executable; use chmod +x, or put its interpreter before it"
    else:
        cause = f"is not on the PATH; write ./{program}"
    raise InputError(f"{recipe.source}: the {step.label} {program} {cause}")
