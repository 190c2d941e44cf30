"""Who races, at which budgets, and how often."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.race.bed import Bed
from benchmarks.race.ours import Delivered
from tuner.core.runs import Params

BUDGETS = (100, 200, 400, 800, 1600, 3200)
OURS = "ours"
# From a bed, rising budgets and a seed to each budget's answer. It may refuse a budget.
Tune = Callable[[Bed, Sequence[int], int], Iterator[tuple[int, Params | Delivered]]]


class Tuner(NamedTuple):
    """Its module has a `Tune` of its name."""

    label: str
    module: str
    repeats: int = 10


TUNERS = {
    OURS: Tuner("anneal-tuner", "ours"),
    "irace": Tuner("irace", "peers.with_irace"),
    "tpe": Tuner("TPE + WilcoxonPruner", "peers.with_optuna"),
    "cmaes": Tuner("CMA-ES", "peers.with_optuna"),
    "spsa": Tuner("SPSA", "peers.with_spsa"),
    "recipe": Tuner("The article's recipe", "peers.recipe"),
    # The models of these two cost more than the runs. Two repeats are the fewest with an interval.
    "smac": Tuner("SMAC3", "peers.with_smac", repeats=2),
    "gp": Tuner("GPSampler", "peers.with_gp", repeats=2),
    "pilot_tpe": Tuner("TPE behind our pilot", "ours"),
    "pilot_cmaes": Tuner("CMA-ES behind our pilot", "ours"),
}
PEERS = [name for name in TUNERS if name != OURS]
# Their results depend on our own code, so they go out of date when it changes.
BUILT_ON_OURS = [name for name, tuner in TUNERS.items() if tuner.module == "ours"]


def load(name: str) -> Tune:
    """Import a tuner only when it races, since each peer needs other packages."""
    return getattr(importlib.import_module(f"benchmarks.race.{TUNERS[name].module}"), name)
