"""Optuna samplers, asked for points and told their costs."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import optuna
from optuna.samplers import BaseSampler, CmaEsSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from tuner.search.axes import Axis, Point
from tuner.search.sampler import BLOCK, BlockSampler
from tuner.search.surrogate import Observation

BLOCK_RUNS = 10
_RUNS_BEFORE_WIDENING = 16
_FAILED = 1e9  # TPE and CMA-ES ignore failed trials, and would return to them.


class Proposer(Protocol):
    axes: tuple[Axis, ...]

    def blocks(self, number: int) -> Sequence[int]:
        """Return the blocks on which the search's trial `number` runs."""

    def ask(self) -> tuple[optuna.Trial, Point]: ...
    def tell(self, ticket: optuna.Trial | Point, runs: Sequence[Observation]) -> None:
        """`ticket` comes from `ask`, or is the point of a trial from before a resume."""

    def recall(self, runs: Sequence[Observation]) -> None:
        """Hear of a stored trial's runs."""


class _OnStudy:
    def __init__(self, sampler: BaseSampler, axes: Sequence[Axis]) -> None:
        self.axes = tuple(axes)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def ask(self) -> tuple[optuna.Trial, Point]:
        trial = self._study.ask({axis.name: axis.distribution() for axis in self.axes})
        return trial, trial.params

    def _record(self, ticket: optuna.Trial | Point, value: float, block: str = "") -> None:
        known = math.isfinite(value)
        state = TrialState.COMPLETE if known else TrialState.FAIL
        if isinstance(ticket, optuna.Trial):
            ticket.set_user_attr(BLOCK, block)
            self._study.tell(ticket, value if known else None, state)
            return
        # A point carried back from an instance to the typical one may lie between two integers.
        ticket = {a.name: round(ticket[a.name]) if a.integer else ticket[a.name] for a in self.axes}
        distributions = {a.name: _holding(a, ticket[a.name]).distribution() for a in self.axes}
        self._study.add_trial(
            optuna.create_trial(
                state=state,
                value=value if known else None,
                params=ticket,
                distributions=distributions,
                user_attrs={BLOCK: block},
            )
        )


def _holding(axis: Axis, value: float) -> Axis:
    if axis.choices or axis.low <= value <= axis.high:
        return axis
    log = axis.log and value > 0
    return replace(axis, low=min(axis.low, value), high=max(axis.high, value), log=log)


class OneRunEach(_OnStudy):
    """Our own search. The search_space grows wherever the optimum presses on a side that we chose."""

    def __init__(self, axes: Sequence[Axis], seed: int, by_size: bool, first_block: int) -> None:
        self._sampler = BlockSampler(seed, axes, by_size)
        self._first_block = first_block
        self._asked = 0
        super().__init__(self._sampler, axes)

    def blocks(self, number: int) -> Sequence[int]:
        return [self._first_block + number // BLOCK_RUNS]

    def ask(self) -> tuple[optuna.Trial, Point]:
        self._asked += 1
        model = self._sampler.model
        if model and self._asked > max(_RUNS_BEFORE_WIDENING, len(model.rows) // 4):
            self._asked = 0
            self.axes = self._sampler.axes = model.widened_axes()
        return super().ask()

    def tell(self, ticket: optuna.Trial | Point, runs: Sequence[Observation]) -> None:
        for run in runs:
            self._record(ticket, run.cost, repr(run.block))

    def recall(self, runs: Sequence[Observation]) -> None:
        for run in runs:
            self._record(run.point, run.cost, repr(run.block))


class OnPanel(_OnStudy):
    """A general sampler, which needs one number for each point: its mean on a fixed panel."""

    def __init__(
        self, sampler: BaseSampler, axes: Sequence[Axis], panel: range, by_size: bool = False
    ) -> None:
        super().__init__(sampler, axes)
        self._panel, self._by_size = panel, by_size
        self._sizes: dict[object, float] = {}

    def blocks(self, number: int) -> Sequence[int]:
        return self._panel

    def tell(self, ticket: optuna.Trial | Point, runs: Sequence[Observation]) -> None:
        if len(runs) < len(self._panel):
            return
        value = _FAILED
        if all(math.isfinite(run.cost) for run in runs):
            sizes = [self._sizes.setdefault(run.block, abs(run.cost) or 1.0) for run in runs]
            unit = np.mean(sizes) if self._by_size else np.array(sizes)
            value = float(np.mean(np.array([run.cost for run in runs]) / unit))
        if isinstance(ticket, dict):  # Rounding may have left it just outside the search_space.
            ticket = {a.name: a.from_unit(a.to_unit([ticket[a.name]])[0]) for a in self.axes}
        self._record(ticket, value)

    def recall(self, runs: Sequence[Observation]) -> None:
        self.tell(runs[0].point, runs)


def general_sampler(name: str, axes: Sequence[Axis], seed: int) -> BaseSampler:
    if name == "tpe":
        return TPESampler(seed=seed)
    if name == "cmaes" and sum(not axis.choices for axis in axes) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return CmaEsSampler(seed=seed, warn_independent_sampling=False)
    return RandomSampler(seed=seed)
