"""A run as one line for a POSIX shell."""

import os
import shlex
from collections.abc import Mapping

from tuner.objectives.command.argv import fill, fill_words
from tuner.objectives.command.spec import CommandSpec

_SCRATCH = "/@scratch@"  # Stands for "$d" until the words are quoted.


def replay_line(
    recipe: CommandSpec, variables: Mapping[str, str], values: Mapping[str, str]
) -> str:
    """The user's own programs run in the user's folder; the run's files go to a new one."""
    values = {**values, **{name: f"{_SCRATCH}/{name.lstrip('@')}" for name in recipe.own_files}}
    settings = [f"{name}={shlex.quote(text)}" for name, text in variables.items()]
    commands = []
    for step in recipe.steps:
        words = [_quoted(word) for word in fill_words(step.words, values)]
        stdin = recipe.home / fill(step.stdin, values) if step.stdin else os.devnull
        words += ["<", _quoted(str(stdin))]
        if step is not recipe.steps[-1]:
            for sign, name in ((">", step.stdout), ("2>", step.stderr)):
                words += [sign, _quoted(values[name])] if name else []
        command = " ".join(words)
        if step.folder != ".":
            command = f"(cd {shlex.quote(fill(step.folder, values))} && {command})"
        commands.append(command)
    start = [f"cd {shlex.quote(str(recipe.home))}", f"export {' '.join(settings)}"]
    if any('"$d"' in command for command in commands):
        start.append("d=$(mktemp -d)")
    return f"({' && '.join([*start, *commands])})"


def _quoted(word: str) -> str:
    return '"$d"'.join(shlex.quote(part) if part else "" for part in word.split(_SCRATCH)) or "''"
