"""The [params] and [mix] tables of a first study."""

import re
from collections.abc import Sequence

from solvers.common.errors import InputError
from solvers.parameters.settings import MIX
from tuner.objectives.command.environment import as_text, check_names
from tuner.scaffold.variables import Variable

_TEMP = r"(t|temp|temperature)"
_ROLES = {
    "T0": rf"{_TEMP}(0|start|begin|init|initial|max)|(start|begin|init|initial|max){_TEMP}",
    "T1": rf"{_TEMP}(1|end|final|min)|(end|final|min){_TEMP}",
    "paramA": "parama",
    "paramB": "paramb",
}
# Tuning these would gain only from more time or a lucky seed, or would change nothing.
_NOT_TUNED = r"(^|_)(seed|time(_?limit|out)?|tl|iter(ation)?s?|debug|verbose|local|threads)(_|$)"
_SPREAD = 4


def role_of(name: str) -> str | None:
    """Return the schedule role that a name suggests, such as T0 for `start_temp`."""
    bare = re.sub(r"^(ahc|sa)_|_", "", name.lower())
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, bare)), None)


def tunable(variables: Sequence[Variable]) -> list[Variable]:
    """Leave out reserved names, seeds, time limits and debug switches."""

    def is_free(name: str) -> bool:
        try:
            check_names([name], "")
        except InputError:
            return False
        return not re.search(_NOT_TUNED, name, re.IGNORECASE)

    return [variable for variable in variables if is_free(variable.name)]


def parameter_tables(variables: Sequence[Variable]) -> list[str]:
    """Return the lines of [params], and of [mix] if there are move weights."""
    mix = {
        v.name.removeprefix(MIX): v.default
        for v in variables
        if v.name.startswith(MIX) and v.default is not None and v.default >= 0
    }
    mix = mix if len(mix) > 1 and any(mix.values()) else {}
    lines = [
        "",
        "# Each reaches the solver as an environment variable. A schedule needs no range; other",
        "# ranges are a guess around the default. Also: log = true, choices = [...].",
        "[params]",
    ]
    others = [variable for variable in variables if variable.name not in {MIX + m for m in mix}]
    roles = [role_of(variable.name) for variable in others]
    for variable, role in zip(others, roles, strict=True):
        lines.append(_entry(variable, role if roles.count(role) == 1 else None))
    if mix:
        lines += ["", f"# Move weights, passed as {MIX}<move> and summing to 1.", "[mix]"]
        lines += [f"{move} = {as_text(weight)}" for move, weight in mix.items()]
    return lines


def _entry(variable: Variable, role: str | None) -> str:
    name, default = variable.name, variable.default
    if default is None:
        return f"# {name} = {{ default = ? }}  # fill in the value that the solver uses today"
    keys = [f"default = {as_text(default)}"]
    if role and (default > 0 or (default == 0 and role != "T0")):
        if role != name:
            keys.append(f'role = "{role}"')
    else:
        keys += _range(default, variable.whole)
        if name in _ROLES:
            keys.append('role = "none"')
    if variable.whole:
        keys.append('type = "int"')
    return f"{name} = {{ {', '.join(keys)} }}"


def _range(default: float, whole: bool) -> list[str]:
    low, high = sorted((default / _SPREAD, default * _SPREAD)) if default else (0.0, 1.0)
    if 0 < default < 1:  # Probably a probability.
        high = min(high, 1.0)
    if whole:
        low = max(low // 1, 1) if default > 0 else low // 1
        high = high // 1
    keys = [f"low = {as_text(low)}", f"high = {as_text(high)}"]
    if low > 0:
        keys.append("log = true")
    return keys
