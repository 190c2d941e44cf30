"""Optuna's `GPSampler` with its defaults, in one run that is read at every budget.

A trial is the mean of a few runs on new cases, and the sampler learns their noise. The start is the
first trial. The best trial is merely the luckiest, so the answer is the trial with the best mean
under the sampler's own model. Optuna has no public call for that, so `_best` uses private names.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
import optuna
import torch
from optuna._gp import gp as gaussian_process
from optuna._gp.prior import DEFAULT_MINIMUM_NOISE_VAR, default_log_prior
from optuna._gp.search_space import SearchSpace

from benchmarks.race.bed import Bed
from benchmarks.race.peers.with_optuna import suggest
from tuner.core.runs import Params

GP_CASES = 5


def _best(trials: list[optuna.trial.FrozenTrial]) -> Params:
    space = SearchSpace(trials[0].distributions)
    points = space.get_normalized_params(trials)
    losses = np.array([trial.value for trial in trials])
    model = gaussian_process.fit_kernel_params(
        X=points,
        Y=(losses - losses.mean()) / (losses.std() or 1.0),
        is_categorical=space.is_categorical,
        log_prior=default_log_prior,
        minimum_noise=DEFAULT_MINIMUM_NOISE_VAR,
        deterministic_objective=False,
    )
    means, _ = model.posterior(torch.from_numpy(points))
    return trials[int(means.argmin())].params


def gp(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    torch.set_num_threads(1)
    cases = iter(bed.tuning_cases(max(budgets), np.random.default_rng(seed)))
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
    study.enqueue_trial(bed.first_point)

    def objective(trial: optuna.Trial) -> float:
        point = {p.name: suggest(trial, p) for p in bed.ranges}
        return fmean(bed.loss(point, next(cases)) for _ in range(GP_CASES))

    for budget in budgets:
        study.optimize(objective, n_trials=budget // GP_CASES - len(study.trials))
        yield budget, bed.params(_best(study.trials))
