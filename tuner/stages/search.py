"""Keeping the workers busy with the search's proposals."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tuner.core.cases import Cases
from tuner.core.runs import Trial
from tuner.execution.runner import Job, Limit, Runner
from tuner.search.proposers import Proposer
from tuner.space.observations import observations
from tuner.space.space import ParameterSpace, to_json


class _Pending(NamedTuple):
    trial: Trial
    ticket: Any
    size: int

    @property
    def complete(self) -> bool:
        return len(self.trial.runs) >= self.size


class Exploration:
    """At most a batch of runs are proposed before their results are known.

    When `reproducible`, the proposer hears of results in order and as late as the batch allows, so
    what it proposes does not depend on which worker finished first.
    """

    def __init__(
        self,
        runner: Runner,
        proposer: Proposer,
        space: ParameterSpace,
        cases: Cases,
        prefix: str,
        reproducible: bool,
    ) -> None:
        self._runner, self._proposer, self._space, self._cases = runner, proposer, space, cases
        self._store, self._prefix = runner.store, prefix
        self._reproducible = reproducible
        self._pending: list[_Pending] = []
        self._count = 0
        self._noted = proposer.axes

    def run(self, limit: Limit, spare_jobs: Iterator[Job]) -> None:
        """Search until `limit`. `spare_jobs` fill the wait for a straggler, outside the limit."""
        runner = self._runner
        self._recall(limit)
        size = len(self._proposer.blocks(0))
        while runner.affordable(limit) >= size:
            if not self._reproducible:
                self._tell([pending for pending in self._pending if pending.complete])
            batch = self._store.notes["batch"]  # It grows as a cluster does.
            window_full = bool(self._pending) and (len(self._pending) + 1) * size > batch
            if window_full and self._pending[0].complete:
                self._tell(self._pending[:1])
            elif not window_full and runner.has_room:
                ticket, point = self._proposer.ask()
                self._note_box()
                key = f"{self._prefix}search/{self._count}"
                params = self._space.on_instance(self._space.decode(point), self._next_instance())
                self._launch(self._store.trial(key, "search", params), ticket)
            elif runner.in_flight < runner.pool.jobs and (spare := next(spare_jobs, None)):
                limit = limit._replace(runs=limit.runs + runner.is_due(spare))
                runner.submit(spare)
            else:
                runner.collect()
        runner.drain()
        self._tell(list(self._pending))

    def _next_instance(self) -> str:
        return self._cases.search(self._proposer.blocks(self._count)[0]).instance

    def _note_box(self) -> None:
        if self._proposer.axes is not self._noted:
            self._noted = self._proposer.axes
            self._store.note(f"{self._prefix}axes", to_json(self._noted))

    def _recall(self, limit: Limit) -> None:
        """Tell the proposer of the stored runs, and repeat those that a stop cut short."""
        direction = self._runner.objective.direction
        for trial in self._store.under(self._prefix):
            runs = observations([trial], self._space, direction)
            if trial.phase == "search":
                size = len(self._proposer.blocks(self._count))
                missing = size - len(trial.runs)
                if not trial.finished and missing <= self._runner.affordable(limit):
                    typical = self._space.on_typical(trial.params, self._next_instance())
                    self._launch(trial, self._space.encode(typical))
                    continue
                self._count += 1
            if runs:
                self._proposer.recall(runs)

    def _launch(self, trial: Trial, ticket: Any) -> None:
        blocks = self._proposer.blocks(self._count)
        self._count += 1
        for slot, block in enumerate(blocks):
            self._runner.submit(Job(trial, slot, self._cases.search(block)))
        self._pending.append(_Pending(trial, ticket, len(blocks)))

    def _tell(self, done: list[_Pending]) -> None:
        for pending in done:
            self._pending.remove(pending)
            self._store.finish(pending.trial)
            runs = observations([pending.trial], self._space, self._runner.objective.direction)
            self._proposer.tell(pending.ticket, runs)
