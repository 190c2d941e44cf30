"""Searching on short runs, when a time budget buys few runs of full length.

The short lengths are searched first, and an `Extrapolation` forecasts the optimum at full length.
If the gain is large enough for a few full runs to show, they test it before the longest of the
short runs, so that most of the budget is left if short runs mislead.
"""

import math
import time
from dataclasses import dataclass, replace

from tuner.core.budget import Budget
from tuner.core.cases import Cases, Seeding
from tuner.core.runs import Params
from tuner.core.trials import Stage, Trial, TrialKey
from tuner.execution.runner import Request
from tuner.search.axes import Axis, Point
from tuner.space.schedule import centred, is_log_temperature
from tuner.space.short_runs.extrapolation import Extrapolation
from tuner.space.short_runs.promise import Promise
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.probe import SPLIT, first_good_run, probe_defaults, probe_seed
from tuner.stages.search import search
from tuner.stages.short_lengths import (
    Costs,
    ShortArm,
    choose_lengths,
    measure_costs,
    run_defaults,
    saves_time,
    short_arms,
)
from tuner.stats.contest import PERCENT, SCORE
from tuner.stats.expectation import Forecast
from tuner.storage.lengths import full_length
from tuner.storage.records import Key
from tuner.storage.store import Store

# All were chosen by hand.
_PLENTY, _PLENTY_FOR_AN_AXIS = 200, 20  # full runs, with which no short one is made
_SHORT_SHARE = 0.6  # of the time
_LEAST_CHECK, _MARGIN = 4, 0.25  # full runs
_MOST_RUNS, _MOST_FOR_AN_AXIS = 150, 15  # at one length in one job, but for the longest
_FEWEST_RUNS = 12  # good ones, with which a length counts
# Gains, in standard deviations of one run: one whose reverse a few pairs would show; one that a few
# full runs can improve; and one so large that they find it better than many short ones.
_TESTABLE, _VISIBLE, _LARGE = 0.5, 2.0, 8.0
_MOST_PAIRS, _TEST_IN = 3, 3  # The test may take one in this many of the full runs that are left.
_TRUSTED, _MISLED = 0.08, 0.5  # the doubts at which the test ends
_CLEARLY = 2.0  # Short runs are also given up if the forecast loses by this many standard errors.
_ROOM_FOR_HEAT = 0.7  # in ln T, beyond the usual range: a longer run may be best far hotter
_USEFUL_SEARCH = 20  # full runs, whatever the gain
_SEARCHED_ENOUGH = 100  # full runs, after which their own model chooses


@dataclass(frozen=True)
class ShortResult:
    """What short runs say about the full length.

    Attributes
    ----------
    params, promise
        The best parameters by the forecast, and their gain.
    misled
        Whether full runs contradicted an earlier forecast. Short runs then have no say.
    gains
        Those of the test's pairs, in a result that was tested.
    """

    params: Params
    promise: Promise
    misled: bool = False
    gains: tuple[float, ...] = ()

    @property
    def signal(self) -> float:
        """The gain, in standard deviations of one run."""
        return self.promise.overall.mean / self.promise.noise

    def forecast(self, runs: int) -> Forecast:
        """Return the promise as a validation takes it, after this many runs of full length."""
        scale, unit = (100.0, PERCENT) if self.promise.relative else (1.0, SCORE)
        mean, std = self.promise.overall
        spread = math.sqrt(2) * self.promise.noise
        return Forecast(scale * mean, scale * std, unit, scale * spread, runs)


_COSTS = Key("short_run_costs", Costs)
_RESULT = Key("short_runs", ShortResult)
_TESTED = Key("tested_forecast", ShortResult)
_ALLOWED = Key("short_runs_allowed", bool)  # by the latest job


def searched_lengths(store: Store) -> list[ShortArm]:
    """Return the short lengths that have enough runs to count, from the shortest."""
    return [arm for arm in reversed(short_arms(store)) if _counts(arm)]


def _counts(arm: SearchArm) -> bool:
    good = sum(run.outcome.ok for trial in arm.trials() for run in trial.runs.values())
    return arm.searched and good >= _FEWEST_RUNS


def short_run_count(store: Store) -> int:
    return sum(arm.run_count for arm in short_arms(store))


def were_misleading(store: Store) -> bool:
    result = store.get(_RESULT)
    return bool(result and result.misled)


def short_result(store: Store, main: SearchArm) -> ShortResult | None:
    """Return the latest forecast, if that is what chooses the candidate."""
    result = store.get(_RESULT)
    if result is None or result.misled or not store.get(_ALLOWED):
        return None
    if main.space.feature_model.slopes or main.run_count >= max(
        _SEARCHED_ENOUGH, _plenty(main) / 2
    ):
        return None
    return result


def _plenty(main: SearchArm) -> int:
    return max(_PLENTY, _PLENTY_FOR_AN_AXIS * len(main.space.axes()))


