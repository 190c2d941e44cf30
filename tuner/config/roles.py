"""What a role asks of a parameter, and of the others in its phase."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from solvers.common.errors import InputError
from tuner.config.study_file import ParameterEntry
from tuner.core.parameters import (
    RATE,
    SPLIT_ROLES,
    THRESHOLD,
    Parameter,
    in_order,
    splits,
)
from tuner.core.text import shown


def places(role: str | Sequence[str], phase: str | list[str], where: str) -> list[tuple[str, str]]:
    """Return a parameter's role in each of its phases. One role stands for all of them."""
    phases = [phase] if isinstance(phase, str) else phase
    roles = [role] * len(phases) if isinstance(role, str) else role
    if len(roles) != len(phases) or len(set(phases)) < len(phases):
        example = 'role = ["T1", "T0"], phase = ["rough", "fine"]'
        raise InputError(f"{where}: give each role a phase of its own, as in {example}")
    if len(phases) > 1 and not {*roles} <= {"T0", "T1"}:
        raise InputError(f'{where}: only role = "T0" or "T1" can be in several phases')
    return list(zip(roles, phases, strict=True))


def check_role(role: str, entry: ParameterEntry, where: str) -> None:
    """Refuse keys that a parameter with this role cannot have."""
    if entry.cooling and role not in ("T0", "T1"):
        raise InputError(f'{where}: cooling is for a parameter with role = "T0" or "T1"')
    if role == RATE and entry.type == "int":
        raise InputError(f'{where}: a rate is between 0 and 1, so it cannot have type = "int"')
    if role == RATE and not all(0 <= (end or 0) <= 1 for end in (entry.low, entry.high)):
        raise InputError(f"{where}: a rate's low and high must be from 0 to 1")
    if role in SPLIT_ROLES:
        if entry.choices or entry.log or entry.low:
            cause = "cannot have choices, log, or a low other than 0; use constraints to limit it"
            raise InputError(f"{where}: a {role} {cause}")
        if entry.high == 0 or (role == THRESHOLD and entry.high is None):
            raise InputError(f"{where}: give high, the total of the {role}s, such as 100 or 1")


def check_phases(parameters: Sequence[Parameter], source: str) -> None:
    """Refuse schedules and mixes whose declarations contradict each other."""
    roles = [place for p in parameters for place in p.places]
    for role, phase in roles:
        if roles.count((role, phase)) > 1:
            raise InputError(f"{source}: two parameters are the {role}; give each schedule a phase")
    forms: dict[str, Parameter] = {}
    for p in parameters:
        for _, phase in p.places if p.cooling else ():
            if (other := forms.setdefault(phase, p)).cooling != p.cooling:
                raise InputError(
                    f"{source}: params.{p.name}.cooling: it is {p.cooling}, but {other.cooling} "
                    f"for {other.name}; give one schedule one form, or each schedule a phase"
                )
    for first, *others in splits(parameters):
        for p in others:
            if p.high != first.high:
                raise InputError(
                    f"{source}: params.{p.name}.high: it is the total of the mix, so it must be "
                    f"the same as for {first.name}; or give each mix a phase"
                )
            if p.when != first.when:
                cause = f"a mix is used as a whole, so it must be the same as for {first.name}"
                raise InputError(f"{source}: params.{p.name}.when: {cause}")
        if first.high is None and not others:
            cause = "a weight that is alone in its phase needs high, the total"
            raise InputError(f"{source}: params.{first.name}: {cause}")


def with_cooling(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Give both ends of a schedule the form that one of them declares.

    A temperature that is shared by phases of different forms gets none.
    """
    forms = {phase: p.cooling for p in parameters if p.cooling for _, phase in p.places}

    def form(parameter: Parameter) -> str | None:
        own = {forms.get(phase) for _, phase in parameter.places}
        return own.pop() if len(own) == 1 else None

    return [replace(p, cooling=form(p)) if p.role in ("T0", "T1") else p for p in parameters]


def with_ordered_thresholds(parameters: Sequence[Parameter]) -> list[Parameter]:
    """List each mix's thresholds from the lowest, so that a fixed value cannot change its place."""
    ordered = {
        old.name: new
        for members in splits(parameters)
        if members[0].role == THRESHOLD
        for old, new in zip(members, in_order(members), strict=True)
    }
    return [ordered.get(p.name, p) for p in parameters]


def check_values(parameters: Sequence[Parameter], source: str) -> None:
    """Refuse defaults and fixed values that are impossible for their roles.

    Thresholds must be listed from the lowest.
    """

    def where(*named: Parameter) -> str:
        fixed = next((p for p in named if p.fixed), None)
        return f"--set {fixed.name}" if fixed else f"{source}: params.{named[0].name}"

    for p in parameters:
        if p.role == RATE and p.kind != "choice" and not p.fixed and not 0 < p.default < 1:
            raise InputError(f"{where(p)}: a rate must be above 0 and below 1, not {p.default}")
    for members in splits(parameters):
        total, last = members[0].high, members[-1]
        if last.role == THRESHOLD:
            for low, high in pairwise(members):
                if low.default > high.default:
                    raise InputError(
                        f"{where(low, high)}: the threshold {low.name} = {shown(low.default)} "
                        f"would be above the next one, {high.name} = {shown(high.default)}"
                    )
            if last.default > total:
                raise InputError(f"{where(last)}: it is above the total, {shown(total)}")
            continue
        names, whole = " + ".join(p.name for p in members), sum(p.default for p in members)
        if total is not None and whole > total * (1 + 1e-12):
            raise InputError(f"{where(*members)}: {names} is above the total, {shown(total)}")
        if total is None and not whole:
            raise InputError(f"{where(*members)}: {names} is 0; at least one move must be used")
