"""Sharing a job's budget: between the search and the validation, and among several searches.

A study goes in rounds. Each round searches, and then validates on new cases. A job that has too
little budget for a new round gives it all to the latest validation.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from itertools import count

from tuner.core.budget import Budget
from tuner.core.cases import Cases
from tuner.core.runs import Config
from tuner.core.trials import Stage, TrialKey
from tuner.execution.runner import Request
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.validate import Validation
from tuner.storage.records import Key

_ROUND = Key("round", str)  # at each round: the job that last planned it
_TIME_MARGIN = 1.1  # on the time that is kept for a validation
_PROPOSING = 0.008  # seconds that the search takes for each run, however many workers there are


@dataclass(frozen=True)
class Round:
    """A round that this job is to search for.

    Attributes
    ----------
    search_until
        Where the search stops at the latest.
    has_paid
        Says, before each new trial, whether it stops now.
    """

    number: int
    search_until: Budget
    has_paid: Callable[[], bool] | None = None

    def step(self, *name: object) -> str:
        """Return the name of one of its steps."""
        return "/".join(map(str, (self.number, *name)))


def allocate(ctx: Context, validation_runs: float, least_search: float) -> Round | None:
    """Decide whether this job searches, and for how long.

    Parameters
    ----------
    validation_runs
        The runs to keep for the validation of a new round.
    least_search
        After the first round, another begins only if its search gets more runs than this.

    Returns
    -------
    Round or None
        None if there is nothing to search: what is left belongs to the latest validation.
    """
    store, runner = ctx.store, ctx.runner
    number, left = len(Validation.all(store)), runner.affordable()
    if number and store.get(_ROUND.at(number)) is None:
        resumed = store.get(_ROUND.at(number - 1)) == ctx.job
        if resumed or left - validation_runs <= least_search:
            return None
    if not left and store.get(_ROUND.at(number)) != ctx.job:
        return None
    store.set(_ROUND.at(number), ctx.job)
    return Round(number, ctx.stop_at(str(number), lambda: _leaving(ctx, validation_runs)))


def cut_short(ctx: Context, this_round: Round) -> None:
    """Record that a round's search was ended by hand, so that the same job begins another."""
    ctx.store.set(_ROUND.at(this_round.number), f"{ctx.job}, cut short")


def _leaving(ctx: Context, runs: float) -> Budget:
    """Return the point of the job's budget at which `runs` more runs still fit."""
    runner = ctx.runner
    if runner.budget.counts_runs:
        return Budget(runner.budget.runs - runs)
    seconds = math.ceil(runs / runner.jobs) * runner.run_seconds * _TIME_MARGIN
    remaining = runner.budget.deadline - time.monotonic()
    return Budget(deadline=runner.budget.deadline - min(seconds, remaining / 2))


class Equal(Enum):
    """What several searches get the same amount of, when the budget is a time."""

    RUNS = auto()
    TIME = auto()


def share_equally(
    ctx: Context, arms: Sequence[SearchArm], this_round: Round, equal: Equal
) -> Iterator[tuple[SearchArm, Budget]]:
    """Yield each arm in turn with the budget of its search, so that all end at the same level.

    Runs from earlier jobs count, so the arms that have had least are served first. Each share is
    computed when its turn comes, from what the arms before it have left.
    """
    for place, arm in enumerate(arms):
        ctx.runner.expect(arm.mean_seconds)
        share = partial(_share_of_first, ctx, arms[place:], this_round.search_until, equal)
        yield arm, ctx.stop_at(this_round.step(arm.name), share)


def _share_of_first(ctx: Context, arms: Sequence[SearchArm], until: Budget, equal: Equal) -> Budget:
    runner, now = ctx.runner, time.monotonic()
    had, prices = [float(arm.run_count) for arm in arms], [1.0] * len(arms)
    if until.counts_runs:
        return Budget(runner.spent + round(_to_level(had, prices, until.runs - runner.spent)))
    seconds = [arm.mean_seconds / runner.jobs + _PROPOSING for arm in arms]
    if equal is Equal.TIME:
        had = [runs * each for runs, each in zip(had, seconds, strict=True)]
    else:
        prices = seconds
    return Budget(deadline=now + _to_level(had, prices, until.deadline - now))


def _to_level(had: Sequence[float], prices: Sequence[float], budget: float) -> float:
    """Return what the first arm may spend, if `budget` raises the lowest arms to one level.

    The level L solves ``sum(price * max(L - had, 0)) = budget``.
    """
    ranked = sorted(zip(had, prices, strict=True))
    level = min(
        (budget + sum(amount * price for amount, price in ranked[:size]))
        / sum(price for _, price in ranked[:size])
        for size in range(1, len(ranked) + 1)
    )
    return max(level - had[0], 0.0) * prices[0]


def spend_rest(ctx: Context, stage: Stage, arms: dict[str, Config], cases: Cases) -> None:
    """Give the few runs that fill no case to the arms in turn, so that `--runs` is exact."""
    store, runner, names = ctx.store, ctx.runner, list(arms)

    def requests() -> Iterator[Request]:
        for number in count():
            turn, place = divmod(number, len(names))
            key = TrialKey(stage, names[place], f"spare {number}")
            if not runner.affordable():
                return
            yield Request(store.trial(key, arms[key.arm]), 0, cases.for_search(first_block + turn))

    first_block = int(stage is Stage.PROBE)  # The probe has already run these on block 0.
    if runner.budget.counts_runs:
        runner.run_each(requests())
