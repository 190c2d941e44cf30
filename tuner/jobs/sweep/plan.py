"""One `sweep`: how its budget is shared between the lengths' searches and their check."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from tuner.config.options import Options
from tuner.core.cases import Cases
from tuner.core.parameters import Parameter
from tuner.core.runs import Params
from tuner.execution.runner import Job, Limit, Runner
from tuner.jobs.sweep.lengths import LENGTH, Ladder, at_length, search_prefix
from tuner.stages.arm import Tuning
from tuner.stages.probe import DefaultsFailError
from tuner.sweeping.checks import DEFAULTS, DOUBLED, SIDES, TUNED, Check, Side

CHECK_SHARE = 0.36
_OVERHEAD = 0.002  # seconds: about what sending and storing add to a run
_PROPOSING = 0.008  # seconds that the search takes for each run, however many workers there are


class Sweep:
    """Every length gets the same number of runs, so a time budget goes mostly to the longest."""

    def __init__(
        self, runner: Runner, parameters: Sequence[Parameter], options: Options, ladder: Ladder
    ) -> None:
        self._runner, self._store, self._ladder = runner, runner.store, ladder
        self._rungs = range(len(ladder.lengths))
        self._tunings = [
            Tuning(runner, at_length(parameters, length), options, search_prefix(rung))
            for rung, length in enumerate(ladder.lengths)
        ]
        self._runs_per_case = len(SIDES) * len(ladder.lengths)

    def run(self) -> None:
        if cases := self._probe():
            self._search_and_check(cases)
        self._store.finish_all()

    def _probe(self) -> Cases | None:
        for tuning, length in zip(self._tunings, self._ladder.lengths, strict=True):
            try:
                cases = tuning.probe()
            except DefaultsFailError as error:
                raise DefaultsFailError(f"at {self._ladder.text(length)}, {error}") from None
            if cases is None:
                return None
        return cases

    def _search_and_check(self, cases: Cases) -> None:
        runner = self._runner
        checks = list(Check.all(self._store, len(self._rungs)))
        runner.expect(self._check_seconds())
        left = runner.affordable(runner.limit)
        whole = left + (runner.spent if math.isfinite(runner.limit.runs) else 0)
        planned = min(int(CHECK_SHARE * whole / self._runs_per_case), cases.max_pairs)
        reserved = planned * self._runs_per_case
        if checks and left < max(2 * reserved, 4 * self._runs_per_case):
            self._check(cases, checks[-1], {})  # Too little is left to search and check anew.
            return
        if not left:
            return
        reserved = reserved if reserved < left else 0
        seconds = reserved * self._check_seconds() / runner.pool.jobs
        self._search(cases, Limit(runner.limit.runs - reserved, runner.limit.deadline - seconds))
        self._check(cases, Check(self._store, len(checks), len(self._rungs)), self._sides())

    def _search(self, cases: Cases, limit: Limit) -> None:
        """Search from the shortest length up, planning anew from what each has left."""
        runner = self._runner
        by_runs = math.isfinite(limit.runs)
        for rung in self._rungs:
            rest = self._rungs[rung:]
            jobs = 1 if by_runs else runner.pool.jobs
            prices = [1.0 if by_runs else self._seconds(r) + _PROPOSING * jobs for r in rest]
            now = time.monotonic()
            left = limit.runs - runner.spent if by_runs else limit.deadline - now
            share = left * _levelled([self._searched(r) for r in rest], prices, left * jobs)
            own = Limit(runner.spent + round(share)) if by_runs else Limit(deadline=now + share)
            runner.expect(self._seconds(rung))
            if runner.affordable(own):
                self._tunings[rung].search(cases, own, iter(()))

    def _searched(self, rung: int) -> int:
        return sum(len(trial.runs) for trial in self._store.under(search_prefix(rung)))

    def _seconds(self, rung: int) -> float:
        trials = self._store.under(search_prefix(rung))
        return _OVERHEAD + fmean(run.outcome.seconds for t in trials for run in t.runs.values())

    def _check_seconds(self) -> float:
        """The mean time of a check's run: one in three is of twice the length."""
        return fmean(map(self._seconds, self._rungs)) * 4 / 3

    def _sides(self) -> dict[Side, Params]:
        sides = {}
        for rung, tuning in enumerate(self._tunings):
            searched = any(t.runs for t in self._store.under(f"{search_prefix(rung)}search/"))
            tuned = tuning.candidate() if searched else tuning.defaults
            sides[rung, DEFAULTS], sides[rung, TUNED] = tuning.defaults, tuned
            sides[rung, DOUBLED] = {**tuned, LENGTH: 2 * self._ladder.lengths[rung]}
        return sides

    def _check(self, cases: Cases, check: Check, sides: Mapping[Side, Params]) -> None:
        """Spend what is left on whole cases. All lengths share them, so their scores compare."""
        runner = self._runner
        runner.expect(self._check_seconds())
        done = {side: check.runs(side) for side in check.sides}
        lacking = sum(check.cases not in runs for runs in done.values())
        if not sides and (
            check.cases >= cases.max_pairs or runner.affordable(runner.limit) < lacking
        ):
            return
        trials = check.open_trials(sides)

        def groups() -> Iterator[list[Job]]:
            for slot in range(cases.max_pairs):
                case = cases.check(check.number, slot)
                # The longest first, so that no worker is left waiting for it at the end.
                due = (side for side in reversed(check.sides) if slot not in done[side])
                yield [Job(trials[side], slot, case) for side in due]

        runner.run_groups(groups(), runner.limit)


def _levelled(runs: Sequence[int], prices: Sequence[float], budget: float) -> float:
    """Return the first length's share of a budget that brings the fewest `runs` up to one level."""
    if budget <= 0:
        return 0.0
    ranked = sorted(zip(runs, prices, strict=True))
    level = min(
        (budget + sum(count * price for count, price in ranked[:size]))
        / sum(price for _, price in ranked[:size])
        for size in range(1, len(ranked) + 1)
    )
    return max(level - runs[0], 0.0) * prices[0] / budget
