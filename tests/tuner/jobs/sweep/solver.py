"""A simulated annealer whose best temperature and score depend on the length of its run."""

import math

import tuner
from tests.simulated import Simulated, annealer, simulate

LENGTHS = [1000, 4000, 16000, 64000]
SHAPE = {"T0": 1.0, "paramA": 1.0, "paramB": 4.0}


def by_length(formula=annealer, factor=1.3, saving=0.03, direction="minimize"):
    """Each doubling multiplies the best temperature by `factor`, and saves `saving` of the cost."""

    def run(params, instance, rng):
        doublings = math.log2(params["iterations"] / 1000)
        usual = {**SHAPE, "mix_flip": 0.8, **params}
        score = formula({**usual, "T0": params["T0"] / factor**doublings}, instance, rng)
        if score is None:
            return None
        score *= (1 - saving) ** doublings
        if direction == "maximize":
            score = 1e9 / score
        return tuner.Outcome("ok", score, params["iterations"] * 1e-8)

    return Simulated(run, direction=direction)


def swept(solver=None, params=SHAPE, iterations=LENGTHS, **options):
    solver = solver or by_length()
    return simulate(solver, params, job=tuner.sweep, iterations=iterations, **options)