class ShortRuns:
    """The short runs of one job. It makes none if they are not `allowed`, or would not help.

    Parameters
    ----------
    main
        The arm of full length.
    """

    def __init__(self, ctx: Context, main: SearchArm, allowed: bool) -> None:
        self._ctx, self._store, self._main = ctx, ctx.store, main
        self._allowed, self._costs = allowed, ctx.store.get(_COSTS)
        if self._costs:
            self._store.set(_ALLOWED, allowed)
            self._expect(1.0)

    def _expect(self, share: float) -> None:
        assert self._costs
        self._ctx.runner.expect(self._costs.of(share))

    def _may_help(self) -> bool:
        store, runner = self._store, self._ctx.runner
        if not (self._allowed and math.isfinite(runner.budget.deadline) and full_length(store)):
            return False
        if store.info.sampler not in ("block", "colun") or were_misleading(store):
            return False
        return runner.affordable() + self._main.run_count < _plenty(self._main)

    def probe(self) -> Seeding | None:
        """Do what `tuner.stages.probe.probe` does, and time a short run if that may help."""
        ctx, main = self._ctx, self._main
        first = probe_defaults(ctx, main)
        if first is None:
            return None
        if self._costs is None and self._may_help():
            self._measure(first.outcome.seconds)
        if split := self._costs and self._store.get(SPLIT):
            return split.seeding
        timed = [arm for arm in short_arms(self._store) if arm.run_count]
        if timed and self._costs and saves_time(self._costs):
            seeding = probe_seed(ctx, timed[0], first_good_run(timed[0])[1])
            if seeding is not Seeding.IGNORED:  # A very short run may never leave its start.
                return seeding
        return probe_seed(ctx, main, first)

    def _measure(self, seconds: float) -> None:
        self._ctx.runner.expect(seconds / 4)
        measured = measure_costs(self._ctx, self._main)
        self._costs = measured or Costs(seconds, 0.0)
        self._store.set(_COSTS, self._costs)
        self._store.set(_ALLOWED, True)
        self._expect(1.0)
        if measured and not saves_time(measured):
            self._ctx.say(
                f"Of a run's {measured.of(1.0):.3g} s, {measured.fixed:.3g} s do not depend on its "
                "length. Short runs would save little, so the search uses the full length."
            )

    def search(self, cases: Cases) -> bool:
        """Search the short lengths, and place the search of full length by their forecast.

        Returns
        -------
        bool
            Whether any run was made.
        """
        if not (self._costs and saves_time(self._costs) and self._may_help()):
            return False
        seconds = self._seconds_for_short_runs()
        arms = choose_lengths(self._ctx, self._costs, seconds, len(self._main.space.axes()))
        if not arms:
            return False
        shares = ", ".join(arm.name.removesuffix(" length") for arm in arms)
        self._ctx.say(f"The search begins on short runs: {shares} of the full length.")
        deadline = time.monotonic() + seconds
        try:
            for place, arm in enumerate(arms):
                left = len(arms) - place  # Each length gets twice the time of the one before.
                seconds = (deadline - time.monotonic()) / (2**left - 1)
                self._search_length(arm, cases, seconds, is_last=left == 1)
                self._expect(1.0)
                began, tested = (
                    time.monotonic(),
                    self._test(cases) if self.refresh() and left <= 2 else None,
                )
                deadline += (time.monotonic() - began) * (1 - _SHORT_SHARE)
                if tested and (tested.misled or tested.signal >= _LARGE):
                    break
        finally:
            self._expect(1.0)
        if (result := short_result(self._store, self._main)) and not self._main.placed:
            self._place(self._main, self._main.space.encode(result.params))
        return True

    def _seconds_for_short_runs(self) -> float:
        """What is kept for full runs is a whole number of them on each worker, if a check fits."""
        runner = self._ctx.runner
        left, each = runner.budget.deadline - time.monotonic(), runner.run_seconds
        if runner.affordable() < _LEAST_CHECK:
            return left - _MARGIN * each
        kept = max(
            math.floor(left * (1 - _SHORT_SHARE) / each), math.ceil(_LEAST_CHECK / runner.jobs)
        )
        return left - (kept + _MARGIN) * each

    def _search_length(self, arm: ShortArm, cases: Cases, seconds: float, is_last: bool) -> None:
        ctx, began = self._ctx, time.monotonic()
        assert self._costs
        self._expect(arm.share)
        if run_defaults(ctx, self._main, arm) is None:
            return
        self._expect(arm.share)  # That run may have built a program.
        deadline = began + seconds
        if not is_last:
            most = _MOST_RUNS + _MOST_FOR_AN_AXIS * len(arm.space.axes())
            enough = most * self._costs.wall(arm.share, ctx.runner.jobs)
            deadline = min(deadline, time.monotonic() + enough)
        elif len(searched_lengths(self._store)) > 1 and not arm.placed:
            forecast = self._extrapolation()
            own, full = forecast.point(arm.share), forecast.point()
            # Short runs tell least about the side that is nearer to the full length's optimum.
            between = {
                a.name: (own[a.name] + full[a.name]) / 2
                for a in arm.axes()
                if is_log_temperature(a)
            }
            self._place(arm, own | between)
        search(ctx, arm, cases, Budget(deadline=deadline), arm.name)

    def _place(self, arm: SearchArm, point: Point) -> None:
        """Centre an arm's ranges on a point, which spares it a pilot."""
        arm.set_axes([_around(axis, point[axis.name]) for axis in arm.space.axes()])

    def _extrapolation(self) -> Extrapolation:
        models = {arm.share: arm.model() for arm in searched_lengths(self._store)}
        if _counts(self._main):
            models[1.0] = self._main.model()
        return Extrapolation(self._main.space, models)

    def refresh(self) -> ShortResult | None:
        """Forecast from all runs so far, those of full length included. Returns `short_result`."""
        if were_misleading(self._store) or not searched_lengths(self._store):
            return None
        extrapolation = self._extrapolation()
        params = extrapolation.params()
        promise = extrapolation.promise(params)
        if tested := self._store.get(_TESTED):
            # The test was of an earlier forecast, which is taken to be no better than this one.
            promise = promise.after(tested.gains)
        self._store.set(_RESULT, ShortResult(params, promise))
        return short_result(self._store, self._main)

    def _test(self, cases: Cases) -> ShortResult | None:
        """Test the forecast at full length, once, if a few runs can tell. Returns the outcome."""
        store, runner = self._store, self._ctx.runner
        result, step = store.get(_RESULT), max(runner.jobs // 2, 1)
        assert result
        most = min(_MOST_PAIRS * step, runner.affordable() // (2 * _TEST_IN))
        visible = math.hypot(*result.promise.smooth) >= _TESTABLE * result.promise.noise
        if store.get(_TESTED) or not visible or most < step:
            return store.get(_TESTED)
        label = f"forecast {len(self._main.trials(Stage.PILOT))}"
        configs = {
            f"{label}/defaults": self._main.defaults,
            label: self._main.config(result.params),
        }
        old, new = (
            store.trial(TrialKey(Stage.PILOT, self._main.name, k), c) for k, c in configs.items()
        )
        for pairs in range(step, most + 1, step):
            gains = self._gains(old, new, cases, pairs, result.promise.relative)
            promise = result.promise.after(gains or ())
            clearly_worse = promise.smooth.mean < -_CLEARLY * promise.smooth.std
            misled = gains is None or clearly_worse or promise.doubt > _MISLED
            if misled or promise.doubt < _TRUSTED:
                break
        store.finish(old)
        store.finish(new)
        result = ShortResult(result.params, promise, misled, tuple(gains or ()))
        store.set(_TESTED, result)
        store.set(_RESULT, result)
        if misled:
            self._ctx.say(
                "What short runs gained did not hold at full length, so they are ignored."
            )
        return result

    def _gains(
        self, old: Trial, new: Trial, cases: Cases, pairs: int, relative: bool
    ) -> list[float] | None:
        """Run two trials on the same cases. Returns None if the new one alone fails on any."""
        number, first = first_good_run(self._main)
        own = [first.case, *(cases.for_search(number + n) for n in range(1, pairs))]
        requests = [
            Request(trial, slot, case) for slot, case in enumerate(own) for trial in (old, new)
        ]
        self._ctx.runner.run_each(requests[1:])  # The probe has made the first.
        gains, baseline = [], {0: first, **old.runs}
        for slot in baseline.keys() & new.runs.keys():
            before, after = baseline[slot].outcome.score, new.runs[slot].outcome.score
            if before is None:
                continue
            if after is None:
                return None
            gain = self._store.info.direction.sign * (after - before)
            if relative:
                gain /= (abs(before) + abs(after)) / 2 or 1.0
            gains.append(gain)
        return gains

    def leaves_a_search(self, runs: int) -> bool:
        """Return whether this many full runs would improve the forecast. If not, they check it."""
        result = short_result(self._store, self._main)
        if result is None or self._ctx.runner.budget.counts_runs:
            return True
        return runs >= _USEFUL_SEARCH or (runs >= _FEWEST_RUNS and result.signal >= _VISIBLE)


def _around(axis: Axis, value: float) -> Axis:
    if is_log_temperature(axis):
        axis = centred(axis, value)
        assert axis.ceiling is not None
        return axis.with_range(axis.low, min(axis.high + _ROOM_FOR_HEAT, axis.ceiling))
    if axis.choices:
        return replace(axis, centre=value)
    axis = axis.reaching(value)
    return replace(axis, centre=min(max(value, axis.low), axis.high))
