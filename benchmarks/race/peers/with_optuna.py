"""Optuna's TPE with `WilcoxonPruner`, and its CMA-ES. Each makes one run, read at every budget.

TPE follows the pruner's tutorial: a fixed set of cases, shuffled for each trial and reported under
their own numbers; a pruned trial returns its mean so far; the answer is the best trial.

CMA-ES ranks within a generation, so a generation shares a few cases and the next gets new ones.
Under noise the best trial is merely the luckiest, so the answer is the centre of the latest
generation's better half, which is where CMA-ES moves its mean. A choice is searched as an integer.
It begins at the start, with a step of a sixth of each range.

From a near start or in a study there is little way to go and much noise. There a generation is four
times as large, on one case, which did much better on the simulated beds of `spsa_gains.py`; and the
answer is the mean of the centres over the later half of the generations.
"""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, geometric_mean, mode
from typing import Any

import numpy as np
import optuna

from benchmarks.race.bed import Bed, Kind
from tuner.core.parameters import Parameter
from tuner.core.runs import Params

TPE_CASES = 20
CMAES_CASES = 4

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)


def suggest(trial: optuna.Trial, p: Any) -> Any:
    if p.kind == "choice":
        return trial.suggest_categorical(p.name, p.choices)
    if p.kind == "int":
        return trial.suggest_int(p.name, int(p.low), int(p.high), log=p.log)
    return trial.suggest_float(p.name, p.low, p.high, log=p.log)


def tpe(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    rng = np.random.default_rng(seed)
    cases = bed.tuning_cases(TPE_CASES, rng)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1),
    )
    study.enqueue_trial(bed.first_point)
    spent = 0
    while spent < max(budgets):
        trial = study.ask()
        point = {p.name: suggest(trial, p) for p in bed.ranges}
        losses: list[float] = []
        for number in rng.permutation(len(cases)).tolist():
            if spent == max(budgets):
                return
            losses.append(bed.loss(point, cases[number]))
            spent += 1
            # scipy's test is very slow on tied scores, so ties are broken at random.
            trial.report(losses[-1] + 1e-9 * rng.normal(), number)
            if over := len(losses) == len(cases) or trial.should_prune():
                study.tell(trial, fmean(losses))
            if spent in budgets:
                yield spent, bed.params(study.best_params)
            if over:
                break


def _numbered(p: Parameter) -> Parameter:
    if p.kind != "choice":
        return p
    return replace(
        p, kind="int", default=p.choices.index(p.default), low=0, high=len(p.choices) - 1
    )


def _centre(p: Parameter, values: list[Any]) -> Any:
    return mode(values) if p.kind == "choice" else (geometric_mean if p.log else fmean)(values)


def cmaes(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    rng = np.random.default_rng(seed)
    ranges = [_numbered(p) for p in bed.ranges]
    first = {p.name: p.default for p in ranges}
    population = 4 + int(3 * math.log(len(ranges)))  # CMA-ES's own default
    cases_each = CMAES_CASES
    if bed.kind is not Kind.FAR:
        population, cases_each = population * CMAES_CASES, 1
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        sampler = optuna.samplers.CmaEsSampler(
            x0=first,
            seed=seed,
            popsize=population,
            with_margin=any(p.kind == "int" for p in ranges),
        )
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial(first)

    def centre_of(points: list[Params]) -> Params:
        return {p.name: _centre(p, [point[p.name] for point in points]) for p in bed.ranges}

    def generation(size: int) -> Params:
        cases, tried = bed.tuning_cases(cases_each, rng), []
        for _ in range(size):
            trial = study.ask()
            point = {p.name: suggest(trial, p) for p in ranges}
            point |= {p.name: p.choices[point[p.name]] for p in ranges if p.choices}
            loss = fmean(bed.loss(point, case) for case in cases)
            study.tell(trial, loss)
            tried.append((loss, point))
        better = [point for _, point in sorted(tried, key=lambda t: t[0])[: max(size // 2, 1)]]
        return centre_of(better)

    centres, spent = [generation(1)], cases_each
    for budget in budgets:
        while spent + population * cases_each <= budget:
            centres.append(generation(population))
            spent += population * cases_each
        later = centres[len(centres) // 2 :]
        yield budget, bed.params(centres[-1] if bed.kind is Kind.FAR else centre_of(later))
