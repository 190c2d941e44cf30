"""`check` for a command: one run shown in full, then the seed and each parameter changed."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tuner.core.inspection import Inspection
from tuner.core.parameters import MIX_ROLE, Parameter, defaults_of
from tuner.core.runs import Case, Outcome, Task, Value
from tuner.objectives.command.environment import as_text, variables
from tuner.space.space import ParameterSpace
from tuner.stages.probe import same_answer

if TYPE_CHECKING:
    from tuner.objectives.command.objective import CommandObjective

_NEAR_LIMIT = 0.9


def inspect_command(objective: "CommandObjective", parameters: Sequence[Parameter]) -> Inspection:
    recipe, defaults = objective.recipe, defaults_of(list(parameters))
    found = Inspection(warnings=objective.prepare(defaults))
    task = Task(defaults, Case(objective.instances[0], 1), traced=True)
    passed = " ".join(
        f"{k}={shlex.quote(v)}" for k, v in variables(task, recipe.run_length).items()
    )
    found.lines += [f"Built: {shlex.join(step.words)}" for step in recipe.build]
    found.lines += [
        f"Instance: {task.case.instance} (1 of {len(objective.instances):,})",
        f"Passed: {passed}",
        f"Ran: {objective.replay(task)}",
    ]
    first = objective.run(task)
    if not first.ok:
        log = "".join(f"\n  | {line}" for line in first.stderr.splitlines()[-12:])
        found.faults.append(f"the defaults fail ({first.status}): {first.reason}{log}")
        return found
    score = as_text(first.score or 0)
    found.lines.append(f"Read: score {score}, to {recipe.direction}, in {first.seconds:.3g} s")
    known = [objective.features(name) or {} for name in objective.instances]
    found.show_features([first.features] if first.features else known)
    found.lines.append(_trace_line(first))
    if first.seconds > _NEAR_LIMIT * recipe.timeout:
        found.warnings.append(f"The run came near the timeout of {recipe.timeout:g} s.")

    again = objective.run(task)
    if not again.ok:
        found.faults.append(f"the same run failed when repeated ({again.status}): {again.reason}")
    elif not same_answer(first, again):
        found.lines.append(
            "Repeatable: no. The same SEED gave another answer, as with a solver on its own clock, "
            "so runs cannot show whether SEED and the parameters are read."
        )
    else:
        reseeded = objective.run(replace(task, case=task.case._replace(seed=2)))
        seeding = "ignored, or of no effect here" if same_answer(first, reseeded) else "obeyed"
        found.lines.append(f"Repeatable: yes. SEED is {seeding}.")
        _change_each(objective, ParameterSpace(parameters), task, first, found)
    return found


def _trace_line(outcome: Outcome) -> str:
    if not outcome.trace:
        return "Trace: none (it is optional)"
    moves = ", ".join(outcome.trace["moves"]) or "none"
    return f"Trace: {len(outcome.trace['progress'])} steps; moves: {moves}"


def _change_each(
    objective: "CommandObjective",
    space: ParameterSpace,
    task: Task,
    first: Outcome,
    found: Inspection,
) -> None:
    for parameter in space.tuned:
        name, values = parameter.name, _other_values(parameter, space)
        ignored = f"{name} seems to be ignored"
        suspicions = [warning for warning in found.warnings if warning.startswith(ignored)]
        for value in values:
            outcome = objective.run(
                replace(task, params=space.with_value(task.params, name, value))
            )
            if not outcome.ok:
                found.warnings.append(f"With {name}={as_text(value)}, {outcome.reason}")
                break
            if not same_answer(first, outcome):
                score = as_text(outcome.score or 0)
                found.lines.append(f"{name}={as_text(value)} changes the answer: score {score}")
                if parameter.role != MIX_ROLE:  # One weight cannot change without the others.
                    found.warnings = [text for text in found.warnings if text not in suspicions]
                break
        else:
            if not suspicions:
                tried = " or ".join(map(as_text, values))
                found.warnings.append(f"{ignored}: the answer is the same when it is {tried}.")


def _other_values(parameter: Parameter, space: ParameterSpace) -> list[Value]:
    """Return values to try, near ones first: far ones show more, but may break the solver."""
    default, low, high = parameter.default, parameter.low, parameter.high
    if parameter.kind == "choice":
        return [choice for choice in parameter.choices if choice != default]
    if parameter.role == MIX_ROLE:
        whole = sum(
            p.default for p in space.tuned if p.phase == parameter.phase and p.role == MIX_ROLE
        )
        values = [0.9 * whole, 0.1 * whole]
    elif low is not None and high is not None:
        values = [(default + high) / 2, low, high]
    else:
        values = [(default or 1) * factor for factor in (2, 0.25, 100)]
    tidied = dict.fromkeys(parameter.tidy(value) for value in values)
    return [value for value in tidied if value != default]
