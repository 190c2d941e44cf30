"""An Optuna sampler for noisy objectives that spends one run on each point."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import IntersectionSearchSpace
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tuner.search.axes import Axis, Point, SearchSpace
from tuner.search.surrogate import Observation, Surrogate

BLOCK = "block"
_REACH = 0.42
_SOFTNESS = 0.15
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 56, 256


class BlockSampler(BaseSampler):
    """Thompson sampling from `tuner.search.surrogate.Surrogate`.

    Trials with the same user attribute ``"block"`` (an instance and seed, say) are compared with
    each other only. Failed trials count as the worst. `axes` may describe the search space
    beforehand, with a best guess; otherwise it is learnt from the trials.
    """

    def __init__(
        self, seed: int | None = None, axes: Sequence[Axis] = (), by_size: bool = False
    ) -> None:
        self.axes = tuple(axes)
        self.model: Surrogate | None = None
        self._by_size = by_size
        self._rng = np.random.default_rng(seed)
        self._independent = RandomSampler(seed)
        self._shared_space = IntersectionSearchSpace()
        self._queue: list[Point] = []
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def reseed_rng(self) -> None:
        self._rng = np.random.default_rng()
        self._independent.reseed_rng()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        self._raise_error_if_multi_objective(study)
        if self.axes:
            return {axis.name: axis.distribution() for axis in self.axes}
        return {k: d for k, d in self._shared_space.calculate(study).items() if not d.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        axes = self.axes or tuple(Axis.from_distribution(*item) for item in search_space.items())
        with self._lock:
            if not self._queue or self.model is None or self.model.search_space.axes != axes:
                self._refit(study, SearchSpace(axes))
            return self._queue.pop()

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        self._raise_error_if_multi_objective(study)
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def _refit(self, study: Study, search_space: SearchSpace) -> None:
        sign = -1.0 if study.direction == StudyDirection.MAXIMIZE else 1.0
        names = {axis.name for axis in search_space.axes}
        observations = [
            Observation(
                t.params, math.nan if t.value is None else sign * t.value, t.user_attrs.get(BLOCK)
            )
            for t in study.get_trials(False, (TrialState.COMPLETE, TrialState.FAIL))
            if names <= t.params.keys()
        ]
        earlier = self.model
        if earlier is not None and [a.name for a in earlier.search_space.axes] != [
            a.name for a in search_space.axes
        ]:
            earlier = None
        self.model = model = Surrogate(search_space, observations, self._by_size, earlier)
        # The model changes slowly once it has many runs, so the cost of each refit is shared out.
        count = max(4, len(observations) // 16)
        # Early on, a small choice keeps the points far apart, which shows the slopes soonest.
        choice = min(max(len(observations) // 2, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
        rng = self._rng
        self._queue = []
        while len(self._queue) < count:
            rows = np.vstack(
                [
                    model.around(model.best_row, rng, choice, _REACH),
                    model.around(model.best_row, rng, choice // 4, _REACH * 0.1 ** rng.random()),
                    search_space.snap(rng.random((choice // 8, len(search_space)))),
                ]
            )
            surfaces = model.draws(rows, rng, min(count, 16))
            # Runs at the very optimum say little about where it is. Gumbel noise spreads them over
            # the points whose loss is within the noise, which show its slopes.
            surfaces -= _SOFTNESS * model.noise * rng.gumbel(size=surfaces.shape)
            chosen = dict.fromkeys(np.argmin(surfaces, axis=0).tolist())
            self._queue += [search_space.from_unit(rows[index]) for index in chosen]
