"""Whole comparisons of simulated solvers, in one process."""

import math

from tests.simulated import InlinePool, Simulated, simulated_runner
from tuner.api.comparing import compare_lineup
from tuner.config.declarations import mix_parameters, with_settings
from tuner.config.study_file import StudyFile
from tuner.config.target import Study
from tuner.core.parameters import Parameter
from tuner.jobs.compare.answer import CompareResult
from tuner.jobs.compare.plan import run_comparison
from tuner.jobs.compare.strategies import Lineup, Strategy, all_parameters

MOVES = ("core", "idle", "harm")


def planted(params, instance, rng):
    """`core` is essential, but only near its own x; any use of `harm` costs 10%."""
    excess = (params["x"] - 0.7) ** 2 if params["mix_core"] else 1.0
    excess += 0.1 * bool(params["mix_harm"])
    return 100 * (1 + instance % 7) * (1 + excess) * math.exp(0.01 * rng.normal())


def of_moves(*sets, formula=planted, **solver):
    """A move's weight is fixed, so that tuning cannot turn it off."""
    base = [Parameter("x", 0.2, low=0.0, high=1.0), *mix_parameters(dict.fromkeys(MOVES, 1), "")]
    strategies = []
    for name in sets:
        moves = tuple(name.split("+"))
        weights = {f"mix_{move}": float(move in moves) for move in MOVES}
        strategies.append(Strategy(name, with_settings(base, weights, ""), moves))
    return Lineup(strategies, [Simulated(formula, **solver)])


def of_solvers(formulas, parameters=(), **solver):
    strategies = [
        Strategy(name, list(parameters), plain=False, solver=number)
        for number, name in enumerate(formulas)
    ]
    return Lineup(strategies, [Simulated(formula, **solver) for formula in formulas.values()])


def compared(lineup, on_progress=None, on_message=None, **options):
    """With `out`, the journal and the files are written; otherwise all stays in memory."""
    settings = StudyFile(**options)
    if settings.out:
        return compare_lineup("simulated", lineup, settings, on_progress, on_message, InlinePool)
    study = Study("simulated", lineup, all_parameters(lineup.strategies), settings)
    runner = simulated_runner(study)
    run_comparison(runner, lineup.strategies, settings)
    return CompareResult(runner.store, study.folder)
