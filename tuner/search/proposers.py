"""Optuna's samplers behind one interface: ask for a point, and tell its costs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, CmaEsSampler, RandomSampler, TPESampler
from optuna.storages import InMemoryStorage
from optuna.trial import TrialState

from tuner.search import constants
from tuner.search.axes import Axis, Point, Repair
from tuner.search.duration import TimeAllowance
from tuner.search.posterior import Observation
from tuner.search.sampler import BLOCK, BlockSampler
from tuner.search.surrogate import Surrogate
from tuner.search.trials import POINT, SECONDS


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Keep Optuna from announcing a new study."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass(frozen=True)
class ProposerState:
    """All that a proposer remembers, apart from the trials that it was told of."""

    axes: list[Axis]
    asked: int  # since the axes last had the chance to widen
    sampler: dict[str, Any]


class Proposer(ABC):
    """A sampler on an Optuna study of its own, which is in memory and in the search's coordinates.

    A ticket is the number of one of that study's trials.
    """

    def __init__(self, sampler: BaseSampler, axes: Sequence[Axis]) -> None:
        self.axes = tuple(axes)
        self.state: ProposerState | None = None  # before the latest `ask`, if it can be saved
        self._storage = InMemoryStorage()
        with quiet_optuna():
            self._study = optuna.create_study(storage=self._storage, sampler=sampler)
        self._tickets = 0

    @abstractmethod
    def blocks(self, number: int) -> Sequence[int]:
        """Return the blocks on which the search's trial `number` runs."""

    @abstractmethod
    def tell(self, ticket: int, runs: Sequence[Observation]) -> None:
        """Take the runs of a point that `ask` or `adopt` gave a ticket for."""

    @abstractmethod
    def recall(self, runs: Sequence[Observation]) -> None:
        """Take the runs of a trial that this proposer did not propose."""

    def restore(self, state: ProposerState) -> None:
        """Continue from an earlier `state`."""
        raise NotImplementedError

    def ask(self, block: Hashable) -> tuple[int, Point]:
        """Return a ticket, and a point to run on `block`."""
        trial = self._study.ask({axis.name: axis.distribution() for axis in self.axes})
        trial.set_user_attr(BLOCK, repr(block))
        self._tickets += 1
        return trial.number, trial.params

    def adopt(self, point: Point, block: Hashable) -> int:
        """Return a ticket for a point that was proposed before a resume."""
        self._add(point, block, TrialState.RUNNING, None)
        return self._tickets - 1

    def _add(
        self,
        point: Point,
        block: Hashable,
        state: TrialState,
        value: float | None,
        seconds: float = 0.0,
    ) -> None:
        # A point carried back from an instance to the typical one may lie between two integers.
        point = {a.name: round(point[a.name]) if a.integer else point[a.name] for a in self.axes}
        distributions = {a.name: _holding(a, point[a.name]).distribution() for a in self.axes}
        self._study.add_trial(
            optuna.create_trial(
                state=state,
                value=value,
                params=point,
                distributions=distributions,
                user_attrs={BLOCK: repr(block), SECONDS: seconds},
            )
        )
        self._tickets += 1


def _holding(axis: Axis, value: float) -> Axis:
    if axis.choices or axis.low <= value <= axis.high:
        return axis
    log = axis.log and value > 0
    return replace(axis, low=min(axis.low, value), high=max(axis.high, value), log=log)


def _ending(cost: float) -> tuple[TrialState, float | None]:
    return (TrialState.COMPLETE, cost) if math.isfinite(cost) else (TrialState.FAIL, None)


