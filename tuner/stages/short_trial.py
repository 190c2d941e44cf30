"""A few pairs of full runs, which show early whether short runs mislead."""

import math

from tuner.core.cases import Cases
from tuner.core.trials import Stage, Trial, TrialKey
from tuner.execution.runner import Request
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.probe import first_good_run
from tuner.stages.short_result import RESULT, TESTED, ShortResult

# All were chosen by hand.
_TESTABLE = 0.5  # A gain, in standard deviations of a run, whose reverse a few pairs would show.
_MOST_PAIRS, _TEST_IN = 3, 3  # The test may take one in this many of the full runs that are left.
_TRUSTED, _MISLED = 0.08, 0.5  # the doubts at which the test ends
_CLEARLY = 2.0  # Short runs are also given up if the forecast loses by this many standard errors.


def try_forecast(ctx: Context, main: SearchArm, cases: Cases) -> ShortResult | None:
    """Test the forecast at full length, once, if a few runs can tell. Returns the outcome."""
    store, runner = ctx.store, ctx.runner
    result, step = store.get(RESULT), max(runner.jobs // 2, 1)
    assert result
    most = min(_MOST_PAIRS * step, runner.affordable() // (2 * _TEST_IN))
    visible = math.hypot(*result.promise.smooth) >= _TESTABLE * result.promise.noise
    if store.get(TESTED) or not visible or most < step:
        return store.get(TESTED)
    label = f"forecast {len(main.trials(Stage.PILOT))}"
    configs = {
        f"{label}/defaults": main.defaults,
        label: main.config(result.params),
    }
    old, new = (store.trial(TrialKey(Stage.PILOT, main.name, k), c) for k, c in configs.items())
    for pairs in range(step, most + 1, step):
        gains = _gains(ctx, main, old, new, cases, pairs, result.promise.relative)
        promise = result.promise.after(gains or ())
        clearly_worse = promise.smooth.mean < -_CLEARLY * promise.smooth.std
        misled = gains is None or clearly_worse or promise.doubt > _MISLED
        if misled or promise.doubt < _TRUSTED:
            break
    store.finish(old)
    store.finish(new)
    result = ShortResult(result.params, promise, misled, tuple(gains or ()))
    store.set(TESTED, result)
    store.set(RESULT, result)
    if misled:
        ctx.say("What short runs gained did not hold at full length, so they are ignored.")
    return result


def _gains(
    ctx: Context, main: SearchArm, old: Trial, new: Trial, cases: Cases, pairs: int, relative: bool
) -> list[float] | None:
    """Run two trials on the same cases. Returns None if the new one alone fails on any."""
    number, first = first_good_run(main)
    own = [first.case, *(cases.for_search(number + n) for n in range(1, pairs))]
    requests = [Request(trial, slot, case) for slot, case in enumerate(own) for trial in (old, new)]
    ctx.runner.run_each(requests[1:])  # The probe has made the first.
    gains, baseline = [], {0: first, **old.runs}
    for slot in baseline.keys() & new.runs.keys():
        before, after = baseline[slot].outcome.score, new.runs[slot].outcome.score
        if before is None:
            continue
        if after is None:
            return None
        gain = ctx.store.info.direction.sign * (after - before)
        if relative:
            gain /= (abs(before) + abs(after)) / 2 or 1.0
        gains.append(gain)
    return gains
