"""Making a source's `Plan`, and telling the user where it falls short."""

from collections.abc import Sequence
from dataclasses import replace

from solvers.common.errors import InputError
from tuner.core.findings import Finding
from tuner.core.parameters import Parameter
from tuner.core.runs import LengthUnit
from tuner.objectives.command.environment import length_variables
from tuner.objectives.command.spec import CommandSpec
from tuner.objectives.source.builds import BuildError
from tuner.objectives.source.examining import Examiner
from tuner.objectives.source.plan import Plan
from tuner.objectives.source.reading import Reading, TimeLimit
from tuner.objectives.source.variable.slots import Slot
from tuner.objectives.source.variants import Variant


def limits_to_scale(plan: Plan, spec: CommandSpec, reading: Reading) -> tuple[TimeLimit, ...]:
    """Return the limits that set a run's length. Raises InputError if nothing can set it."""
    if spec.length is None:
        return ()
    taken = set(plan.literals.values())
    limits = tuple(limit for limit in reading.time_limits if limit.literal not in taken)
    entry = next(iter(reading.files))
    if spec.length.unit is LengthUnit.MOVES:
        limits, cause = (), f"--iterations: {entry} does not read the variable ITERATIONS"
        advice = "Let it stop after that many moves, or use --run-time, or leave the option out."
    else:
        cause = f"--run-time: no time limit was found in {entry}"
        advice = "Let it read its seconds from the variable TIME_LIMIT, or leave the option out."
    if not (limits or _reads_length(plan, spec, reading)):
        raise InputError(f"{cause}. {advice}")
    return limits


def with_seeds(plan: Plan, reading: Reading, examiner: Examiner) -> tuple[Plan, list[Finding]]:
    """Find the seeds that can take ours."""
    taken = {*plan.literals.values(), *(limit.literal for limit in plan.limits)}
    literals = [literal for literal in dict.fromkeys(reading.seeds) if literal not in taken]
    wanted = [Slot(number, literal, is_seed=True) for number, literal in enumerate(literals)]
    seeds = examiner.variable_slots(Variant(), wanted)
    findings = []
    if wanted and not seeds:
        places = ", ".join(dict.fromkeys(literal.place for literal in literals))
        message = (
            f"The seed at {places} cannot be changed at run time, so every run uses it. "
            "To vary it, read it from the variable SEED."
        )
        findings.append(Finding(message))
    return replace(plan, seeds=seeds), findings


def with_length(plan: Plan, spec: CommandSpec, reading: Reading, examiner: Examiner) -> Plan:
    """Find how long the limits make a run. Raises InputError if they do not control that."""
    if not (plan.limits and spec.length) or plan.own_seconds:
        return plan
    places = ", ".join(dict.fromkeys(limit.literal.place for limit in plan.limits))
    advice = (
        "Let the solver read its seconds from the variable TIME_LIMIT, or leave the option out."
    )
    seconds: float | None = max(limit.seconds for limit in plan.limits)
    try:
        if not _reads_length(plan, spec, reading):
            seconds = examiner.own_seconds(plan.base(), plan.limits, spec.length.amount)
        examiner.build(replace(plan, own_seconds=seconds).base())
    except BuildError as error:
        raise InputError(
            f"--run-time: the time limit at {places} cannot hold {spec.length}. "
            f"Make it a real number, or count it in milliseconds.\n{error}"
        ) from None
    if seconds is None:
        raise InputError(
            f"--run-time: no value of the time limit at {places} makes a run take {spec.length}. "
            f"{advice}"
        )
    return replace(plan, own_seconds=seconds)


def with_own_limits(plan: Plan, reading: Reading) -> Plan:
    """In a study without a length, scale the limits for those tasks alone that have one."""
    own = reading.own_length
    if plan.length or own is None:
        return plan
    return replace(plan, limits=tuple(reading.time_limits), own_seconds=own.amount)


def with_slots(
    plan: Plan, spec: CommandSpec, parameters: Sequence[Parameter], examiner: Examiner
) -> tuple[Plan, list[Finding]]:
    """Find the parameters that can be read at run time. A fixed one keeps its literal."""
    tuned = {parameter.name for parameter in parameters if not parameter.fixed}
    owners = {literal: plan.source.twins.get(name, name) for name, literal in plan.literals.items()}
    names = {k: name for k, name in owners.items() if name in tuned and k not in plan.own_defaults}
    first = max((seed.number + 1 for seed in plan.seeds), default=0)
    wanted = [Slot(number, literal) for number, literal in enumerate(names, first)]
    slots = examiner.variable_slots(plan.base(), wanted)
    examiner.check_is_used(plan.base(), slots, spec.source)
    varying = {slot.literal for slot in slots}
    places = {name: literal.place for literal, name in names.items() if literal not in varying}
    findings = [
        Finding(
            f"{name} at {place} must be known when the solver is compiled. "
            f"So each new value needs a build, of about {examiner.build_seconds:.2g} s.",
            subject=name,
        )
        for name, place in places.items()
    ]
    return replace(plan, slots=slots), findings


def _reads_length(plan: Plan, spec: CommandSpec, reading: Reading) -> bool:
    return bool(length_variables(spec.length).keys() & {*reading.variables, *plan.in_commands})
