"""Small studies of every shape that the page must cope with."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tests.simulated import ONE_PARAMETER, Simulated, annealer, bowl, simulate
from tuner.core.parameters import Parameter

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


@dataclass
class Traced(Simulated):
    recorded: dict | None = None
    suffix: str = ""  # of each instance's name
    stop_after: float = math.inf

    @property
    def instances(self):
        return [name + self.suffix for name in super().instances]

    def run(self, task):
        if self.calls >= self.stop_after:
            raise KeyboardInterrupt
        case = task.case._replace(instance=task.case.instance.removesuffix(self.suffix))
        outcome = super().run(replace(task, case=case))
        if not outcome.ok:
            return replace(outcome, reason=f"died{self.suffix}", stderr=f"oops{self.suffix}")
        return replace(outcome, trace=self.recorded if task.traced else None)


def layer(kind, name):
    return {"kind": kind, "x": [0, 1, None, 2, 3], "y": [1, 3, None, 2, 4], "name": name}


@cache
def full():
    """Every section has data, and every piece of the user's text looks like markup."""

    def failing(params, instance, rng):
        return None if params["mix_flip"] < 0.1 else annealer(params, instance, rng)

    objective = Traced(failing, count=8, recorded=trace(moves=("flip", MARKUP)), suffix=MARKUP)
    result = simulate(objective, runs=160)
    layers = [layer(kind, MARKUP) for kind in ("bars", "points", "lines", "guides")]
    titles = {"caption": MARKUP, "x_title": MARKUP, "y_title": "y"}
    result.store.note("drawing", {"instance": MARKUP, "score": 7, "layers": layers, **titles})
    result.name = MARKUP
    return result


@cache
def wide():
    """Twenty parameters, two schedules and choices; a score to maximise that changes sign."""
    parameters = [
        Parameter("hot", 10.0, role="T0", phase="first"),
        Parameter("cold", 0.1, role="T1", phase="first"),
        Parameter("again", 1.0, role="T0", phase="second"),
        Parameter("fall", 4.0, role="paramB", phase="second"),
        Parameter("start", "greedy", "choice", choices=("greedy", "at random", MARKUP)),
        Parameter("tidy", True, "choice", choices=(True, False)),
        Parameter("depth", 3, "int", 1, 9),
        *(Parameter(f"a_long_name_for_knob_{n}", 0.5, low=0.0, high=1.0) for n in range(13)),
    ]

    def score(params, instance, rng):
        gain = 5 * (params["start"] == "at random") - abs(math.log(params["hot"] / 20))
        return instance % 7 - 3 + gain + 0.2 * rng.normal()

    recorded = trace(moves=[f"move_{n}" for n in range(12)], seconds=None)
    return simulate(Traced(score, direction="maximize", recorded=recorded), parameters, runs=150)


@cache
def plain():
    """No schedule, no mix and no trace."""
    return simulate(Simulated(bowl), ONE_PARAMETER, runs=60)


def stopped(runs):
    return simulate(Traced(recorded=trace(), stop_after=runs), runs=60)
