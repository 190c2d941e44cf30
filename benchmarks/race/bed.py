"""A bed: a solver with fixed work, its start, and the cases for tuning and for judging."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

import tuner
from benchmarks.race.ranges import NEAR_REACH, STUDY_REACH, as_params, far_range, near_range
from benchmarks.race.solver import Solver, tune
from tuner.core.parameters import Parameter, defaults_of
from tuner.core.runs import Case, Params, Value
from tuner.space.space import ParameterSpace


class Kind(StrEnum):
    """Where the tuners start."""

    FAR = "far"
    NEAR = "near"
    STUDY = "study"


TUNING = 100  # instances
_REFERENCE_SEEDS = (1, 2, 3)


class Bed:
    """`parameters` and `solver` are what our tuner gets; `ranges` and `loss` are the peers'.

    Parameters
    ----------
    instances, fresh
        The instances for tuning, and those for judging.
    judging
        How many of `fresh` judge every recommendation. The further ones judge the best again.
    """

    def __init__(
        self,
        name: str,
        kind: Kind,
        solver: Solver,
        parameters: list[Parameter],
        instances: Sequence[str],
        fresh: Sequence[str],
        judging: int,
    ) -> None:
        self.name, self.kind, self.solver, self.direction = name, kind, solver, solver.direction
        self.parameters, self.start = parameters, defaults_of(parameters)
        self.instances = list(instances)
        cases = [Case(instance, 1000 + n) for n, instance in enumerate(fresh)]
        self.judging, self.further = cases[:judging], cases[judging:]
        tuned = [p for p in parameters if not p.fixed]
        reach = STUDY_REACH if kind is Kind.STUDY else NEAR_REACH
        ranges = [far_range(p) if kind is Kind.FAR else near_range(p, tuned, reach) for p in tuned]
        self.ranges = [p for p in ranges if p.choices or p.low != p.high]
        self.runs = 0  # made through `loss`
        self._space = ParameterSpace(parameters)
        self._references: dict[str, float] = {}
        self._prepared = solver.prepare(self.start)

    def tune(self, **options: Any) -> tuner.TuneResult:
        """Run our tuner, with these options of `tuner.tune`."""
        options |= {"direction": self.direction.value, "features": self.solver.features}
        options["iterations"] = self.solver.iterations
        return tune(self.solver, self.instances, self.parameters, **options)

    def score(self, params: Params, case: Case) -> float:
        outcome = self.solver(*case, **params)
        if not outcome.ok:  # No setting makes a bed fail, so no tuner is scored on a penalty.
            raise RuntimeError(f"{self.name}: {outcome.status} {outcome.reason}: {params}, {case}")
        return float(outcome.score)

    def cost(self, params: Params, case: Case) -> float:
        """Return a run's score relative to the start's on that instance; lower is better."""
        if case.instance not in self._references:
            scores = (self.score(self.start, Case(case.instance, s)) for s in _REFERENCE_SEEDS)
            self._references[case.instance] = fmean(scores)
        change = self.score(params, case) / self._references[case.instance] - 1
        return change if self.direction == "minimize" else -change

    def costs(self, params: Params, cases: Sequence[Case]) -> list[float]:
        """Return the cost on each case, in percent. The start's is 0, as it is the reference."""
        if params == self.start:
            return [0.0] * len(cases)
        return self._costs(params, cases)

    def _costs(self, params: Params, cases: Sequence[Case]) -> list[float]:
        return [100 * self.cost(params, case) for case in cases]

    def judge(self, params: Params, cases: Sequence[Case]) -> float:
        """Return the mean cost, in percent."""
        return round(fmean(self.costs(params, cases)), 4)

    def loss(self, point: Mapping[str, Value], case: Case) -> float:
        """Make one of a peer's runs. The log keeps a terrible run from swamping a mean."""
        self.runs += 1
        return math.log1p(self.cost(self.params(point), case))

    def params(self, point: Mapping[str, Value]) -> Params:
        """Turn a point of `ranges` into the solver's parameters."""
        if self.kind is not Kind.FAR and point == self.first_point:
            return self.start
        return as_params(point, self.ranges, self._space)

    @property
    def first_point(self) -> Params:
        return defaults_of(self.ranges)

    def tuning_cases(self, count: int, rng: np.random.Generator) -> list[Case]:
        """Return cases with new seeds, which go round the instances in a random order."""
        order = np.resize(rng.permutation(len(self.instances)), count)
        return [Case(self.instances[index], int(rng.integers(1 << 31))) for index in order]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of behaviour: it changes with the ranges or the scores, not with a comment."""
        fields = ("name", "default", "low", "high", "log", "choices")
        ranges = [[asdict(p)[field] for field in fields] for p in self.ranges]
        return hashlib.sha256(json.dumps([self._behaviour(), ranges]).encode()).hexdigest()[:10]

    def _behaviour(self) -> Any:
        hotter = self.start | {"T0": 10 * float(self.start["T0"])}
        cases = [Case(self.instances[0], 0), *self.judging[:2], self.further[-1]]
        return [f"{self.score(p, case):.9g}" for p in (self.start, hotter) for case in cases]
