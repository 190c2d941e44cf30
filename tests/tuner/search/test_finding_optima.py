"""The whole search, on formulas whose optimum is known."""

import math

import numpy as np
import pytest

from solvers.parameters.schedule import temperature
from tests.simulated import ONE_PARAMETER, SCHEDULE, Simulated, annealer, bowl, noise_only, simulate
from tuner.objectives.function.objective import FunctionObjective


def log_temperature_error(params):
    """ln of the mid-run temperature over the best, for `annealer`."""
    middle = temperature(0.5, params["T0"], params["paramA"], params["paramB"])
    return math.log(middle / temperature(0.5, 10.0, 1.0, 4.0))


def unit_parameters(count):
    return {f"x{number}": "0.5:0:1" for number in range(count)}


def scored(loss, noise):
    """Instances differ a thousandfold. A loss of None is a crash."""

    def formula(params, instance, rng):
        value = loss(params)
        return None if value is None else 10 ** (instance % 4) * (10 + value + noise * rng.normal())

    return Simulated(formula)


@pytest.mark.parametrize("error", [1e-4, 0.01, 1, 100, 1e4])
@pytest.mark.parametrize("seed", range(2))
def test_the_pilot_finds_the_best_temperature_however_far_off_T0_is(error, seed):
    result = simulate(params={**SCHEDULE, "T0": 10.0 * error}, runs=120, seed=seed)
    assert abs(log_temperature_error(result.candidate)) < 0.4


def test_a_temperature_that_does_nothing_mostly_stays_near_its_default():
    results = [simulate(Simulated(noise_only), runs=80, seed=seed) for seed in range(6)]
    moved = [abs(math.log(result.candidate["T0"])) for result in results]
    assert np.median(moved) < 2.5


def test_a_range_that_we_chose_widens():
    result = simulate(
        scored(lambda p: 0.2 * math.log(p["w"] / 300) ** 2, 0.05), {"w": 1.0}, runs=250
    )
    assert 200 < result.candidate["w"] < 450


def test_the_users_range_holds_and_the_result_names_the_limit():
    result = simulate(Simulated(bowl), {"x": "0.2:0:0.45"}, runs=100)
    assert result.runs["x"].max() <= 0.45
    assert result.candidate["x"] == pytest.approx(0.45, abs=0.02)
    assert any("upper limit" in warning and "0.45" in warning for warning in result.warnings)


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_it_finds_the_few_that_matter_among_twenty(noise, monkeypatch):
    monkeypatch.setattr(FunctionObjective, "obeys_seed", True)  # As a problem: no run tests that.

    def loss(p):
        numbers = 4 * (p["x0"] - 0.8) ** 2 + 0.3 * math.log(p["n"] / 30) ** 2
        return numbers + 0.5 * (p["kind"] != "c")

    params = {**unit_parameters(18), "kind": "a,b,c,d", "n": "5:1:100:int:log"}
    result = simulate(scored(loss, noise), params, runs=300)
    assert loss(result.candidate) < 0.03 * loss(result.defaults)
    assert result.verdict == "improved"
    ranges = result.best()["ranges"]
    assert ranges["kind"] == ["c"]
    low, high = ranges.get("x0", (0.8, 0.8))  # Mirrored runs may leave it too few near 0.8.
    assert 0.5 < low <= 0.8 <= high
    assert {effect.name for effect in result.effects[:3]} == {"x0", "n", "kind"}


def test_it_follows_a_diagonal_valley():
    def loss(p):
        return 10 * (p["x0"] - p["x1"] - 0.2) ** 2 + (p["x0"] + p["x1"] - 1.4) ** 2

    result = simulate(scored(loss, 0.05), unit_parameters(2), runs=300)
    assert loss(result.candidate) < 0.05 * loss(result.defaults)


@pytest.mark.parametrize("seed", range(3))
def test_it_nears_an_edge_beyond_which_runs_fail_and_stays_on_its_side(seed):
    def loss(p):
        return None if p["x0"] > 0.8 else 3 * (0.8 - p["x0"])

    result = simulate(scored(loss, 0.05), unit_parameters(3), runs=200, seed=seed)
    assert 0.65 < result.candidate["x0"] <= 0.8
    assert result.verdict == "improved"
    late = result.runs.query("phase == 'search'").tail(80)
    assert (late["status"] != "ok").mean() < 0.15


def test_the_raw_objective_follows_the_large_instances():
    def formula(params, instance, rng):
        size, best = (1000, 0.8) if instance % 4 == 0 else (1, 0.2)
        return size * (1 + (params["x"] - best) ** 2 + 0.005 * rng.normal())

    raw, relative = (
        simulate(Simulated(formula), ONE_PARAMETER, runs=400, objective=objective).candidate["x"]
        for objective in ("raw", "relative")
    )
    assert raw == pytest.approx(0.8, abs=0.07)
    assert relative == pytest.approx(0.35, abs=0.15)  # 0.8 / 4 + 0.2 * 3 / 4


def test_a_flat_score_keeps_the_defaults_and_says_why():
    result = simulate(Simulated(lambda params, instance, rng: 7 + instance), runs=80)
    assert (result.verdict, result.judgement.reason) == ("keep_defaults", "as_good")
    assert any("optimum" in warning for warning in result.warnings)


def test_the_recipe_tunes_the_temperature_alone():
    result = simulate(Simulated(annealer), runs=100, sampler="colun")
    fixed = {name: result.candidate[name] for name in ("paramA", "paramB", "mix_flip")}
    assert fixed == {"paramA": 1, "paramB": 1, "mix_flip": 0.5}
    assert abs(log_temperature_error(result.candidate)) < 0.4
