"""Comparisons of simulated solvers, in this process."""

import math

import tuner
from tests.simulated import ONE_PARAMETER, Simulated, simulate

WEIGHTS = {"mix_core": 1, "mix_idle": 1, "mix_harm": 1}


def planted(params, instance, rng):
    """`core` is essential, but only near its own x; any use of `harm` costs 10%."""
    excess = (params["x"] - 0.7) ** 2 if params["mix_core"] else 1.0
    excess += 0.1 * bool(params["mix_harm"])
    return 100 * (1 + instance % 7) * (1 + excess) * math.exp(0.01 * rng.normal())


def compare_moves(*sets, solver=None, **options):
    """A move's weight is fixed, so that tuning cannot turn it off."""
    solver, params = solver or Simulated(planted), ONE_PARAMETER | WEIGHTS
    return simulate(solver, params, job=tuner.compare, strategies=sets, set=WEIGHTS, **options)


def compare_formulas(formulas, params=(), direction="minimize", **options):
    """Each formula is a solver of its own."""
    solvers = {name: Simulated(formula, direction=direction) for name, formula in formulas.items()}
    first = next(iter(solvers.values()))
    return simulate(first, params, job=tuner.compare, strategies=solvers, **options)


def notes(result):
    """Return the sentence of each strategy that does not work."""
    return result.comparison.set_index("strategy")["note"].dropna().to_dict()
