import json
from dataclasses import replace

import optuna
import pytest

from tuner import BlockSampler
from tuner.search.axes import Axis

AXES = (
    Axis("x", centre=0.5),
    Axis("n", 1, 50, log=True, step=1, integer=True),
    Axis("kind", choices=("a", "b", "c")),
)


def advance(study, count):
    """Run trials, some of which fail, and return their parameters."""
    for _ in range(count):
        trial = study.ask({axis.name: axis.distribution() for axis in study.sampler.axes})
        trial.set_user_attr("block", trial.number // 10)
        x, n, kind = (trial.params[axis.name] for axis in AXES)
        if x > 0.85:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
        else:
            study.tell(trial, 5 + (x - 0.3) ** 2 + 0.01 * n + 0.2 * (kind != "b"))
    return [trial.params for trial in study.trials[-count:]]


def resumed(study):
    sampler = BlockSampler(seed=99, axes=study.sampler.axes)
    sampler.restore(json.loads(json.dumps(study.sampler.checkpoint(), sort_keys=True)))
    copy = optuna.create_study(sampler=sampler)
    copy.add_trials(study.trials)
    return copy


@pytest.mark.parametrize("trials", [0, 1, 30])
def test_a_restored_sampler_makes_the_same_proposals(trials):
    study = optuna.create_study(sampler=BlockSampler(0, AXES))
    advance(study, trials)
    while study.sampler.checkpoint() is None:
        advance(study, 1)
    copy = resumed(study)
    assert copy.sampler.checkpoint() == study.sampler.checkpoint()
    assert advance(copy, 25) == advance(study, 25)


def test_waiting_proposals_allow_no_checkpoint_until_the_axes_change():
    study = optuna.create_study(sampler=BlockSampler(0, AXES))
    advance(study, 1)
    assert study.sampler.checkpoint() is None
    study.sampler.axes = (replace(AXES[0], low=-0.4), *AXES[1:])
    copy = resumed(study)
    assert advance(copy, 25) == advance(study, 25)
