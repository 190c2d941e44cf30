import json
import math

import numpy as np
import pytest

from solvers.parameters.formulas import Formulas
from solvers.parameters.schedule import temperature
from tests.simulated import ONE_PARAMETER, Simulated, annealer, simulate
from tuner.core.trials import Stage

SIZES = np.geomspace(10, 1000, 80)[np.random.default_rng(0).permutation(80)].tolist()


def sized(formula, from_runs=False):
    """N spans 100x, and `colour` means nothing."""

    def features(instance):
        return {"N": SIZES[instance], "colour": float(instance % 5)}

    return Simulated(formula, len(SIZES), features=features, features_from_runs=from_runs)


def following(exponent):
    """The best T0 is proportional to N^exponent."""

    def formula(params, instance, rng):
        scaled = params["T0"] / (SIZES[instance] / 100) ** exponent
        return annealer({**params, "T0": scaled}, instance, rng)

    return formula


@pytest.mark.parametrize(("exponent", "from_runs"), [(1, False), (-0.5, False), (1, True)])
def test_it_recovers_a_power_law(exponent, from_runs):
    result = simulate(sized(following(exponent), from_runs), runs=500)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(exponent, abs=0.15)
    assert "colour" not in result.formulas.by_parameter["T0"].slopes
    assert result.formula_gain.low > 0
    assert result.verdict == "improved"
    assert len(result.runs) == 500


def test_formulas_are_tested_on_instances_that_the_search_never_saw():
    runs = simulate(sized(following(1)), runs=300).runs
    checked = runs["phase"] == "check"
    assert not set(runs["instance"][checked]) & set(runs["instance"][~checked])


def test_features_that_do_not_matter_leave_constants():
    results = [simulate(sized(following(0)), runs=300, seed=seed) for seed in range(3)]
    assert [result.best()["formulas"] for result in results] == [{}, {}, {}]


def test_a_plain_parameter_gets_a_linear_formula_within_its_limits():
    def formula(params, instance, rng):
        best = 0.5 + 0.15 * math.log(SIZES[instance] / 100)
        return 1 + (params["x"] - best) ** 2 + 0.005 * rng.normal()

    result = simulate(sized(formula), ONE_PARAMETER, runs=400)
    assert result.formulas.by_parameter["x"].slopes["N"] == pytest.approx(0.15, abs=0.04)
    assert result.runs["x"].between(0, 1).all()


def test_best_json_holds_formulas_clamped_to_the_range_seen(tmp_path):
    simulate(sized(following(1)), runs=300, out=tmp_path)
    best = json.loads((tmp_path / "best.json").read_text())
    assert best["formulas"]["T0"]["text"].split(" * ")[1].startswith("N^")
    formulas, largest = Formulas.from_json(best), best["features"]["N"]["high"]
    T0 = {
        size: formulas.apply(best["params"], {"N": size, "colour": 0})["T0"]
        for size in (100, largest, 1e9)
    }
    assert T0[100] < T0[largest] == T0[1e9]


def test_a_resumed_study_keeps_its_dependence(tmp_path):
    first = simulate(sized(following(1)), runs=200, out=tmp_path)
    result = simulate(sized(following(1)), runs=600, out=tmp_path)
    assert result.runs["score"].head(200).equals(first.runs["score"])
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(1, abs=0.15)
    assert len(result.runs) == 600


def test_a_new_study_inherits_the_slopes_and_skips_their_scans():
    earlier = simulate(sized(following(1)), runs=400)
    result = simulate(sized(following(1)), runs=200, seed=1, start_from=earlier)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(1, abs=0.15)
    assert (result.runs["phase"] == "pilot").sum() <= 12


def _hot_runs_fail(params, instance, rng):
    return None if params["T0"] > SIZES[instance] else following(1)(params, instance, rng)


def _above_a_fixed_cost(params, instance, rng):
    """The cliff is a hundred times as high, beside the score, on the largest instances."""
    return 1e6 + SIZES[instance] * following(1)(params, instance, rng)


def _around_zero(params, instance, rng):
    return SIZES[instance] * (following(1)(params, instance, rng) - 1100 * (1 + instance % 7))


def _plain_bowl(params, instance, rng):
    return 50 + math.log(params["T0"] * 30 / SIZES[instance]) ** 2 + 0.2 * rng.normal()


@pytest.mark.parametrize(
    "formula", [_hot_runs_fail, _above_a_fixed_cost, _around_zero, _plain_bowl]
)
def test_the_exponent_is_found_whatever_the_cliff_looks_like(formula):
    result = simulate(sized(formula), runs=600)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(1, abs=0.15)


def test_the_dip_decides_where_the_cliff_moves_otherwise():
    def formula(params, instance, rng):
        middle = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
        heat, size = math.log(middle), math.log(SIZES[instance] / 100)
        dip = 0.1 * (1 - math.exp(-((heat - 0.6 * size) ** 2) / 2))
        return (1 + dip + 1 / (1 + math.exp(3 * (4 + size - heat)))) * rng.lognormal(sigma=0.01)

    result = simulate(sized(formula), runs=600)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(0.6, abs=0.15)


def test_a_large_batch_finds_the_same_in_fewer_rounds():
    result = simulate(sized(following(1)), runs=800, batch=128)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(1, abs=0.15)
    rounds = {trial.key.label.rpartition("/")[0] for trial in result.store.trials(Stage.PILOT)}
    assert len(rounds) <= 5
