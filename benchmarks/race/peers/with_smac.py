"""SMAC3's algorithm-configuration facade, with its defaults. One run, read at every budget.

The start is its initial design, and the answer its incumbent. The instances have no features, so
each gets its index as one, as SMAC advises. Its forest averages over instances with a joblib task
for each tree and instance, which takes hours; `_mean_over_instances` gives the same numbers sooner.
"""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer
from joblib import parallel_config
from smac import AlgorithmConfigurationFacade, Scenario
from smac.model.random_forest.random_forest import EPMRandomForest
from smac.runhistory import TrialValue

from benchmarks.race.bed import Bed
from tuner.core.runs import Case, Params


def _mean_over_instances(forest: Any, points: Any, features: Any, log_y: bool) -> Any:
    """Return each tree's mean prediction at each point. This facade never sets `log_y`."""
    points = np.atleast_2d(points)
    rows = np.hstack([points.repeat(len(features), 0), np.tile(features, (len(points), 1))])
    rows = rows.astype(np.float32)
    each = [tree.predict(rows, check_input=False) for tree in forest.estimators_]
    return np.reshape(each, (len(each), len(points), len(features))).mean(axis=2).T


def _hyperparameter(p: Any) -> Any:
    if p.kind == "choice":
        return Categorical(p.name, range(len(p.choices)), default=p.choices.index(p.default))
    if p.kind == "int":
        return Integer(p.name, (int(p.low), int(p.high)), default=p.default, log=p.log)
    return Float(p.name, (p.low, p.high), default=p.default, log=p.log)


def smac(bed: Bed, budgets: Sequence[int], seed: int) -> Iterator[tuple[int, Params]]:
    def point(config: Any) -> Params:
        return {
            p.name: p.choices[config[p.name]] if p.choices else float(config[p.name])
            for p in bed.ranges
        }

    def target(config: Any, instance: str, seed: int) -> float:
        return bed.loss(point(config), Case(instance, int(seed)))

    space = ConfigurationSpace(seed=seed)
    space.add([_hyperparameter(p) for p in bed.ranges])
    with (
        tempfile.TemporaryDirectory() as folder,
        parallel_config("sequential"),
        patch.object(
            EPMRandomForest, "predict_marginalized_over_instances_batch", _mean_over_instances
        ),
    ):
        scenario = Scenario(
            space,
            output_directory=Path(folder),
            n_trials=max(budgets),
            instances=bed.instances,
            instance_features={name: [index] for index, name in enumerate(bed.instances)},
            seed=seed,
        )
        model = AlgorithmConfigurationFacade.get_model(scenario)
        # No tree can have more leaves than runs, and clearing room for a million is slow.
        model._rf_opts["max_leaf_nodes"] = max(budgets)
        facade = AlgorithmConfigurationFacade(scenario, target, model=model, logging_level=False)
        for spent in range(1, max(budgets) + 1):
            trial: Any = facade.ask()
            loss = target(trial.config, trial.instance, trial.seed)
            facade.tell(trial, TrialValue(loss), save=False)
            if spent in budgets:
                yield spent, bed.params(point(facade.intensifier.get_incumbent()))
