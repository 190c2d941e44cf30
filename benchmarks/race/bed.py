"""A bed: a solver with fixed work, its untuned start, and the cases for tuning and for judging."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

import tuner
from benchmarks.race.solver import Solver, tune
from tuner.core.parameters import MIX_ROLE, Parameter, defaults_of, shares
from tuner.core.runs import Case, Params, Value

TUNING, JUDGING, FURTHER = 100, 64, 256
INSTANCES = TUNING + JUDGING + FURTHER
_REFERENCE_SEEDS = (1, 2, 3)
_TEMPERATURE_REACH = 100
_SHAPE_RANGES = {"paramA": (0.0, 3.0), "paramB": (0.0, 10.0)}


class Bed:
    """`parameters` and `solver` are what our tuner gets; `ranges` and `loss` are the peers'."""

    def __init__(
        self, name: str, solver: Solver, parameters: list[Parameter], instances: Sequence[str]
    ) -> None:
        self.name, self.parameters, self.direction = name, parameters, solver.direction
        self.start = defaults_of(parameters)
        self.instances = list(instances[:TUNING])
        self.solver = solver
        fresh = [Case(instance, 1000 + n) for n, instance in enumerate(instances[TUNING:])]
        self.judging, self.further = fresh[:JUDGING], fresh[JUDGING:]
        self.ranges = [_peer_range(parameter) for parameter in parameters if not parameter.fixed]
        self.runs = 0  # made through `loss`
        self._references: dict[str, float] = {}
        solver.prepare(self.start)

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

    def judge(self, params: Params, cases: Sequence[Case]) -> float:
        """Return the mean cost, in percent."""
        return round(100 * fmean(self.cost(params, case) for case in cases), 4)

    def loss(self, point: Mapping[str, Value], case: Case) -> float:
        """Make one of a peer's runs. The log keeps a terrible run from swamping a mean."""
        self.runs += 1
        return math.log1p(self.cost(self.params(point), case))

    def params(self, point: Mapping[str, Value]) -> Params:
        """Turn a point of `ranges` into the solver's parameters."""
        params = self.start | {p.name: p.tidy(point[p.name]) for p in self.ranges}
        weights = {p.name: float(point[p.name]) for p in self.ranges if p.role == MIX_ROLE}
        return params | shares(weights)

    @property
    def first_point(self) -> Params:
        return defaults_of(self.ranges)

    def tuning_cases(self, count: int, rng: np.random.Generator) -> list[Case]:
        """Return cases with new seeds, which go round the instances in a random order."""
        order = np.resize(rng.permutation(TUNING), count)
        return [Case(self.instances[index], int(rng.integers(1 << 31))) for index in order]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of behaviour: it changes with the ranges or the scores, not with a comment."""
        hotter = self.start | {"T0": 10 * float(self.start["T0"])}
        cases = [Case(self.instances[0], 0), *self.judging[:2], self.further[-1]]
        scores = [f"{self.score(p, case):.9g}" for p in (self.start, hotter) for case in cases]
        fields = ("name", "default", "low", "high", "log", "choices")
        ranges = [[asdict(p)[field] for field in fields] for p in self.ranges]
        return hashlib.sha256(json.dumps([scores, ranges]).encode()).hexdigest()[:10]


def _peer_range(parameter: Parameter) -> Parameter:
    if parameter.role in ("T0", "T1"):
        low, high = parameter.default / _TEMPERATURE_REACH, parameter.default * _TEMPERATURE_REACH
        return replace(parameter, low=low, high=high, log=True)
    if parameter.role in _SHAPE_RANGES:
        low, high = _SHAPE_RANGES[parameter.role]
        return replace(parameter, low=low, high=high)
    if parameter.role == MIX_ROLE:
        return replace(parameter, default=0.5)  # An equal mix, in the middle of the ranges.
    return parameter
