"""From what a study declares to the parameters that are tuned."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from solvers.common.errors import InputError, unknown
from solvers.parameters.schedule import STARTING_SHAPE
from solvers.parameters.settings import END_MIX, MIX, RULES
from tuner.config.constraints import check_conditions, check_constraints, with_constraints
from tuner.config.roles import (
    check_phases,
    check_role,
    check_values,
    places,
    with_cooling,
    with_ordered_thresholds,
)
from tuner.config.study_file import ParameterEntry, StudyFile
from tuner.core.parameters import (
    MAX_PARAMETERS,
    MIX_ROLE,
    SCHEDULE_ROLES,
    SPLIT_ROLES,
    Parameter,
    shares,
)
from tuner.core.runs import Value

_LARGEST = 1e300  # Beyond this, the search's arithmetic may overflow.
_AHC_ROLES = {
    **{role.lower(): role for role in SCHEDULE_ROLES},
    **dict.fromkeys(("temp0", "starttemp", "tempstart", "tstart"), "T0"),
    **dict.fromkeys(("temp1", "endtemp", "tempend", "tend"), "T1"),
}
# The loop's options, which a study may tune by naming them. A useful fade is near the moves' own
# acceptance rates, which span decades; the lowest value stands for the default, which is off.
LOOP_OPTIONS = {
    "rule": Parameter("rule", RULES[0], "choice", choices=RULES),
    "fade": Parameter("fade", 0.0, low=1e-4, high=0.7, log=True),
}


def _is_number(value: Any) -> bool:
    is_real: bool = isinstance(value, Real) and not isinstance(value, bool)
    return is_real and bool(abs(value) < math.inf)


def _check_name(name: str, where: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise InputError(f"{where}: a name may hold only letters, digits and _, and no digit first")


def _check_sizes(numbers: Mapping[str, Any], where: str) -> None:
    for key, number in numbers.items():
        if number is not None and abs(number) > _LARGEST:
            advice = "" if key == "default" else f". For no limit, leave `{key}` out"
            raise InputError(
                f"{where}: {key} is too large to search; the limit is {_LARGEST:g}{advice}"
            )


def usual_role(name: str) -> str:
    """Know a schedule by our names, and by those that pahcer's users give it."""
    if name.startswith("AHC_"):
        return _AHC_ROLES.get(name.removeprefix("AHC_").replace("_", "").lower(), "none")
    return name if name in SCHEDULE_ROLES else "none"


def declared_parameters(study: StudyFile, source: str) -> list[Parameter]:
    """Return the parameters of a solver that has only those that its study declares."""
    parameters = [declared(name, entry, source) for name, entry in study.params.items()]
    parameters += mix_parameters(study.mix, source)
    if study.end_mix:
        parameters = with_end_mix(parameters, source)
    return with_settings(with_constraints(parameters, study, source), study.set, source)


def declared(name: str, entry: ParameterEntry, source: str) -> Parameter:
    """Check one table of [params], and return its parameter. `source` is named in errors."""
    where = f"{source}: params.{name}"
    _check_name(name, where)
    if name in LOOP_OPTIONS and entry == ParameterEntry():
        return LOOP_OPTIONS[name]
    (role, phase), *shared = places(entry.role or usual_role(name), entry.phase, where)
    default = STARTING_SHAPE.get(role) if entry.default is None else entry.default
    if default is None:
        raise InputError(f"{where}: give a default, the value that your solver uses today")
    common: dict[str, Any] = {"role": None if role == "none" else role, "phase": phase}
    common |= {"cooling": entry.cooling, "shared": tuple(shared), "when": entry.when}
    check_role(role, entry, where)
    is_number = entry.type or entry.log or (entry.low, entry.high) != (None, None)
    if isinstance(default, bool) and entry.choices is None and role == "none" and not is_number:
        entry = entry.model_copy(update={"choices": [False, True]})

    if entry.choices is not None:
        if entry.low is not None or entry.high is not None or entry.log:
            raise InputError(f"{where}: choices cannot be combined with low, high or log")
        if default not in entry.choices:
            raise InputError(f"{where}: the default {default!r} is not among the choices")
        if any(isinstance(c, float) and not math.isfinite(c) for c in entry.choices):
            raise InputError(f"{where}: a choice cannot be nan or inf")
        choices = tuple(dict.fromkeys(entry.choices))
        default = choices[choices.index(default)]
        return Parameter(name, default, "choice", choices=choices, fixed=len(choices) < 2, **common)

    low, high = entry.low, entry.high
    if not _is_number(default):
        raise InputError(f"{where}: the default {default!r} is not a number; list its choices")
    _check_sizes({"default": default, "low": low, "high": high}, where)
    number = float(default)
    if not (-math.inf if low is None else low) <= number <= (math.inf if high is None else high):
        raise InputError(f"{where}: the default {default} is not between low and high")
    if entry.log and (number <= 0 or (low is not None and low <= 0)):
        raise InputError(f"{where}: with log = true, the default and low must be above 0")
    if "T0" in dict(shared):
        role = "T0"
    if role != "none" and (number < 0 or (role == "T0" and number == 0)):
        bound = "above 0" if role == "T0" else "0 or more"
        raise InputError(f'{where}: a {role} must be {bound}; if it is not one, add role = "none"')
    kind = "int" if entry.type == "int" else "real"
    if kind == "int" and any(value % 1 for value in (number, low or 0, high or 0)):
        raise InputError(f'{where}: with type = "int", default, low and high must be whole')
    fixed = low is not None and low == high
    default = int(number) if kind == "int" else number
    return Parameter(name, default, kind, low, high, entry.log, fixed=fixed, **common)


