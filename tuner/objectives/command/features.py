"""The features of a command's instances: tokens of their files, and numbers that it prints."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from solvers.common.errors import InputError, file_error
from solvers.parameters.formulas import check_feature_name
from tuner.config.study_file import FeatureEntry
from tuner.core.runs import Outcome, Status
from tuner.objectives.command.printed_numbers import captured_number, parse_number
from tuner.objectives.command.scores import compile_pattern
from tuner.objectives.command.spec import CommandSpec, Feature, Instance

_PIECE = 4096  # characters read at a time
_LONGEST_TOKEN = 400  # Longer ones are cut, and are no number.


def declared_features(entries: Mapping[str, FeatureEntry], source: str) -> tuple[Feature, ...]:
    """Check the [features] table of the file `source`, and return its features."""
    features = []
    for name, entry in entries.items():
        where = f"{source}: features.{name}"
        check_feature_name(name, where)
        if entry.token is not None and entry.pattern is not None:
            raise InputError(f"{where}: give either a token or a pattern, not both")
        if entry.pattern is not None:
            compile_pattern(entry.pattern, f"{where}.pattern", name)
        features.append(Feature(name, entry.token, entry.pattern))
    return tuple(features)


def token_features(spec: CommandSpec, instance: Instance) -> dict[str, float]:
    """Return the features that are read from an instance's file."""
    places = {f.name: f.token for f in spec.features if f.token is not None}
    if not places:
        return {}
    path = next(iter(instance.files), None)
    if path is None:
        cause = "no step reads an instance file, so it has no tokens; use a pattern"
        raise InputError(f"{spec.source}: features.{next(iter(places))}: {cause}")
    try:
        tokens = list(islice(_tokens(path), max(places.values()) + 1))
    except OSError as error:
        raise file_error(path, None, error.strerror or str(error)) from None
    values = {}
    for name, place in places.items():
        wanted = f"the feature {name} is token {place}, counted from 0"
        if place >= len(tokens):
            raise file_error(path, None, f"{wanted}, but the file has only {len(tokens)}")
        if (value := _finite(tokens[place])) is None:
            raise file_error(path, None, f"{wanted}, but {tokens[place][:40]!r} is not a number")
        values[name] = value
    return values


def with_features(
    outcome: Outcome, texts: Sequence[str], spec: CommandSpec, instance: Instance
) -> Outcome:
    """Add the features that the solver prints to an outcome whose score is, or may be, real.

    Parameters
    ----------
    outcome
        The result of the run.
    texts
        The solver's outputs. The last match in the last of them counts.
    spec
        The study's commands.
    instance
        The run's instance.

    Returns
    -------
    Outcome
        The outcome with its features, or a failure if one is missing.
    """
    printed = [feature for feature in spec.features if feature.token is None]
    if not printed or not (outcome.ok or outcome.mark is not None):
        return outcome
    values = token_features(spec, instance)
    for name, _, own in printed:
        usual = rf"\[DATA\][ \t]*{name}[ \t]*=[ \t]*(\S+)"
        pattern = compile_pattern(usual if own is None else own, spec.source, name)
        group = pattern.groupindex.get(name, 1)
        found = [m for text in texts for m in pattern.finditer(text) if m[group]]
        if not found:
            wanted = f"line `[DATA] {name} = ...`" if own is None else f"match for '{own}'"
            reason = f"no {wanted} in the solver's output, which features.{name} needs"
            return _without_feature(outcome, reason)
        start, end = captured_number(found[-1], group)
        number = found[-1].string[start:end]
        if " " in number or _finite(number) is None:  # Another value follows, as in `50x60`.
            number = found[-1][group]
        if (value := _finite(number)) is None:
            reason = f"the feature {name} is {number[:40]!r}, not a finite number"
            return _without_feature(outcome, reason)
        values[name] = value
    outcome.features = {feature.name: values[feature.name] for feature in spec.features}
    return outcome


def _without_feature(outcome: Outcome, reason: str) -> Outcome:
    if outcome.ok:
        return Outcome(Status.NO_FEATURE, reason=reason)
    return replace(outcome, mark=None)  # The run has failed even if its score is real.


def _tokens(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        unfinished = ""
        while piece := file.read(_PIECE):
            *whole, unfinished = re.split(r"\s+", unfinished[: _LONGEST_TOKEN + 1] + piece)
            yield from filter(None, whole)
        if unfinished:
            yield unfinished


def _finite(text: str) -> float | None:
    try:
        value = parse_number(text.strip())
    except ValueError:
        return None
    return value if math.isfinite(value) and len(text) <= _LONGEST_TOKEN else None
