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


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("report", [None, 0.0, 5.0])
def test_it_avoids_where_trials_are_pruned_whatever_they_reported(report, sign):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if x > 0.6:
            if report is not None:
                trial.report(sign * report, step=0)
            raise optuna.TrialPruned
        return sign * (2 - x)

    direction = "minimize" if sign > 0 else "maximize"
    study = optuna.create_study(sampler=BlockSampler(0), direction=direction)
    study.optimize(objective, n_trials=80)
    assert np.mean([trial.params["x"] > 0.6 for trial in study.trials[-40:]]) < 0.3
    assert 0.35 < study.sampler.recommend(study)["x"] <= 0.6


def test_it_learns_from_pruned_trials_alone():
    def objective(trial):
        trial.report(1 + (trial.suggest_float("x", 0, 1) - 0.3) ** 2, step=0)
        raise optuna.TrialPruned

    study = optuna.create_study(sampler=BlockSampler(0))
    study.optimize(objective, n_trials=40)
    assert study.sampler.model.recommend()["x"] == pytest.approx(0.3, abs=0.05)


def test_a_study_in_sqlite_takes_tuples_as_blocks_and_recommends_when_loaded(tmp_path):
    def objective(trial):
        block = trial.number // 8
        trial.set_user_attr("block", ("instance", (block, 0)))
        trial.suggest_int("fixed", 3, 3)
        return 10**block * (1 + (trial.suggest_float("x", 0, 1) - 0.3) ** 2)

    where = {"storage": f"sqlite:///{tmp_path}/study.db", "study_name": "test"}
    study = optuna.create_study(sampler=BlockSampler(0), **where)
    study.optimize(objective, n_trials=24)
    best = study.sampler.model.recommend()
    assert best == {"x": pytest.approx(0.3, abs=0.05), "fixed": 3}

    loaded = optuna.load_study(sampler=BlockSampler(), **where)
    assert loaded.sampler.recommend(loaded) == best
    loaded.ask()
    assert loaded.sampler.model.recommend() == best


def test_the_recommendation_uses_the_trials_after_the_last_fit():
    study = blocked_study(0, 6)
    model = study.sampler.model
    distributions = study.trials[0].distributions
    for x in np.linspace(0, 1, 100).tolist():
        value = 1 + (x - 0.8) ** 2
        study.add_trial(
            optuna.create_trial(params={"x": x}, distributions=distributions, value=value)
        )
    assert model.recommend()["x"] == pytest.approx(0.8, abs=0.05)


def test_recommending_does_not_change_the_proposals():
    study, untouched = blocked_study(0, 15), blocked_study(0, 15)
    study.sampler.recommend(study)
    for _ in range(8):
        assert study.ask().suggest_float("x", 0, 1) == untouched.ask().suggest_float("x", 0, 1)


def test_a_study_without_results_gives_a_clear_error():
    with pytest.raises(ValueError, match="needs a finished trial"):
        BlockSampler().recommend(optuna.create_study())
