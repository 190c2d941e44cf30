"""The search for faults: each move alone, then all together, from boiling to frozen."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from solvers.checks.bookkeeping import Bookkeeper, MoveFault, equal_shares
from solvers.checks.job import FAULT, LINE, WARNING, Job, Note, Watch, about
from solvers.common.errors import InfeasibleError
from solvers.kernel.loop import ACCEPTED, IMPROVED, TRIES, WORSENED
from solvers.kernel.state import lasting_arrays
from solvers.kernel.walk import Stretch, Walk
from solvers.problems.problem import Problem

# Each stage: (temperature in units of the usual one, progress)
_COOLING = ((3.0, 0.1), (0.3, 0.5), (0.02, 0.99))
_FROZEN = 1e-9
# Each stage's (single tries, tries in all, CPU seconds at most)
_THOROUGH, _BRIEF = (300, 200_000, 0.12), (40, 4000, 0.02)


class _Audit:
    def __init__(self, problem: Problem, job: Job, watch: Watch) -> None:
        self.problem, self.job, self.watch = problem, job, watch
        self.tally: Any = 0
        self.touched: dict[str, str] = {}
        self.sound = list(job.moves)

    def open(self, name: str) -> Iterator[Note]:
        """Read an instance, and look at its start."""
        problem, job = self.problem, self.job
        self.watch.preparing(name)
        self.name, self.instance = name, problem.read(name, job.params)
        self.state = problem.start(self.instance, job.seed, job.params)
        problem.compiled_for(self.state)
        where = f"({job.where(name)})"
        try:
            walk = Walk(problem, self.state, job.seed)
        except IndexError:
            yield Note(FAULT, f"an index is out of bounds in `cost` or `feasible` {where}")
            return
        self.fresh = walk.snapshot()
        if not lasting_arrays(self.state):
            yield Note(FAULT, "the state has no array to change; .copy() those of the instance")
        elif not math.isfinite(walk.cost):
            yield Note(FAULT, f"the cost of the start state is {walk.cost} {where}")
        elif walk.best == math.inf:
            yield Note(WARNING, f"the start state is infeasible {where}")
        elif problem.defines("evaluate"):
            try:
                problem.evaluate(self.instance, problem.solution(self.state))
            except InfeasibleError as error:
                cause = "the start state is infeasible, and `feasible` does not say so"
                yield Note(FAULT, f"{cause}: {error} {where}")
        again = lasting_arrays(problem.start(self.instance, job.seed, job.params))
        for field, array in lasting_arrays(self.state).items():
            if np.may_share_memory(array, again[field]):
                yield Note(FAULT, f"every start shares one `{field}`; give each run a .copy()")

    def try_moves(self, moves: tuple[str, ...]) -> MoveFault | None:
        problem, job = self.problem, self.job
        self.watch.trying(moves, self.name)
        self.fresh.restore()
        books = Bookkeeper(problem, self.state, job.seed, self.watch)
        walk, (singles, tries, seconds) = books.walk, _THOROUGH if job.thorough else _BRIEF
        pattern = walk.pattern(equal_shares(problem, moves))
        stated = problem.defaults.get("T0")
        heat = (stated or 1.0) * problem.scale(self.instance, self.job.params)

        def stage(number: int, stretch: Stretch) -> None:
            # Begun afresh, a stage does not depend on how far the clock let the last one get.
            self.fresh.restore()
            books.begin(job.seed * 8 + number)
            books.run(stretch, singles, seconds)

        try:
            stage(0, walk.accepting_all(pattern, heat, tries))
            if not stated and (sizes := [abs(d) for d in books.deltas[:20] if d]):
                heat = float(np.median(sizes)) / 3
            for number, (factor, progress) in enumerate(_COOLING, start=1):
                stage(number, walk.steady(pattern, factor * heat, tries, progress))
            # No threshold is this low, so a move that weighs its delta with penalties passes too.
            frozen = walk.steady(pattern, _FROZEN * heat, singles)
            books.ceiling = 1000 * _FROZEN * heat
            stage(len(_COOLING) + 1, frozen._replace(thresholds=walk.thresholds - 1e30))
        except MoveFault as fault:
            return fault
        finally:
            self.tally = self.tally + books.tally
            self.touched |= books.touched
        return None

    def faults(self) -> Iterator[Note]:
        for move in self.sound[:]:
            if fault := self.try_moves((move,)):
                yield self._blame(move, str(fault))
        while len(self.sound) > 1 and (fault := self.try_moves(tuple(self.sound))):
            others = (move for move in self.sound if move != fault.move)
            if culprit := next((m for m in others if self.try_moves((m, fault.move))), None):
                cause = f"one leaves the state unfit for the other. In {fault.move}, {fault}"
                yield self._blame(culprit, cause, fault.move)
            else:
                yield self._blame(fault.move, f"after other moves, {fault}")

    def _blame(self, move: str, cause: str, *victims: str) -> Note:
        if field := self.touched.pop(move, None):
            cause = f"a rejected try changed the state's `{field}`, and later {cause}"
        self.sound.remove(move)
        return about((move, *victims), FAULT, f"{cause} ({self.job.where(self.name)})")

    def doubts(self) -> Iterator[Note]:
        for move, row in zip(self.problem.moves, self.tally, strict=True):
            if move not in self.sound:
                continue
            if field := self.touched.get(move):
                text = f"a rejected try changed the state's `{field}`, to no harm that was seen"
                yield about((move,), WARNING, f"{text}; if it is meant, name it scratch_{field}")
            if not row[ACCEPTED]:
                text = (
                    f"never accepted in {row[TRIES]:,.0f} tries, at any temperature "
                    f"({self.job.where(self.name)}). It only wastes time: either it has a bug, "
                    "or the instance leaves it no room"
                )
                yield about((move,), WARNING, text)
            elif row[IMPROVED] > 10 and not row[WORSENED]:
                text = "it never went uphill, however hot; does it ignore the threshold?"
                yield about((move,), WARNING, text)


def audit(problem: Problem, job: Job, watch: Watch) -> Iterator[Note]:
    """Yield what is wrong with the start state and the moves."""
    work = _Audit(problem, job, watch)
    for name in job.instances:
        notes = list(work.open(name))
        yield from notes
        if any(note.kind == FAULT for note in notes):
            return
        yield from work.faults()
    tries = work.tally[:, TRIES].sum()
    yield Note(LINE, f"Checked {tries:,.0f} tries on {', '.join(job.instances)}.")
    yield from work.doubts()