def mix_parameters(weights: Mapping[str, float], source: str, prefix: str = MIX) -> list[Parameter]:
    """Return a parameter for each move's weight, scaled so that they sum to 1."""
    for move in weights:
        _check_name(prefix + move, f"{source}: mix.{move}")
    if weights and not any(weights.values()):
        raise InputError(f"{source}: mix: at least one weight must be above 0")
    scaled = shares(dict(weights)) if weights else {}
    return [
        Parameter(prefix + move, share, low=0.0, high=1.0, role=MIX_ROLE, phase=prefix)
        for move, share in scaled.items()
    ]


def with_end_mix(parameters: list[Parameter], source: str) -> list[Parameter]:
    """Give the mix end weights. Their defaults are the start's, or those declared by name."""
    weights = {p.name.removeprefix(MIX): p.default for p in parameters if _is_in(MIX, p)}
    if not weights:
        raise InputError(f"{source}: end_mix needs moves to mix; add a [mix] table")
    others = {parameter.name: parameter for parameter in parameters}
    for move in weights:
        if stated := others.pop(END_MIX + move, None):
            if not _is_number(stated.default) or stated.default < 0:
                raise InputError(f"{source}: params.{stated.name}: a weight should be 0 or more")
            weights[move] = stated.default
    kept = [parameter for parameter in parameters if parameter.name in others]
    return kept + mix_parameters(weights, source, END_MIX)


def _is_in(mix: str, parameter: Parameter) -> bool:
    return parameter.role == MIX_ROLE and parameter.phase == mix


def _at_both_ends(parameters: list[Parameter], settings: Mapping[str, Value]) -> dict[str, Value]:
    """A weight that is fixed stays so to the end, unless its end weight is fixed too."""
    ends = {MIX + p.name.removeprefix(END_MIX): p.name for p in parameters if _is_in(END_MIX, p)}
    return {
        **settings,
        **{
            end: settings.get(end, settings[start])
            for start, end in ends.items()
            if start in settings
        },
    }


def with_settings(
    parameters: list[Parameter], settings: Mapping[str, Value], source: str
) -> list[Parameter]:
    """Fix the parameters named in `settings`, and check the whole."""
    settings = _at_both_ends(parameters, settings)
    by_name = {parameter.name: parameter for parameter in with_ordered_thresholds(parameters)}
    if len(by_name) < len(parameters):
        raise InputError(f"{source}: a name is both in [params] and, with mix_ before it, in [mix]")
    for name, value in settings.items():
        if name not in by_name:
            raise InputError(f"--set: {unknown('parameter', name, by_name)}")
        parameter = by_name[name]
        if (parameter.kind != "choice" or isinstance(value, float)) and not _is_number(value):
            raise InputError(f"--set {name}: should be a number, not {value!r}")
        if parameter.kind == "int" and float(value) % 1:
            raise InputError(f"--set {name}: should be a whole number, not {value!r}")
        if parameter.role and parameter.kind != "choice" and float(value) < 0:
            raise InputError(f"--set {name}: should be 0 or more, not {value!r}")
        if parameter.role in SPLIT_ROLES and parameter.kind == "int":
            value = int(value)
        by_name[name] = replace(parameter, default=value, fixed=True)
    for phase in {p.phase for p in parameters if p.role == MIX_ROLE}:
        members = [p for p in by_name.values() if p.role == MIX_ROLE and p.phase == phase]
        by_name.update({p.name: p for p in _rebalanced(members)})

    check_phases(parameters, source)
    check_conditions(parameters, source)
    check_values(list(by_name.values()), source)
    check_constraints(list(by_name.values()), source)
    if len(parameters) > MAX_PARAMETERS:
        raise InputError(f"{source}: {len(parameters)} parameters; the limit is {MAX_PARAMETERS}")
    return with_cooling(list(by_name.values()))


def _rebalanced(members: list[Parameter]) -> list[Parameter]:
    """A fixed weight is a share of the whole, and the free weights divide what is left."""
    fixed = {p.name: float(p.default) for p in members if p.fixed}
    free = {p.name: float(p.default) for p in members if not p.fixed}
    if not free and not any(fixed.values()):
        raise InputError("--set: every weight of the mix is 0; at least one move must be used")
    if free and sum(fixed.values()) > 1 + 1e-9:
        raise InputError(f"--set: {' + '.join(fixed)} is above 1; a mix's weights sum to 1")
    values = {**fixed, **shares(free, max(1 - sum(fixed.values()), 0.0))} if free else shares(fixed)
    return [replace(p, default=values[p.name]) for p in members]
