"""One `tune`: how its budget is shared between the search and the check."""

import math
import time
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice

from tuner.config.options import Options
from tuner.core.cases import Cases
from tuner.core.parameters import Parameter
from tuner.core.runs import Params
from tuner.execution.runner import Job, Limit, Runner
from tuner.space.features.model import DEPENDENCE, tidied
from tuner.stages import formulas as adaptation
from tuner.stages.arm import Tuning
from tuner.stages.features import features_of
from tuner.stages.validate import CANDIDATE, DEFAULTS, FORMULAS, Round

CHECK_SHARE = 0.16
TRACED_PAIRS = 8
_FEWEST_PAIRS = 6
_PAIRS_AT_ONCE = 16
_PAIRS_FOR_AN_INTERVAL = 2


def run_session(runner: Runner, parameters: Sequence[Parameter], options: Options) -> None:
    tuning = Tuning(runner, parameters, options)
    cases = tuning.probe()
    if cases is not None:
        _search_and_check(runner, tuning, cases)
    runner.store.finish_all()


def _search_and_check(runner: Runner, tuning: Tuning, cases: Cases) -> None:
    rounds = list(Round.all(runner.store))
    check = Round(runner.store, len(rounds))
    pairs = _pairs_for_check(runner, cases, rounds)
    left = runner.affordable(runner.limit)
    if rounds and not check.begun:
        latest = rounds[-1]
        # With too little left to search and check anew, it goes to the latest check.
        can_grow = len(latest.pairs()) < cases.max_pairs or not latest.finished
        sides = 3 if latest.formulas else 2
        if left <= (2 * sides if can_grow else 2) * max(pairs, _PAIRS_FOR_AN_INTERVAL):
            if left:
                _check(runner, cases, latest, tuning, latest.candidate)
            return
        latest.finish()
    if not left:
        return

    # The defaults' half of the check needs no candidate, so it can fill gaps in the search.
    early = list(chain(*_jobs(cases, check, {DEFAULTS: tuning.defaults}, pairs))) if pairs else []
    # With formulas, only two thirds of the pairs are sure to fit. A run made early for any other
    # would be lost, and the result would depend on how often the workers stood idle.
    notes, sure = runner.store.notes, 2 * pairs // 3
    spare = (job for job in early if DEPENDENCE not in notes or job.slot < sure)
    with runner.filling(job for job in early if job.slot < sure):  # beside the pilot's few runs
        adaptation.search(runner, tuning, cases, _leaving(runner, pairs + len(early)), spare)
    if pairs or not cases.max_pairs:
        constants, formulas = adaptation.candidates(tuning)
        check.propose(formulas)
        _check(runner, cases, check, tuning, constants)
    else:
        _spend(runner, cases, tuning.defaults)


def _pairs_for_check(runner: Runner, cases: Cases, rounds: list[Round]) -> int:
    left = runner.affordable(runner.limit)
    pairs = max(CHECK_SHARE * (runner.spent + left) / 2, min(_FEWEST_PAIRS, left / 4))
    if rounds:  # What the last verdict said it would take.
        pairs = max(pairs, min(rounds[-1].verdict().pairs_needed or 0, left / 4))
    made_early = len(Round(runner.store, len(rounds)).runs(DEFAULTS))
    pairs = min(pairs, cases.max_pairs, left, (left + made_early) / 2)
    return int(pairs) if pairs >= _PAIRS_FOR_AN_INTERVAL else 0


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


def _with_formulas(
    runner: Runner, check: Round, groups: Iterator[list[Job]], cases: Cases, tuning: Tuning
) -> Iterator[list[Job]]:
    """Follow each few pairs with the formulas' runs, since the features are then known."""
    formulas, done = check.formulas, check.runs(FORMULAS)
    numbered = enumerate(groups)
    full = True
    while full:
        chunk = _next_few(runner, numbered, done)
        full = len(chunk) == _PAIRS_AT_ONCE
        yield from (group for _, group in chunk)
        for slot in (slot for slot, _ in chunk if slot not in done):
            case = cases.check(check.number, slot)
            features = features_of(runner, case.instance)
            if features is None:
                runner.drain()
                told = [*check.runs(DEFAULTS).values(), *check.runs(CANDIDATE).values()]
                features = features_of(runner, case.instance, told)
            if features and formulas.ranges.keys() <= features.keys():
                params = tidied(formulas, check.candidate, features, tuning.space.parameters)
                yield [Job(check.formula_trial(slot, params), slot, case, slot < TRACED_PAIRS)]


def _next_few(
    runner: Runner, numbered: Iterator[tuple[int, list[Job]]], done: Container[int]
) -> list[tuple[int, list[Job]]]:
    """Take as many pairs as the budget can complete, with the formulas' run where not `done`."""
    room, chunk = runner.affordable(runner.limit), []
    for slot, group in islice(numbered, _PAIRS_AT_ONCE):
        room -= len(group) + (slot not in done)
        if room < 0:
            break
        chunk.append((slot, group))
    return chunk


def _check(runner: Runner, cases: Cases, check: Round, tuning: Tuning, candidate: Params) -> None:
    """Spend all that is left on pairs of runs; or on threes, if there are formulas to test."""
    sides = {DEFAULTS: tuning.defaults, CANDIDATE: candidate}
    if runner.affordable(runner.limit) >= 2 or not check.finished or not check.pairs():
        groups = _jobs(cases, check, sides, cases.max_pairs)
        if check.formulas:
            groups = _with_formulas(runner, check, groups, cases, tuning)
        runner.run_groups(groups, runner.limit)
    check.finish()
    _spend(runner, cases, tuning.defaults)


def _spend(runner: Runner, cases: Cases, defaults: Params) -> None:
    """Give the few runs that fill no pair and no trial to the defaults, so `--runs` is exact."""
    while 0 < runner.limit.runs - runner.spent < math.inf:
        number = sum(trial.finished for trial in runner.store.under("spare/"))
        if not runner.run_alone(f"spare/{number}", "defaults", defaults, cases.search(number + 1)):
            return
