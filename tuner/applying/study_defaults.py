"""Setting the defaults in a study file, and nothing else in it."""

import re
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from solvers.common.errors import InputError
from solvers.parameters.settings import END_MIX, MIX
from tuner.applying.saving import Change
from tuner.config.declarations import declared
from tuner.config.keys import known_spelling
from tuner.config.study_file import ParameterEntry, validated
from tuner.core.parameters import differing
from tuner.core.runs import Params, Value
from tuner.core.text import shown

_BOM = "\ufeff"
Table = MutableMapping[str, Any]


def new_defaults(path: Path, main: str | None, values: Params) -> tuple[Change | None, list[str]]:
    """Return the change that makes `values` a study file's defaults, and what was left undone.

    `main` is the source that the file named when the study was made.
    """
    try:
        before = path.read_bytes()
        text = before.decode(errors="surrogateescape")
        ends = set(re.findall(r"\r\n?|\n", text))
        end = ends.pop() if len(ends) == 1 else "\n"  # Mixed line ends stay as they are.
        document = tomlkit.parse(text.removeprefix(_BOM).replace(end, "\n"))
    except OSError as error:
        return None, [f"{path.name} is not updated: {error.strerror}."]
    except TOMLKitError as error:
        return None, [f"{path.name} is not updated, because it is not valid TOML: {error}."]
    named = _get(document, "source")
    if main and named and Path(str(named)).name != Path(main).name:
        return None, [f"{path.name} is not updated, because it is now the study of {named}."]

    notes, absent = [], []
    params, mix = _table(document, "params"), _table(document, "mix")
    for name, value in values.items():
        if isinstance(entry := _get(params, name), MutableMapping):
            try:
                _set_default(name, entry, value, path.name)
            except InputError as error:
                notes.append(f"{error}. So it is not set to {shown(value)}; edit that entry.")
        elif name.removeprefix(END_MIX).removeprefix(MIX) not in mix:
            absent.append(name)
    if absent:
        notes.append(f"{path.name} has no entry to update for {', '.join(absent)}.")
    _set_mix(mix, values)

    after = tomlkit.dumps(document)
    try:
        tomllib.loads(after)
    except tomllib.TOMLDecodeError:
        return None, [f"{path.name} is not updated, because its layout could not be kept."]
    after = after.replace("\n", end)
    if text.startswith(_BOM):
        after = _BOM + after
    return Change(path, path.name, before, after.encode(errors="surrogateescape")), notes


def _get(table: Table, key: str) -> Any:
    return table.get(key if key in table else known_spelling(key, table))


def _table(document: Table, key: str) -> Table:
    found = _get(document, key)
    return found if isinstance(found, MutableMapping) else {}


def _set_default(name: str, entry: Any, value: Value, source: str) -> None:
    """Limits and choices are the user's, so a value outside them raises InputError."""
    key = known_spelling("default", entry)
    if entry.get(key) != value:
        changed = {**entry.unwrap(), key: value}
        where = f"{source}: params.{name}"
        declared(name, validated(ParameterEntry, changed, lambda k: f"{where}.{k}"), source)
        entry[key] = value


def _set_mix(mix: Table, values: Params) -> None:
    """Weights are shares of their sum, so they are set all together or not at all."""
    weights = {MIX + move: weight for move, weight in mix.items()}
    tuned = {name: value for name, value in values.items() if name in weights}
    if tuned.keys() != weights.keys() or not differing(weights, tuned):
        return
    for move in list(mix):
        if mix[move] != tuned[MIX + move]:
            mix[move] = tuned[MIX + move]
