"""What the store knows about a study's short runs. The reports read it too."""

import math
from dataclasses import dataclass

from tuner.core.runs import Params
from tuner.space.short_runs.promise import Promise
from tuner.stages.arm import SearchArm
from tuner.stages.short_lengths import (
    ShortArm,
    short_arms,
)
from tuner.stats.contest import PERCENT, SCORE
from tuner.stats.expectation import Forecast
from tuner.storage.records import Key
from tuner.storage.store import Store

# All were chosen by hand.
_PLENTY, _PLENTY_FOR_AN_AXIS = 200, 20  # full runs, with which no short one is made
FEWEST_RUNS = 12  # good ones, with which a length counts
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


RESULT = Key("short_runs", ShortResult)
TESTED = Key("tested_forecast", ShortResult)
ALLOWED = Key("short_runs_allowed", bool)  # by the latest job


def searched_lengths(store: Store) -> list[ShortArm]:
    """Return the short lengths that have enough runs to count, from the shortest."""
    return [arm for arm in reversed(short_arms(store)) if has_enough_runs(arm)]


def has_enough_runs(arm: SearchArm) -> bool:
    good = sum(run.outcome.ok for trial in arm.trials() for run in trial.runs.values())
    return arm.searched and good >= FEWEST_RUNS


def short_run_count(store: Store) -> int:
    return sum(arm.run_count for arm in short_arms(store))


def were_misleading(store: Store) -> bool:
    result = store.get(RESULT)
    return bool(result and result.misled)


def short_result(store: Store, main: SearchArm) -> ShortResult | None:
    """Return the latest forecast, if that is what chooses the candidate."""
    result = store.get(RESULT)
    if result is None or result.misled or not store.get(ALLOWED):
        return None
    if main.space.feature_model.slopes or main.run_count >= max(
        _SEARCHED_ENOUGH, plenty_of_runs(main) / 2
    ):
        return None
    return result


def plenty_of_runs(main: SearchArm) -> int:
    """Return the number of full runs with which short ones are of no use."""
    return max(_PLENTY, _PLENTY_FOR_AN_AXIS * len(main.space.axes()))
