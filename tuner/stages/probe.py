"""The first runs of a study: do the defaults work at all, and does the seed change anything?"""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count

from solvers.common.errors import InputError
from tuner.core.cases import ENOUGH_TO_HOLD_OUT, Cases, Seeding
from tuner.core.runs import Config, Params, Run
from tuner.core.trials import Stage, Trial, TrialKey
from tuner.execution.runner import Request
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.storage.records import Key

AS_IT_STANDS = "as_it_stands"  # the arm of a solver that is run with its own values
_TRIES_BEFORE_GIVING_UP = 4
_LINES_OF_STDERR = 12


@dataclass(frozen=True)
class Split:
    """What the probe found: how the solver treats its seed, and how many instances are held out."""

    seeding: Seeding
    held_out: int


SPLIT = Key("split", Split)
OWN_VALUES = Key("own_values", Params)  # `ObjectiveInfo.known_own_values`


class DefaultsFailError(InputError):
    """The solver failed on every instance tried, before anything was tuned."""


def probe(ctx: Context, arm: SearchArm) -> Seeding | None:
    """Run an arm's defaults.

    Returns
    -------
    Seeding or None
        How the solver treats its seed, or None if the budget ran out.

    Raises
    ------
    DefaultsFailError
        If no run succeeded.
    """
    first = probe_defaults(ctx, arm)
    return first and probe_seed(ctx, arm, first)


def probe_defaults(ctx: Context, arm: SearchArm) -> Run | None:
    """Return the first good run of an arm's defaults, or None if the budget ran out."""
    runner, instances = ctx.runner, ctx.objective.instances
    cases = Cases.split(instances, ctx.store.info.seed, Seeding.IGNORED)
    trial = _attempt(ctx, arm)
    for slot in range(_TRIES_BEFORE_GIVING_UP):
        runner.run_each([Request(trial, slot, cases.for_search(slot), traced=True)])
        if slot not in trial.runs or trial.runs[slot].outcome.ok:
            break
    if not trial.runs:
        return None
    ctx.store.finish(trial)
    first = next((run for run in trial.ordered_runs() if run.outcome.ok), None)
    if first is None:
        ctx.marks.settle()
        raise DefaultsFailError(explain_failure(trial.ordered_runs()))
    return first


def probe_seed(ctx: Context, arm: SearchArm, first: Run) -> Seeding | None:
    """Repeat a run to see how the solver treats its seed. Returns None if the budget ran out."""
    if ctx.objective.obeys_seed:
        return Seeding.OBEYED
    runner, instances = ctx.runner, ctx.objective.instances
    cases = Cases.split(instances, ctx.store.info.seed, Seeding.IGNORED)
    new_seed = TrialKey(Stage.PROBE, arm.name, "new seed")
    other = runner.run_alone(new_seed, arm.defaults, cases.reseeded(first.case))
    if other is None:
        return None
    if other.same_answer(first.outcome):
        return Seeding.IGNORED
    if len(instances) >= ENOUGH_TO_HOLD_OUT[Seeding.OBEYED]:
        return Seeding.UNCLEAR  # Instances are held out in both cases, so knowing more is no use.
    same_seed = TrialKey(Stage.PROBE, arm.name, "same seed")
    repeat = runner.run_alone(same_seed, arm.defaults, first.case)
    if repeat is None:
        return None
    return Seeding.OBEYED if repeat.same_answer(first.outcome) else Seeding.UNCLEAR


def probe_as_it_stands(ctx: Context, arm: SearchArm) -> Config | None:
    """Run the solver with its own values, in place of the study's defaults.

    Returns
    -------
    Config or None
        That configuration, if it works and may differ from the defaults; otherwise None.
    """
    tuned = [parameter.name for parameter in ctx.store.info.parameters if not parameter.fixed]
    config = replace(arm.defaults, unset=tuple(name for name in tuned if name in ctx.own_values))
    key = TrialKey(Stage.PROBE, AS_IT_STANDS, "0")
    if not config.unset:
        return None
    first = first_good_run(arm)[1]
    # A solver that has no values of its own must be given them. That is no failure.
    outcome = ctx.runner.run_alone(key, config, first.case, optional=True)
    return config if outcome and outcome.ok and not outcome.same_answer(first.outcome) else None


def split_cases(ctx: Context, seedings: Collection[Seeding | None]) -> Cases | None:
    """Split the instances by what the probes of all arms found; None if one of them ran out."""
    if None in seedings:
        return None

    def split_for(seeding: Seeding) -> Cases:
        return Cases.split(ctx.objective.instances, ctx.store.info.seed, seeding)

    def first_split() -> Split:
        # An arm that never leaves its start only seems to ignore the seed.
        order = (Seeding.UNCLEAR, Seeding.OBEYED, Seeding.IGNORED)
        seeding = next(kind for kind in order if kind in seedings)
        return Split(seeding, split_for(seeding).unseen)

    return split_for(ctx.store.decide(SPLIT, first_split).seeding)


def first_working_block(arm: SearchArm) -> int:
    """Return the number of the first case on which the probe succeeded."""
    return first_good_run(arm)[0]


def first_good_run(arm: SearchArm) -> tuple[int, Run]:
    """Return the number of that case, and the run."""
    runs = (item for trial in arm.trials(Stage.PROBE) for item in sorted(trial.runs.items()))
    return next((slot, run) for slot, run in runs if run.outcome.ok)


def _attempt(ctx: Context, arm: SearchArm) -> Trial:
    """What failed in an earlier job may have been the machine, so each job tries again."""
    for number in count():
        trial = ctx.store.trial(TrialKey(Stage.PROBE, arm.name, f"attempt {number}"), arm.defaults)
        if not trial.finished or any(run.outcome.ok for run in trial.runs.values()):
            break
    return trial


def explain_failure(runs: list[Run]) -> str:
    """Say that the defaults failed in all these runs, and how to repeat the first."""
    case, outcome = runs[0]
    lines = [
        f"the solver failed in every run with its default parameters ({len(runs)} tried).",
        f"On {case.instance}: {outcome.reason}",
    ]
    if outcome.stderr.strip():
        end = "\n".join(outcome.stderr.splitlines()[-_LINES_OF_STDERR:])
        lines.append(textwrap.indent(end, "  | "))
    return "\n".join([*lines, f"To repeat it: {outcome.replay}"])
