"""Small studies of every shape that the page must cope with."""

import math
from functools import cache

import numpy as np

import tuner
from tests.simulated import ONE_PARAMETER, SCHEDULE, Simulated, annealer, bowl, simulate
from tuner.jobs.tune.drawing import StoredDrawing, StoredLayer

MARKUP = '</script><b id="mine">R&amp;D</b>'


def trace(points=20, moves=("flip", "swap"), cost=True, **columns):
    """A healthy run: it cools steadily and gains to the end. A column given as None is left out."""
    left = 1 - np.arange(points) / points
    usual = {
        "tries": 1000,
        "accepted": 300 * left,
        "improved": 150 * left,
        "worsened": 140 * left**2,
        "gain": 50 * left,
        "seconds": 0.001,
    }
    own = {k: np.full(points, v).tolist() for k, v in (usual | columns).items() if v is not None}
    content = {"progress": (np.arange(1, points + 1) / points).tolist()}
    if cost is not None:
        content["cost"] = list(1000 + 500 * left if cost is True else cost)
    return {**content, "moves": {move: dict(own) for move in moves}}


def traced(recorded, formula=annealer, **solver):
    """Return a solver whose runs all give this trace."""

    def run(params, instance, rng):
        return tuner.Outcome("ok", formula(params, instance, rng), 0.05, trace=recorded)

    return Simulated(run, **solver)


def scripted(outcomes, count=200):
    """Return a study whose runs give these outcomes in turn. Then Ctrl-C stops it."""
    left = list(outcomes)

    def run(params, instance, rng):
        if not left:
            raise KeyboardInterrupt
        return left.pop(0)

    return simulate(Simulated(run, count), runs=2 * len(left) + 60, sampler="random")


@cache
def full():
    """Every section has data, and every piece of the user's text looks like markup."""
    working = traced(trace(moves=("flip", MARKUP)))

    def solver(instance, seed, **params):
        if params["mix_flip"] < 0.1:
            return tuner.Outcome("crash", reason=f"died{MARKUP}", stderr=f"oops{MARKUP}")
        return working(instance, seed, **params)

    instances = {f"case{number}{MARKUP}": number for number in range(8)}
    options = {"params": SCHEDULE, "direction": "minimize", "in_process": True, "out": False}
    result = tuner.tune(solver, instances, runs=160, **options)
    # A function can neither draw nor have such a name.
    x, y = [0, 1, None, 2, 3], [1, 3, None, 2, 4]
    layers = [StoredLayer(kind, x, y, MARKUP) for kind in ("bars", "points", "lines", "guides")]
    result.drawing = StoredDrawing(MARKUP, 7, MARKUP, layers, MARKUP, "y")
    result.name = MARKUP
    return result


@cache
def wide():
    """Twenty parameters, two schedules and choices; a score to maximise that changes sign."""
    parameters = {
        "hot": {"default": 10.0, "role": "T0", "phase": "first"},
        "cold": {"default": 0.1, "role": "T1", "phase": "first"},
        "again": {"default": 1.0, "role": "T0", "phase": "second"},
        "fall": {"default": 4.0, "role": "paramB", "phase": "second"},
        "start": {"default": "greedy", "choices": ["greedy", "at random", MARKUP]},
        "tidy": {"default": True, "choices": [True, False]},
        "depth": "3:1:9:int",
        **{f"a_long_name_for_parameter_{n}": "0.5:0:1" for n in range(13)},
    }

    def score(params, instance, rng):
        gain = 5 * (params["start"] == "at random") - abs(math.log(params["hot"] / 20))
        return instance % 7 - 3 + gain + 0.2 * rng.normal()

    recorded = trace(moves=[f"move_{n}" for n in range(12)], seconds=None)
    return simulate(traced(recorded, score, direction="maximize"), parameters, runs=150)


@cache
def plain():
    """No schedule, no mix and no trace."""
    return simulate(Simulated(bowl), ONE_PARAMETER, runs=60)


def stopped(runs):
    def formula(params, instance, rng):
        if solver.calls > runs:
            raise KeyboardInterrupt
        return annealer(params, instance, rng)

    solver = traced(trace(), formula)
    return simulate(solver, runs=60)
