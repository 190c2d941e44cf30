import math

import pytest

import tuner
from solvers.common.errors import InputError
from solvers.parameters.schedule import temperature
from tests.simulated import ONE_PARAMETER, SCHEDULE, Simulated, annealer, bowl, simulate


@pytest.fixture(scope="module")
def earlier():
    return simulate(runs=200)


def edited(units, level=1.0):
    """The solver with its best T0 multiplied by `units`, and its scores by `level`."""
    return Simulated(lambda p, i, rng: level * annealer({**p, "T0": p["T0"] / units}, i, rng))


def temperature_error(params, units):
    middle = temperature(0.5, params["T0"] / units, params["paramA"], params["paramB"])
    return abs(math.log(middle / temperature(0.5, 10.0, 1.0, 4.0)))


def test_a_small_edit_needs_only_a_short_pilot(earlier):
    result = simulate(edited(1.2), runs=40, seed=1, start_from=earlier)
    assert (result.runs["phase"] == "pilot").sum() <= 6
    assert temperature_error(result.candidate, 1.2) < 0.4
    assert result.verdict == "improved"


@pytest.mark.parametrize("units", [0.01, 100])
def test_an_edit_that_moves_the_temperatures_is_noticed(earlier, units):
    result = simulate(edited(units), runs=150, seed=1, start_from=earlier)
    assert temperature_error(result.candidate, units) < 0.4


def test_it_lends_no_scores(earlier):
    result = simulate(edited(1, level=1000), runs=40, seed=1, start_from=earlier)
    assert len(result.runs) == 40
    assert result.runs["score"].min() > 50 * earlier.runs["score"].max()
    assert result.defaults == earlier.defaults


def test_new_moves_and_parameters_start_at_their_defaults(earlier):
    params = {**SCHEDULE, "mix_flip": 0.25, "mix_swap": 0.25, "mix_new": 0.5, **ONE_PARAMETER}
    result = simulate(params=params, runs=30, start_from=earlier)
    first = result.runs.query("phase == 'pilot'").iloc[0]
    assert (first["mix_new"], first["x"]) == pytest.approx((0.5, 0.2), abs=1e-3)
    assert first["mix_flip"] == pytest.approx(earlier.candidate["mix_flip"] / 2, abs=1e-3)


def test_a_study_can_start_from_its_own_folder(tmp_path):
    options = {"iterations": 2000, "runs": 40, "jobs": 1, "out": tmp_path}
    before = tuner.tune("tsp", set={"size": 40, "candidates": 0}, **options)
    after = tuner.tune("tsp", set={"size": 41, "candidates": 0}, start_from=tmp_path, **options)
    first = after.runs.query("phase == 'pilot'").iloc[0]
    assert first["paramB"] == pytest.approx(before.warm_start().params["paramB"], abs=0.01)
    assert (tmp_path / "earlier" / "1" / "study.log").exists()


def test_an_unusable_folder_is_refused_before_any_run(tmp_path):
    simulate(Simulated(bowl), ONE_PARAMETER, runs=30, out=tmp_path / "other")
    for folder, cause in (("nowhere", "no study here"), ("other", "shares no tuned parameter")):
        with pytest.raises(InputError, match=cause):
            tuner.tune("tsp", start_from=tmp_path / folder, out=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_few_noisy_runs_do_not_lose_the_earlier_answer(earlier):
    noisy = Simulated(lambda p, i, rng: annealer(p, i, rng) * rng.lognormal(sigma=0.05))
    found = [simulate(noisy, runs=40, seed=seed, start_from=earlier).candidate for seed in range(6)]
    assert max(abs(params["mix_flip"] - 0.8) for params in found) < 0.2
    assert sorted(temperature_error(params, 1) for params in found)[-2] < 0.4


def test_evidence_still_moves_the_answer(earlier):
    def swapped(params, instance, rng):
        return annealer({**params, "mix_flip": params["mix_swap"]}, instance, rng)

    result = simulate(Simulated(swapped), runs=150, seed=1, start_from=earlier)
    assert result.candidate["mix_flip"] < 0.4


def test_a_study_that_starts_from_its_own_folder_can_be_resumed(tmp_path):
    before = simulate(runs=40, out=tmp_path)
    whole = simulate(runs=40, start_from=before)

    def stopping(*arguments):
        if changed.calls == 4:
            raise KeyboardInterrupt
        return annealer(*arguments)

    changed = Simulated(stopping, version="2")
    assert simulate(changed, runs=40, start_from=tmp_path, out=tmp_path).interrupted
    resumed = simulate(changed, runs=40, start_from=tmp_path, out=tmp_path)
    assert len(resumed.runs) == 40
    assert resumed.runs.equals(whole.runs)
    assert not resumed.runs.equals(before.runs)


def test_it_says_when_it_has_no_effect_or_nothing_to_give(tmp_path):
    simulate(runs=1, out=tmp_path)
    with pytest.raises(InputError, match="no search"):
        simulate(runs=40, start_from=tmp_path, out=tmp_path)
    simulate(runs=40, out=tmp_path)
    said = []
    simulate(runs=41, start_from=tmp_path, out=tmp_path, on_message=said.append)
    assert "--from has no effect" in said[-1]
