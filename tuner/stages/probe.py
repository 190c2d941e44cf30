"""The first runs of a study: do the defaults work at all, and does the seed change anything?"""

import textwrap

from solvers.common.errors import InputError
from tuner.core.cases import ENOUGH_TO_HOLD_OUT, IGNORED, OBEYED, UNCLEAR, Cases
from tuner.core.runs import Outcome, Params, Run
from tuner.execution.runner import Job, Runner

_TRIES_BEFORE_GIVING_UP = 4


class DefaultsFailError(InputError):
    """The solver failed on every instance tried, before anything was tuned."""


def probe(runner: Runner, prefix: str, defaults: Params, seed: int) -> str | None:
    """Run the defaults. Returns how the solver treats its seed, or None if the budget ran out."""
    objective, store = runner.objective, runner.store
    cases = Cases(objective.instances, seed)
    attempt = 0  # What failed before may have been the machine: each invocation tries afresh.
    while (earlier := store.by_key.get(f"{prefix}defaults/{attempt}")) and earlier.finished:
        if any(run.outcome.ok for run in earlier.runs.values()):
            break
        attempt += 1
    trial = store.trial(f"{prefix}defaults/{attempt}", "defaults", defaults)

    for slot in range(_TRIES_BEFORE_GIVING_UP):
        runner.run_groups([[Job(trial, slot, cases.search(slot), traced=True)]], runner.limit)
        if slot not in trial.runs or trial.runs[slot].outcome.ok:
            break
    first = next((run for run in trial.ordered_runs() if run.outcome.ok), None)
    if not trial.runs:
        return None
    store.finish(trial)
    if first is None:
        raise DefaultsFailError(_explain(trial.ordered_runs()))
    if objective.obeys_seed:
        return OBEYED

    other = runner.run_alone(f"{prefix}seed/new", "defaults", defaults, cases.reseeded(first.case))
    if other is None:
        return None
    if same_answer(first.outcome, other):
        return IGNORED
    if len(objective.instances) >= ENOUGH_TO_HOLD_OUT[OBEYED]:
        return UNCLEAR  # Instances are held out either way: no run is spent on finding out.
    repeat = runner.run_alone(f"{prefix}seed/same", "defaults", defaults, first.case)
    if repeat is None:
        return None
    return OBEYED if same_answer(first.outcome, repeat) else UNCLEAR


def same_answer(first: Outcome, second: Outcome) -> bool:
    return (first.score, first.digest) == (second.score, second.digest)


def _explain(runs: list[Run]) -> str:
    case, outcome = runs[0]
    lines = [
        f"the solver failed in every run with its default parameters ({len(runs)} tried).",
        f"On {case.instance}: {outcome.reason}",
    ]
    if outcome.stderr.strip():
        lines.append(textwrap.indent("\n".join(outcome.stderr.splitlines()[-12:]), "  | "))
    return "\n".join([*lines, f"To repeat it: {outcome.replay}"])
