"""Finding out what a short run costs, and choosing the lengths to search on."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from tuner.core.runs import LengthUnit, Outcome, RunLength
from tuner.core.trials import Stage, TrialKey
from tuner.execution.runner import Request
from tuner.search.duration import TimeAllowance
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.probe import first_good_run
from tuner.storage.lengths import full_length
from tuner.storage.store import Store

# All were chosen by hand. A share is of the full length.
_SHARES = tuple(2.0**-power for power in range(2, 11))
_TIMED_SHARE = 1 / 32
_SUSPICIOUS = 2  # times the longest that a full run should take, by the short one
_LEAST = {LengthUnit.SECONDS: 0.002, LengthUnit.MOVES: 8}
_LENGTHS, _STEP = 3, 4  # how many lengths are searched, and the factor between them
_MOST_COST = 1 / 3  # of a full run's, for a short run that is worth making
_LEAST_WORK = 0.5  # of the fixed cost. A still shorter run would save little.
_PROPOSING = 0.005  # seconds that the search takes for each run, however many workers there are
_LONGEST_GETS = 0.55  # of the time for short runs
_WANTED_RUNS, _WANTED_FOR_AN_AXIS, _FEWEST_RUNS = 32, 4, 20  # at the longest length


@dataclass(frozen=True)
class Costs:
    """A run holds a worker for ``fixed + share * work`` seconds."""

    fixed: float
    work: float

    def of(self, share: float) -> float:
        return self.fixed + share * self.work

    def wall(self, share: float, jobs: int) -> float:
        """Return the time that one more run adds to a search."""
        return self.of(share) / jobs + _PROPOSING


class ShortArm(SearchArm):
    """The search on runs of one share of the full length."""

    def __init__(self, store: Store, share: float) -> None:
        full = full_length(store)
        assert full
        amount = float(f"{full.amount * share:.3g}")
        if full.unit is LengthUnit.MOVES:
            amount = round(full.amount * share)
        self.share, self.length = share, RunLength(full.unit, amount)
        super().__init__(
            store, f"1/{1 / share:.0f} length", store.info.parameters, length=self.length
        )

    @property
    def time_allowance(self) -> TimeAllowance | None:
        """At equal moves, a short run may be as much slower than the defaults as a full one may."""
        info = self._store.info
        if not (info.time_limit and self.length.unit is LengthUnit.MOVES):
            return super().time_allowance
        seconds = info.time_limit * info.judge_speed * self.share
        return TimeAllowance(self.space.encode(self.defaults.params), seconds)


def short_arms(store: Store) -> list[ShortArm]:
    """Return the arms that may be used, from the longest to the shortest."""
    if full_length(store) is None:
        return []
    arms = (ShortArm(store, share) for share in _SHARES)
    return [arm for arm in arms if arm.length.amount >= _LEAST[arm.length.unit]]


def run_defaults(
    ctx: Context, main: SearchArm, arm: SearchArm, label: str = "attempt 0"
) -> Outcome | None:
    """Run the defaults on the probe's case. Returns None if they fail in so short a run."""
    number, first = first_good_run(main)
    key = TrialKey(Stage.PROBE, arm.name, label)
    trial = ctx.store.trial(key, arm.defaults)
    ctx.runner.run_each([Request(trial, number, first.case, optional=True)])
    if not trial.runs:
        return None
    ctx.store.finish(trial)
    return trial.runs[number].outcome


def measure_costs(ctx: Context, main: SearchArm) -> Costs | None:
    """Time a short run against a full one. Returns None if no short run succeeds.

    The first run of a length may build a program, so a second one shows what is added to the
    solver's own time in every run: by a scorer, for example.
    """
    full = first_good_run(main)[1].outcome.seconds
    arms = [arm for arm in short_arms(ctx.store) if arm.share >= _TIMED_SHARE]
    for arm in arms[::-2]:
        if first := run_defaults(ctx, main, arm):
            break
    else:
        return None
    seconds, added = first.seconds, 0.0
    if seconds < full / 2:
        began = time.monotonic()
        second = run_defaults(ctx, main, arm, "timing") or first
        seconds = min(seconds, second.seconds)
        added = max(time.monotonic() - began - second.seconds, 0.0)
    if full > _SUSPICIOUS * seconds / arm.share and (
        again := run_defaults(ctx, main, main, "timing")
    ):
        full = min(full, again.seconds)  # The very first run may have filled a cache.
    work = min(max(full - seconds, 0.0) / (1 - arm.share), full)
    return Costs(full - work + added, work)


def saves_time(costs: Costs) -> bool:
    return costs.of(_TIMED_SHARE) < _MOST_COST * costs.of(1.0)


def choose_lengths(ctx: Context, costs: Costs, seconds: float, axes: int) -> list[ShortArm]:
    """Return the arms to search in this many seconds, from the shortest to the longest.

    The longest is as long as it can be while it gets enough runs. The others show the trend.
    """
    jobs = ctx.runner.jobs
    cheap = [a for a in short_arms(ctx.store) if costs.of(a.share) < _MOST_COST * costs.of(1.0)]
    fixed = costs.wall(0.0, jobs) * jobs
    arms = [arm for arm in cheap if arm.share * costs.work >= _LEAST_WORK * fixed] or cheap[:1]
    wanted = max(_WANTED_RUNS, _WANTED_FOR_AN_AXIS * axes)
    for place, arm in enumerate(arms):
        runs = seconds / costs.wall(arm.share, jobs)
        if _LONGEST_GETS * runs >= wanted or (arm is arms[-1] and runs >= _FEWEST_RUNS):
            return list(_spaced(arms[place:]))[::-1]
    return []


def _spaced(arms: list[ShortArm]) -> Iterator[ShortArm]:
    """Yield the first arm, and shorter ones at equal steps as far as there are any."""
    shares = {max(arms[0].share / _STEP**number, arms[-1].share) for number in range(_LENGTHS)}
    return (arm for arm in arms if arm.share in shares)
