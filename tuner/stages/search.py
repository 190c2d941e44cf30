"""The search: keeping the workers busy with a sampler's proposals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from tuner.core.budget import Budget
from tuner.core.cases import Cases
from tuner.core.runs import Case
from tuner.core.trials import Stage, Trial, TrialKey
from tuner.execution.runner import Request
from tuner.search.axes import Point
from tuner.search.proposers import (
    BlockProposer,
    Proposer,
    ProposerState,
    panel_proposer,
)
from tuner.space import constants
from tuner.stages.arm import SearchArm
from tuner.stages.context import Context
from tuner.stages.pilot import pilot
from tuner.storage.records import Key


@dataclass(frozen=True)
class Checkpoint:
    """Where a step of the search can continue after a stop. Trials are counted from 0.

    Attributes
    ----------
    seed
        Of the step's sampler.
    first
        The number of trials that the search had before this step.
    told, proposed
        How many trials the sampler had results of, and how many it had proposed.
    state
        The proposer's state then. None stands for the start of the step.
    """

    seed: int
    first: int
    told: int
    proposed: int
    state: ProposerState | None = None


_CHECKPOINT = Key("checkpoint", Checkpoint)
_PANEL_SIZE = Key("panel_size", int)


def search(
    ctx: Context,
    arm: SearchArm,
    cases: Cases,
    budget: Budget,
    step: str,
    has_paid: Callable[[], bool] | None = None,
) -> None:
    """Search an arm's parameters until `budget`, after the pilot if that has not run.

    Parameters
    ----------
    step
        A name that no other search of this job has.
    has_paid
        As in `Round`.
    """
    store, runs = ctx.store, ctx.runner.affordable(budget)
    if not runs:
        return
    panel = 0
    if store.info.sampler not in ("block", "colun"):
        panel = store.decide(_PANEL_SIZE.at(arm.name), lambda: _panel_size(runs))
    pilot(ctx, arm, cases, budget)

    def beginning() -> Checkpoint:
        # The seed depends on the trials so far, or a later step would propose old points again.
        seed = (store.info.seed * 1_000_003 + len(arm.trials())) % 2**32
        first = len(arm.trials(Stage.SEARCH))
        return Checkpoint(seed, first, first, first)

    key = _CHECKPOINT.at(ctx.job, step)
    checkpoint = store.decide(key, beginning)
    proposer = _proposer(ctx, arm, checkpoint.seed, panel)
    _Search(ctx, arm, cases, budget, proposer, key).run(checkpoint, has_paid)


def _panel_size(runs: int) -> int:
    wanted = runs // constants.RUNS_PER_PANEL_CASE
    return min(max(wanted, constants.MIN_PANEL_CASES), constants.MAX_PANEL_CASES)


def _proposer(ctx: Context, arm: SearchArm, seed: int, panel: int) -> Proposer:
    info, axes = ctx.store.info, arm.axes()
    by_size, first = info.objective == "raw", constants.PILOT_BLOCKS
    if not panel:
        return BlockProposer(axes, seed, by_size, first, arm.time_allowance, arm.space.repair)
    return panel_proposer(info.sampler, axes, seed, range(first, first + panel), by_size)


class _Pending(NamedTuple):
    """A trial that the proposer has not been told of."""

    trial: Trial
    ticket: int
    size: int

    @property
    def complete(self) -> bool:
        return self.trial.finished or len(self.trial.runs) >= self.size


class _Search:
    """At most a batch of runs are proposed before their results are known.

    In a job that counts runs, the proposer is told of results in order, and as late as the batch
    allows. What it proposes then depends neither on which worker finished first, nor on a stop.
    """

    def __init__(
        self,
        ctx: Context,
        arm: SearchArm,
        cases: Cases,
        budget: Budget,
        proposer: Proposer,
        key: Key[Checkpoint],
    ) -> None:
        self._ctx, self._arm, self._cases, self._budget = ctx, arm, cases, budget
        self._proposer, self._key = proposer, key
        self._pending: list[_Pending] = []
        self._proposed = 0
        self._axes = proposer.axes

    def run(self, checkpoint: Checkpoint, has_paid: Callable[[], bool] | None) -> None:
        ctx, runner = self._ctx, self._ctx.runner
        self._restore(checkpoint)
        size = len(self._proposer.blocks(0))
        while ctx.store.find(self._next_key()) or runner.affordable(self._budget) >= size:
            if not self._budget.counts_runs:
                self._tell([pending for pending in self._pending if pending.complete])
            batch_full = bool(self._pending) and (len(self._pending) + 1) * size > ctx.batch_size()
            if batch_full and self._pending[0].complete:
                self._tell(self._pending[:1])
            elif not batch_full and runner.has_room:
                if has_paid and not ctx.store.find(self._next_key()) and has_paid():
                    break
                self._propose(checkpoint)
            else:
                runner.collect()
        runner.drain()
        self._tell(list(self._pending))

    def _restore(self, checkpoint: Checkpoint) -> None:
        """Bring the proposer to where it was at the checkpoint."""
        arm, proposer = self._arm, self._proposer
        if checkpoint.state:
            proposer.restore(checkpoint.state)
        for trial in arm.trials():
            number = self._proposed
            if trial.key.stage is not Stage.SEARCH:
                proposer.recall(arm.observations([trial]))
            elif number >= checkpoint.proposed:
                continue  # It will be proposed again, and found in the store.
            elif number < checkpoint.first and trial.finished:
                proposer.recall(arm.observations([trial]))
                self._proposed += 1
            else:
                self._launch(trial, proposer.adopt(self._point_of(trial), self._next_case()))
                if checkpoint.first <= number < checkpoint.told:
                    self._tell(self._pending[-1:])

    def _propose(self, checkpoint: Checkpoint) -> None:
        ctx, arm, proposer, case = self._ctx, self._arm, self._proposer, self._next_case()
        ticket, point = proposer.ask(case)
        if proposer.state and self._budget.counts_runs:
            told = self._proposed - len(self._pending)
            now = replace(checkpoint, told=told, proposed=self._proposed, state=proposer.state)
            ctx.store.set(self._key, now)
        if proposer.axes is not self._axes:
            self._axes = proposer.axes
            arm.set_axes(proposer.axes)
        params = arm.space.on_instance(arm.space.decode(point), case.instance)
        # Optuna's samplers need the results of their own points. Ours takes the one that runs.
        learnt = arm.space.repaired_point(point) if isinstance(proposer, BlockProposer) else point
        trial = ctx.store.trial(self._next_key(), arm.config(params), learnt)
        if trial.point != point:  # Or it was stored by a job with another batch or release.
            ticket = proposer.adopt(self._point_of(trial), case)
        self._launch(trial, ticket)

    def _next_key(self) -> TrialKey:
        return TrialKey(Stage.SEARCH, self._arm.name, str(self._proposed))

    def _next_case(self) -> Case:
        return self._cases.for_search(self._proposer.blocks(self._proposed)[0])

    def _point_of(self, trial: Trial) -> Point:
        space = self._arm.space
        return trial.point or space.encode(
            space.on_typical(trial.params, self._next_case().instance)
        )

    def _launch(self, trial: Trial, ticket: int) -> None:
        runner, blocks = self._ctx.runner, self._proposer.blocks(self._proposed)
        requests = [
            Request(trial, slot, self._cases.for_search(b)) for slot, b in enumerate(blocks)
        ]
        due = list(filter(runner.is_due, requests))
        if len(due) > runner.affordable(self._budget):
            self._ctx.store.finish(trial)  # The budget has no room for the rest of its runs.
        for request in due:
            runner.submit(request)
        self._proposed += 1
        self._pending.append(_Pending(trial, ticket, len(blocks)))

    def _tell(self, done: list[_Pending]) -> None:
        for pending in done:
            self._pending.remove(pending)
            self._ctx.store.finish(pending.trial)
            self._proposer.tell(pending.ticket, self._arm.observations([pending.trial]))