class BlockProposer(Proposer):
    """Our own search, with one run for each point.

    A range that we chose grows when the optimum is at its end.

    Parameters
    ----------
    by_size
        Whether blocks count in proportion to their costs.
    first_block
        The blocks before it are the pilot's.
    allowance
        How long a run may take, if its time counts.
    repair
        As in `BlockSampler`.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        seed: int,
        by_size: bool,
        first_block: int,
        allowance: TimeAllowance | None,
        repair: Repair | None = None,
    ) -> None:
        self._sampler = BlockSampler(seed, axes, by_size, allowance, repair)
        self._first_block = first_block
        self._asked = 0
        super().__init__(self._sampler, axes)

    def blocks(self, number: int) -> Sequence[int]:
        return [self._first_block + number // constants.BLOCK_RUNS]

    def ask(self, block: Hashable) -> tuple[int, Point]:
        self._asked += 1
        model = self._sampler.model
        if model and self._may_widen(model):
            self._asked = 0
            self.axes = self._sampler.axes = model.widened_axes()
        saved = self._sampler.checkpoint()
        self.state = ProposerState(list(self.axes), self._asked - 1, saved) if saved else None
        # Optuna copies a trial for each parameter that it suggests, which is slow with many.
        trial, point = self._study.ask(), self._sampler.propose(self._study, self.axes)
        trial.set_user_attr(BLOCK, repr(block))
        trial.set_user_attr(POINT, point)
        self._tickets += 1
        return trial.number, point

    def _may_widen(self, model: Surrogate) -> bool:
        """Widening drops the proposals that wait, so it must not part a mirrored pair."""
        if model.search_space.has_many_axes:
            return self._sampler.checkpoint() is not None
        interval = len(model.rows) // constants.WIDENING_INTERVAL_DIVISOR
        return self._asked > max(constants.RUNS_BEFORE_WIDENING, interval)

    def restore(self, state: ProposerState) -> None:
        self.axes = self._sampler.axes = tuple(state.axes)
        self._asked = state.asked
        self._sampler.restore(state.sampler)

    def tell(self, ticket: int, runs: Sequence[Observation]) -> None:
        for run in runs:
            state, value = _ending(run.cost)
            self._storage.set_trial_user_attr(ticket, SECONDS, run.seconds)
            # `Study.tell` would copy the whole trial, which is slow with many parameters.
            self._storage.set_trial_state_values(ticket, state, None if value is None else [value])

    def recall(self, runs: Sequence[Observation]) -> None:
        for run in runs:
            self._add(run.point, run.block, *_ending(run.cost), run.seconds)


class PanelProposer(Proposer):
    """One of Optuna's samplers. They need one number for each point: its mean on a fixed panel.

    Parameters
    ----------
    panel
        The blocks on which every point runs.
    by_size
        Whether blocks count in proportion to their costs.
    """

    def __init__(
        self, sampler: BaseSampler, axes: Sequence[Axis], panel: range, by_size: bool = False
    ) -> None:
        super().__init__(sampler, axes)
        self._panel, self._by_size = panel, by_size
        self._sizes: dict[object, float] = {}

    def blocks(self, number: int) -> Sequence[int]:
        return self._panel

    def tell(self, ticket: int, runs: Sequence[Observation]) -> None:
        if len(runs) >= len(self._panel):
            self._study.tell(ticket, self._mean(runs))

    def recall(self, runs: Sequence[Observation]) -> None:
        if len(runs) >= len(self._panel):
            # Rounding may have left the point just outside the ranges.
            point = {a.name: a.from_unit(a.to_unit([runs[0].point[a.name]])[0]) for a in self.axes}
            self._add(point, None, TrialState.COMPLETE, self._mean(runs))

    def _mean(self, runs: Sequence[Observation]) -> float:
        """Each cost is divided by the first cost that was seen on its block."""
        if not all(math.isfinite(run.cost) for run in runs):
            return constants.FAILED_COST
        sizes = [self._sizes.setdefault(run.block, abs(run.cost) or 1.0) for run in runs]
        unit = np.mean(sizes) if self._by_size else np.array(sizes)
        return float(np.mean(np.array([run.cost for run in runs]) / unit))


class CmaesProposer(PanelProposer):
    """CMA-ES for every axis and every point.

    Left to itself, Optuna would draw the first points and all choices at random. So the sampler is
    given the axes from the start, and each choice as the number of its place.
    """

    def __init__(self, axes: Sequence[Axis], seed: int, panel: range, by_size: bool) -> None:
        self._choices = {axis.name: axis.choices for axis in axes if axis.choices}
        numeric = [
            Axis(axis.name, 0, len(axis.choices) - 1, step=1, integer=True)
            if axis.choices
            else axis
            for axis in axes
        ]
        super().__init__(_CmaesOnAxes(numeric, seed), numeric, panel, by_size)

    def ask(self, block: Hashable) -> tuple[int, Point]:
        ticket, point = super().ask(block)
        return ticket, point | {name: own[point[name]] for name, own in self._choices.items()}

    def adopt(self, point: Point, block: Hashable) -> int:
        return super().adopt(self._numbered(point), block)

    def recall(self, runs: Sequence[Observation]) -> None:
        super().recall([run._replace(point=self._numbered(run.point)) for run in runs])

    def _numbered(self, point: Point) -> Point:
        return point | {name: own.index(point[name]) for name, own in self._choices.items()}


class _CmaesOnAxes(CmaEsSampler):
    def __init__(self, axes: Sequence[Axis], seed: int) -> None:
        super().__init__(seed=seed, n_startup_trials=0)
        self._distributions = {axis.name: axis.distribution() for axis in axes}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: optuna.trial.FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._distributions


def panel_proposer(
    sampler: str, axes: Sequence[Axis], seed: int, panel: range, by_size: bool
) -> PanelProposer:
    """Return the proposer for "tpe", "cmaes" or "random"."""
    if sampler == "cmaes":
        return CmaesProposer(axes, seed, panel, by_size)
    chosen = TPESampler(seed=seed) if sampler == "tpe" else RandomSampler(seed=seed)
    return PanelProposer(chosen, axes, panel, by_size)
