"""One `tune`: how its budget is shared between the search and the check."""

import math
import time
from collections.abc import Iterator, Sequence

from tuner.cases import Cases
from tuner.options import Options
from tuner.parameters import Parameter
from tuner.rounds import CANDIDATE, DEFAULTS, Round
from tuner.runner import Job, Limit, Runner
from tuner.runs import Params
from tuner.tuning import Tuning

CHECK_SHARE = 0.2
TRACED_PAIRS = 8
_FEWEST_PAIRS = 6


def run_session(runner: Runner, parameters: Sequence[Parameter], options: Options) -> None:
    tuning = Tuning(runner, parameters, options)
    cases = tuning.probe()
    if cases is None:
        return
    rounds = list(Round.all(runner.store))
    pairs = _pairs_for_check(runner, cases, rounds)
    if rounds:
        latest = rounds[-1]
        # With too little left to search and check anew, it goes to the latest check.
        starting_anew = runner.affordable(runner.limit) >= max(4 * pairs, 1)
        room = len(latest.pairs()) < cases.max_pairs and runner.affordable(runner.limit) >= 2
        if not starting_anew and (room or not latest.finished):
            _check(runner, cases, latest, tuning.defaults, latest.candidate)
        latest.finish()
        if not starting_anew:
            return
    if not runner.affordable(runner.limit):
        return

    check = Round(runner.store, len(rounds))
    # The defaults' half of the check needs no candidate, so it can fill gaps in the search.
    early = [
        job for jobs in _jobs(cases, check, {DEFAULTS: tuning.defaults}, pairs) for job in jobs
    ]
    tuning.search(cases, _leaving(runner, pairs + len(early)), iter(early))
    _check(runner, cases, check, tuning.defaults, tuning.candidate())


def _pairs_for_check(runner: Runner, cases: Cases, rounds: list[Round]) -> int:
    left = runner.affordable(runner.limit)
    pairs = max(CHECK_SHARE * (runner.spent + left) / 2, min(_FEWEST_PAIRS, left / 4))
    if rounds:  # What the last verdict said it would take.
        pairs = max(pairs, min(rounds[-1].verdict().pairs_needed or 0, left / 4))
    return int(min(pairs, cases.max_pairs))


def _leaving(runner: Runner, runs: int) -> Limit:
    """Return the point of the job's budget at which `runs` more still fit."""
    seconds = math.ceil(runs / runner.pool.jobs) * runner.run_seconds * 1.1
    remaining = runner.limit.deadline - time.monotonic()
    return Limit(runner.limit.runs - runs, runner.limit.deadline - min(seconds, remaining / 2))


def _jobs(cases: Cases, check: Round, sides: dict[str, Params], pairs: int) -> Iterator[list[Job]]:
    """Yield, for each pair, the runs that it still lacks."""
    done = {side: check.runs(side) for side in sides}
    trials = {side: check.open_trial(side, params) for side, params in sides.items()}
    for slot in range(pairs):
        case = cases.check(check.number, slot)
        lacking = (trial for side, trial in trials.items() if slot not in done[side])
        yield [Job(trial, slot, case, traced=slot < TRACED_PAIRS) for trial in lacking]


def _check(runner: Runner, cases: Cases, check: Round, defaults: Params, candidate: Params) -> None:
    """Spend all that is left on pairs of runs."""
    sides = {DEFAULTS: defaults, CANDIDATE: candidate}
    runner.run_groups(_jobs(cases, check, sides, cases.max_pairs), runner.limit)
    check.finish()
