import pickle

import numpy as np
import optuna
import pytest
from optuna.testing import pytest_samplers as contract

from tuner import BlockSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


@pytest.mark.filterwarnings("ignore")
class TestOptunaContract(
    contract.BasicSamplerTestCase,
    contract.RelativeSamplerTestCase,
    contract.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return BlockSampler


def blocked_study(seed, trials, direction="minimize"):
    """The best x is 0.3, under blocks whose scores differ a thousandfold."""
    rng = np.random.default_rng(seed)

    def objective(trial):
        block = trial.number // 10
        trial.set_user_attr("block", block)
        loss = (trial.suggest_float("x", 0, 1) - 0.3) ** 2 + 0.003 * rng.normal()
        return 10 ** (block % 4) * (1 + (loss if direction == "minimize" else -loss))

    study = optuna.create_study(sampler=BlockSampler(seed), direction=direction)
    study.optimize(objective, n_trials=trials)
    return study


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_it_closes_in_on_the_optimum_in_a_plain_optuna_study(direction):
    late = [trial.params["x"] for trial in blocked_study(0, 80, direction).trials[-30:]]
    assert np.median(late) == pytest.approx(0.3, abs=0.05)
    assert np.std(late) < 0.12  # Random points would have 0.29.


def test_a_seed_gives_the_same_points():
    first, again, other = ([t.params for t in blocked_study(s, 20).trials] for s in (1, 1, 2))
    assert first == again != other


def test_a_pickled_study_goes_on_as_the_original_does():
    study = blocked_study(0, 15)
    copy = pickle.loads(pickle.dumps(study))
    assert copy.ask().suggest_float("x", 0, 1) == study.ask().suggest_float("x", 0, 1)
