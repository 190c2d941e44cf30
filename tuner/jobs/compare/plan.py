"""One `compare`: try every strategy, tune each, and hold the final."""

import math
from collections.abc import Iterator, Sequence

from tuner.comparing.final import Final
from tuner.config.options import Options
from tuner.core.cases import IGNORED, OBEYED, UNCLEAR, Cases
from tuner.core.runs import Params
from tuner.execution.runner import Job, Runner
from tuner.jobs.compare.size import FEWEST_CASES, FEWEST_TO_TUNE, Shares, too_short
from tuner.jobs.compare.strategies import Strategy, prefix_of
from tuner.jobs.tune.plan import TRACED_PAIRS
from tuner.stages.arm import Tuning
from tuner.stages.probe import DefaultsFailError, probe

_WORTH_A_NEW_FINAL = 1.25  # times the tuning so far


def run_comparison(runner: Runner, strategies: Sequence[Strategy], options: Options) -> None:
    _Session(runner, strategies, options).run()
    runner.store.finish_all()


class _Session:
    def __init__(self, runner: Runner, strategies: Sequence[Strategy], options: Options) -> None:
        self._runner, self._store, self._options = runner, runner.store, options
        self._prefixes = {s.name: prefix_of(number) for number, s in enumerate(strategies)}
        self._tunings = {
            s.name: Tuning(runner, s.tagged, options, self._prefixes[s.name])
            for s in strategies
            if s.name not in self._store.notes.get("cannot_run", [])
        }

    def run(self) -> None:
        runner, fresh = self._runner, not self._store.run_count
        cases = self._probe()
        tunable = [name for name, tuning in self._tunings.items() if tuning.space.tuned]
        needed = FEWEST_CASES * len(self._tunings) + FEWEST_TO_TUNE * len(tunable)
        if fresh and self._options.budget and runner.affordable(runner.limit) < needed:
            seconds = (runner.spent + needed) * runner.run_seconds / runner.pool.jobs
            budget = self._options.budget
            raise too_short(budget, len(self._prefixes), max(seconds, 2 * budget))
        if cases is None:
            return
        fresh_cases = self._cases_for_final(cases, bool(tunable))
        prefixes = [self._prefixes[name] for name in tunable]
        shares = Shares(runner, prefixes, len(self._tunings), fresh_cases.max_pairs)

        finals = list(Final.all(self._store))
        begun = self._store.notes.get("tuning_for") == len(finals)
        worth_it = shares.level > _WORTH_A_NEW_FINAL * max(shares.had.values(), default=math.inf)
        if not finals or begun or (finals[-1].finished and worth_it):
            if not runner.affordable(runner.limit):
                return
            self._store.note("tuning_for", len(finals))
            for name in tunable:
                self._tunings[name].search(cases, shares.limit_for(self._prefixes[name]), iter(()))
            entrants = {
                name: tuning.candidate() if name in tunable else tuning.defaults
                for name, tuning in self._tunings.items()
            }
            finals.append(Final(self._store, len(finals)))
            finals[-1].begin(entrants)
        self._hold(finals[-1], fresh_cases)
        self._spend(cases, finals[-1].entrants)

    def _probe(self) -> Cases | None:
        """Drop the strategies that cannot run. Returns None if the budget ran out."""
        seedings, errors = [], {}
        for name, tuning in self._tunings.items():
            try:
                seedings.append(
                    probe(self._runner, self._prefixes[name], tuning.defaults, self._options.seed)
                )
            except DefaultsFailError as error:
                errors[name] = error
        if not seedings:
            name, first = next(iter(errors.items()))
            raise DefaultsFailError(f"no strategy can run. With {name}, {first}")
        self._store.note("cannot_run", [*self._store.notes.get("cannot_run", []), *errors])
        self._tunings = {name: t for name, t in self._tunings.items() if name not in errors}
        if None in seedings:
            return None
        if "seeding" not in self._store.notes:
            # A strategy that never leaves its start only seems to ignore the seed.
            liveliest = next(kind for kind in (UNCLEAR, OBEYED, IGNORED) if kind in seedings)
            self._store.note("seeding", liveliest)
        return next(iter(self._tunings.values())).probe()  # It finds its runs in the store.

    def _cases_for_final(self, cases: Cases, tuned: bool) -> Cases:
        notes, instances = self._store.notes, list(self._runner.objective.instances)
        fresh = Cases(instances, self._options.seed, notes["seeding"])
        ignored = notes["seeding"] == IGNORED
        only_seen = ignored and not cases.held_out
        # Where nothing is tuned, every instance is unseen.
        if only_seen or (cases.held_out and not tuned):
            fresh.held_out = [*fresh.held_out, *fresh.searched]
            fresh.max_pairs = len(instances) if ignored else fresh.max_pairs
        self._store.note("final_instances", len(fresh.held_out))
        self._store.note("final_is_fresh", not (only_seen and tuned))
        return fresh

    def _hold(self, final: Final, cases: Cases) -> None:
        """Spend all that is left on cases, each run by every strategy."""
        done = {name: final.slots(name) for name in final.entrants}

        def groups() -> Iterator[list[Job]]:
            trials = {name: final.open_trial(name) for name in done}
            for slot in range(cases.max_pairs):
                case = cases.check(final.number, slot)
                lacking = (trial for name, trial in trials.items() if slot not in done[name])
                yield [Job(trial, slot, case, traced=slot < TRACED_PAIRS) for trial in lacking]

        if not final.finished or self._runner.affordable(self._runner.limit) >= len(done):
            self._runner.run_groups(groups(), self._runner.limit)
        if min(map(len, final.runs().values())) >= min(FEWEST_CASES, cases.max_pairs):
            final.finish()

    def _spend(self, cases: Cases, entrants: dict[str, Params]) -> None:
        """Make the runs that fill no case, so that `--runs` is exact. They decide nothing."""
        runner, turns = self._runner, list(entrants.values())
        if not 0 < runner.limit.runs - runner.spent < math.inf:
            return
        first = sum(trial.finished for trial in self._store.under("spare/"))

        def groups() -> Iterator[list[Job]]:
            number = first
            while runner.affordable(runner.limit):
                trial = self._store.trial(f"spare/{number}", "spare", turns[number % len(turns)])
                yield [Job(trial, 0, cases.search(number // len(turns)))]
                number += 1

        runner.run_groups(groups(), runner.limit)
