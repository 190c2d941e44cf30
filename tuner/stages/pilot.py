"""The pilot: wide scans of each schedule's temperature, which place the ranges of the search."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from tuner.core.budget import Budget
from tuner.core.cases import Cases
from tuner.core.runs import Case
from tuner.core.trials import Stage, Trial, TrialKey
from tuner.execution.runner import Request
from tuner.search.axes import Point
from tuner.space import constants
from tuner.space.temperature_scan import place_temperatures
from tuner.space.warm_start import WarmStart, warm_start_axes
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.probe import first_working_block
from tuner.storage.records import Key

WARM_START = Key("warm_start", WarmStart)
_PILOT_RUNS = Key("pilot_runs", int)
_SCAN_DENSITY = Key("scan_density", int)


def pilot(ctx: Context, arm: SearchArm, cases: Cases, budget: Budget) -> None:
    """Place the arm's ranges, if that is not done yet. It uses a share of `budget`."""
    if arm.placed:
        return

    def evaluate(label: str, points: Sequence[Point], block: int) -> list[float]:
        case = cases.for_search(first_block + block)
        return run_points(ctx, arm, label, [(point, case) for point in points], budget)

    def planned_runs() -> int:
        share = ctx.runner.affordable(budget) * constants.PILOT_SHARE
        return int(min(share, constants.MAX_PILOT_RUNS))

    first_block = first_working_block(arm)
    runs = ctx.store.decide(_PILOT_RUNS.at(arm.name), planned_runs)
    start = ctx.store.get(WARM_START)
    earlier = warm_start_axes(arm.space, start) if start else []
    density = scan_density(ctx, arm)
    axes, repair = arm.space.axes(), arm.space.repaired_point
    defaults = arm.space.encode(arm.space.defaults)
    arm.set_axes(place_temperatures(axes, defaults, evaluate, runs, earlier, density, repair))


def scan_density(ctx: Context, arm: SearchArm) -> int:
    """Return how many times denser than usual the scans are. Many workers need few, wide scans."""

    def wanted() -> int:
        runs = ctx.store.get(_PILOT_RUNS.at(arm.name)) or 0
        by_batch = ctx.batch_size() // constants.BATCH_PER_DENSITY
        return max(min(by_batch, runs // constants.RUNS_PER_DENSITY), 1)

    return ctx.store.decide(_SCAN_DENSITY.at(arm.name), wanted)


def run_points(
    ctx: Context, arm: SearchArm, label: str, runs: Sequence[tuple[Point, Case]], budget: Budget
) -> list[float]:
    """Make one pilot run for each point and case.

    Returns
    -------
    list of float
        The costs, with NaN for a failure. The list is shorter than `runs` if the budget ran out.
    """
    store, trials = ctx.store, list[Trial]()

    def requests() -> Iterator[Request]:
        for number, (point, case) in enumerate(runs):
            key = TrialKey(Stage.PILOT, arm.name, f"{label}/{number}")
            if not (store.find(key) or ctx.runner.affordable(budget)):
                return
            params = arm.space.on_instance(arm.space.decode(point), case.instance)
            trials.append(store.trial(key, arm.config(params)))
            yield Request(trials[-1], 0, case)

    ctx.runner.run_each(requests(), budget)
    for trial in trials:
        store.finish(trial)
    made = takewhile(lambda trial: trial.runs, trials)
    return [trial.runs[0].outcome.cost(store.info.direction) for trial in made]
