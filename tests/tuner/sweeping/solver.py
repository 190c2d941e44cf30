"""A simulated annealer whose best temperature and score depend on the length of its run."""

import math
from copy import copy
from dataclasses import dataclass

from tests.simulated import SCHEDULE, InlinePool, Simulated, annealer, simulated_study
from tuner.api.sweeping import sweep_study
from tuner.jobs.sweep.lengths import ITERATIONS, Ladder

LADDER = Ladder(ITERATIONS, [1000, 4000, 16000, 64000])


@dataclass
class Lengthy(Simulated):
    """Each doubling multiplies the best temperature by `factor`, and saves `saving` of the cost."""

    factor: float = 1.3
    saving: float = 0.03

    def resized(self, length):
        doublings = math.log2(length / 1000)

        def formula(params, instance, rng):
            rng = rng.spawn(1 + round(doublings))[-1]  # Another length is another run.
            usual = {"paramA": 1.0, "paramB": 4.0, "mix_flip": 0.8, **params}
            score = self.formula(
                {**usual, "T0": params["T0"] / self.factor**doublings}, instance, rng
            )
            if score is None:
                return None
            score *= (1 - self.saving) ** doublings
            return 1e9 / score if self.direction == "maximize" else score

        twin = copy(self)
        twin.formula, twin.seconds = formula, length * 1e-8
        return twin


def swept(out, objective=None, parameters=SCHEDULE[:3], ladder=LADDER, on_progress=None, **options):
    study = simulated_study(objective or Lengthy(annealer), parameters, out=out, jobs=1, **options)
    return sweep_study(study, ladder, on_progress, new_pool=InlinePool)
