"""How `tune` shares its runs between the search and the validation.

The search may have all but a small validation. From time to time it is reviewed, and it ends when
the runs that are left are worth more as pairs of the validation.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tuner.core.cases import Cases
from tuner.core.runs import Params
from tuner.core.trials import Stage
from tuner.jobs.tune.judging import judge_round
from tuner.space.observations import recommended
from tuner.stages.allocate import Round, allocate
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.forecast import forecast, predicted_gain
from tuner.stages.short_result import short_result, short_run_count
from tuner.stages.validate import FEWEST_CASES, Validation, asked, last_look
from tuner.stats.contest import PERCENT
from tuner.stats.expectation import Forecast, usual_min_gain
from tuner.stats.worth import worth_of_checks
from tuner.storage.records import Key

_FEWEST_USEFUL = 6  # cases. In a larger study, the smallest validation has sqrt(runs).
_LARGEST_SHARE = 0.55  # of a job's runs, for the validation
# Before it has had these runs, the search's model is not asked whether the search should end.
_FEWEST_RUNS, _RUNS_PER_AXIS, _FEWEST_AFTER_THE_PILOT = 45, 12, 20
_BETWEEN_REVIEWS = 0.3  # of the search's runs so far
# After n runs on d axes, a search is about 0.3 d (d + 5) / n standard deviations of a run short of
# the optimum. This fits noisy bowls of 5 to 50 axes.
_SHORTFALL, _SHORTFALL_AXES = 0.3, 5
# With no budget, the search ends when it could add no more than one of these shares.
_OF_THE_GAIN, _OF_MIN_GAIN = 0.05, 0.5
# It must also have had these runs near its choice, or so many that it would have met this number of
# collapses, if they were frequent enough to undo the gain.
_WELL_TESTED, _COLLAPSES_MET = 80, 2
_NEARLY = 0.99  # The validation is the smallest that has this share of the best one's worth.
_AS_ADVISED = (0.8, 1.25)  # times `more_runs`


@dataclass(frozen=True)
class _Review:
    """When the study has `until` runs, the search ends if this is `final`, or is reviewed again."""

    until: int
    final: bool = False
    candidate: Params | None = None


_SMALLEST = Key("validation_cases", int)  # at each job
_REVIEW = Key("review", _Review)  # at each job and round


class Pacing:
    """The sharing of one job's runs. Each case of the validation takes `arms` runs.

    Attributes
    ----------
    smallest
        The fewest cases that a new validation gets; 0 if there is no room for one.
    """

    def __init__(self, ctx: Context, arm: SearchArm, cases: Cases, arms: int) -> None:
        self._ctx, self._arm, self._cases, self._arms = ctx, arm, cases, arms
        self.smallest = ctx.store.decide(_SMALLEST.at(ctx.job), self._smallest)

    @property
    def _full_runs(self) -> int:
        return self._ctx.runner.spent - short_run_count(self._ctx.store)

    def _smallest(self) -> int:
        left = self._ctx.runner.affordable()
        useful = min(_FEWEST_USEFUL, left / (2 * self._arms))
        size = max(math.sqrt(self._full_runs + left), useful)
        size = min(size, self._cases.most_validation_cases, left / self._arms)
        return int(size) if size >= FEWEST_CASES else 0

    def next_round(self) -> Round | None:
        """Return the round to search for, or None if the runs belong to the latest validation."""
        found = allocate(self._ctx, self._arms * self.smallest, self._least_search())
        return found and replace(found, has_paid=lambda: self._has_paid(found))

    def again(self, this_round: Round) -> Round:
        """Share what is left of a round, after short runs have used a part of its time."""
        self.smallest = self._smallest()
        return self.next_round() or this_round

    def _least_search(self) -> float:
        """A new round is not worth its validation, while the latest one could use those runs."""
        for latest in Validation.all(self._ctx.store)[-1:]:
            if latest.finished and self._is_settled(latest):
                return math.inf
            if not latest.finished or latest.looks[-1] < self._cases.most_validation_cases:
                small_round = 2 * len(latest.plan.arms) * max(self.smallest, FEWEST_CASES)
                worth_a_round = max(small_round, _BETWEEN_REVIEWS * self._arm.run_count)
                return worth_a_round - self._arms * self.smallest
        return self._arms * max(FEWEST_CASES - self.smallest, 0)

    def _is_settled(self, latest: Validation) -> bool:
        """Return whether the job is only to decide on the latest candidate, or finds it decided."""
        if self._runs_before_a_review() and not short_result(self._ctx.store, self._arm):
            return False
        found = judge_round(latest)
        if self._ctx.until_clear and found.judgement.is_clear:
            return True
        if found.more_runs is None or found.judgement.lacks_instances:
            return False
        low, high = _AS_ADVISED
        return low <= self._ctx.runner.affordable() / found.more_runs <= high

    def _runs_before_a_review(self) -> int:
        fewest = max(_FEWEST_RUNS, _RUNS_PER_AXIS * len(self._arm.axes()))
        return max(fewest - self._arm.run_count, 0)

    def _has_paid(self, this_round: Round) -> bool:
        """Return whether the search should end. All the runs that it has proposed are counted."""
        store, runner = self._ctx.store, self._ctx.runner
        key = _REVIEW.at(self._ctx.job, this_round.number)
        review = store.decide(key, lambda: self._first_review(this_round))
        if runner.spent >= review.until and not review.final:
            runner.drain()
            review = self._reviewed(review, runner.affordable(this_round.search_until))
            store.set(key, review)
        return review.final and runner.spent >= review.until

    def _first_review(self, this_round: Round) -> _Review:
        runner = self._ctx.runner
        runner.drain()
        wait: float = self._runs_before_a_review()
        if not self._arm.trials(Stage.SEARCH):
            wait = max(wait, _FEWEST_AFTER_THE_PILOT)
        if this_round.number:
            wait = max(wait, _BETWEEN_REVIEWS * self._arm.run_count)
        if not self._ctx.until_clear:
            left = runner.affordable()
            whole = left if this_round.number else self._full_runs + left
            wait = max(wait, left - _LARGEST_SHARE * whole)
        return _Review(runner.spent + math.ceil(wait))

    def _reviewed(self, before: _Review, room: int) -> _Review:
        """Decide how the search goes on. It has `room` for this many more runs."""
        arm, spent, model = self._arm, self._ctx.runner.spent, self._arm.model()
        candidate = recommended(model, arm.space)
        expected, axes = forecast(arm, model, candidate), len(arm.axes())
        noise = expected.spread / math.sqrt(2)
        shortfall = _SHORTFALL * axes * (axes + _SHORTFALL_AXES) * noise / arm.run_count
        if before.candidate:  # A candidate that still moves has further to go.
            shortfall = max(shortfall, predicted_gain(arm, model, before.candidate, candidate)[0])
            if self._ctx.until_clear and self._is_done(expected, shortfall):
                return _Review(spent, True)
        more = self._best_further_runs(expected, shortfall, room)
        step = math.ceil(_BETWEEN_REVIEWS * arm.run_count)
        return _Review(spent + min(more, step), more <= step, candidate)

    def _is_done(self, expected: Forecast, shortfall: float) -> bool:
        """Return whether a search with no budget has little to add, and has tested its choice."""
        undoing = expected.runs * expected.mean / 100 if expected.unit == PERCENT else 0
        if expected.runs < _WELL_TESTED and undoing < _COLLAPSES_MET:
            return False
        min_gain = asked(self._ctx.store).min_gain
        if min_gain is None:
            min_gain = usual_min_gain(expected.unit, expected.spread)
        return shortfall <= max(_OF_THE_GAIN * expected.mean, _OF_MIN_GAIN * min_gain)

    def _best_further_runs(self, expected: Forecast, shortfall: float, room: int) -> int:
        """With m more runs after n, the search makes up m / (n + m) of its shortfall."""
        if not (self.smallest and expected.spread):
            return room
        most = min(self.smallest + room // self._arms, self._cases.most_validation_cases)
        pairs = np.arange(self.smallest, most + 1, dtype=float)
        more = room - self._arms * (pairs - self.smallest)
        gains = expected.mean + shortfall * more / (self._arm.run_count + more)
        unsure = replace(expected, std=math.hypot(expected.std, shortfall / 2))
        error_rate = last_look(self._ctx.store).next().error_rate
        instances = self._cases.unseen or math.inf
        worth = worth_of_checks(unsure, gains, pairs, instances, error_rate)
        return int(more[np.argmax(worth >= _NEARLY * worth.max())])
