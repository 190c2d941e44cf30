"""How a comparison's budget is shared: equally among the tunings, and the rest to the final."""

import math
import time
from collections.abc import Sequence

from solvers.common.errors import InputError
from tuner.config.options import Options
from tuner.config.study_file import StudyFile
from tuner.execution.pool import physical_cores
from tuner.execution.runner import Limit, Runner
from tuner.jobs.compare.strategies import Lineup
from tuner.stages.arm import searched_space

FINAL_SHARE = 0.4
FEWEST_CASES, FEWEST_TO_TUNE = 2, 4
_USUAL_TO_TUNE, _USUAL_CASES = 60, 40
_SECONDS_EACH, _SHORTEST, _LONGEST, _LEAST_SECONDS_EACH = 15.0, 60.0, 120.0, 5.0


def _tunable(lineup: Lineup, options: Options) -> int:
    return sum(bool(searched_space(s.parameters, options.sampler).tuned) for s in lineup.strategies)


def usual_runs(lineup: Lineup, options: Options) -> int:
    return _USUAL_TO_TUNE * _tunable(lineup, options) + _USUAL_CASES * len(lineup.strategies)


def usual_seconds(lineup: Lineup) -> float:
    count = len(lineup.strategies)
    return max(min(_SECONDS_EACH * count, _LONGEST), _SHORTEST, _LEAST_SECONDS_EACH * count)


def refuse_too_small(lineup: Lineup, options: StudyFile) -> None:
    count, probes = len(lineup.strategies), 1 if lineup.obeys_seed else 3
    fewest = count * (probes + FEWEST_CASES) + FEWEST_TO_TUNE * _tunable(lineup, options)
    if options.runs and options.runs < fewest:
        raise InputError(
            f"--runs {options.runs} is too few for {count} strategies: give at least {fewest} "
            f"({usual_runs(lineup, options)} is usual), or choose fewer with --strategy"
        )
    # Of a command, or of a number of moves, only the first runs can tell how long they take.
    if options.budget and options.problem and not (options.iterations or options.scheduler):
        from tuner.objectives.jitted.loading import DEFAULT_RUN_TIME  # numba is slow to import.

        each = options.run_time or DEFAULT_RUN_TIME
        seconds = fewest * each / (options.jobs or physical_cores())
        if options.budget < seconds:
            raise too_short(options.budget, count, seconds)


def too_short(budget: float, count: int, needed: float) -> InputError:
    return InputError(
        f"--budget {budget:g} is too short for {count} strategies: give at least "
        f"{math.ceil(needed) + 1} seconds, shorten the runs, or choose fewer with --strategy"
    )


class Shares:
    """Brings every tuning to one level of spending, in runs or in seconds as the job is sized.

    What a tuning has had is read from the store, so a resumed comparison evens itself out.
    """

    def __init__(
        self, runner: Runner, prefixes: Sequence[str], entrants: int, most_cases: int
    ) -> None:
        self._runner = runner
        self._by_runs = math.isfinite(runner.limit.runs)
        self.had = {prefix: self._spent_on(prefix) for prefix in prefixes}
        left = runner.limit.deadline - time.monotonic()
        case = entrants * runner.run_seconds / runner.pool.jobs
        if self._by_runs:
            left, case = runner.limit.runs - runner.spent, entrants
        whole = left + sum(self.had.values())
        final = min(max(FINAL_SHARE * whole, FEWEST_CASES * case), most_cases * case * self._slack)
        self.level = (whole - final) / max(len(prefixes), 1)
        # Tunings that are already past the level must not cost the final its room.
        self._spare = max(left - final, 0)

    @property
    def _slack(self) -> float:
        return 1.0 if self._by_runs else 1.5

    def _spent_on(self, prefix: str) -> float:
        runs = [run for trial in self._runner.store.under(prefix) for run in trial.runs.values()]
        seconds = sum(run.outcome.seconds for run in runs) / self._runner.pool.jobs
        return len(runs) if self._by_runs else seconds

    def limit_for(self, prefix: str) -> Limit:
        """Return where a tuning that starts now must stop."""
        owed = {key: max(self.level - had, 0) for key, had in self.had.items()}
        more = owed[prefix] * min(self._spare / (sum(owed.values()) or 1), 1)
        if self._by_runs:
            return Limit(runs=self._runner.spent + math.floor(more + 1e-9))
        return Limit(deadline=min(time.monotonic() + more, self._runner.limit.deadline))
