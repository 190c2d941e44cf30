"""Quick studies of a formula, for the tests of the parameter space."""

import math
import random

import tuner
from tuner.config.declarations import declared_parameters
from tuner.config.study_file import StudyFile
from tuner.space.space import ParameterSpace

USUAL = {"direction": "minimize", "in_process": True, "out": False, "runs": 160}
RUNS = []  # A function's own variables are part of its identity, so they are kept here.


def space_of(tables, **keys):
    return ParameterSpace(declared_parameters(StudyFile(params=tables, **keys), "study.toml"))


def far_from(value, best):
    return 0.04 * math.log10(value / best) ** 2


def solver_of(loss):
    def solver(instance, seed, iterations=0, **params):
        RUNS.append(params)
        return 100 * (1 + loss(**params) + random.Random(f"{seed}{params}").gauss(0, 0.002))

    return solver


def tuned(loss, params, job=tuner.tune, **options):
    """Return the result, and the parameters of each run."""
    RUNS.clear()
    result = job(solver_of(loss), range(40), params=params, **(USUAL | options))
    assert len(RUNS) > 20
    return result, list(RUNS)
