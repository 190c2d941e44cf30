"""Rates, thresholds, weights, linear and shared schedules, and ranges that are left open."""

import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvers import InputError
from tests.tuner.space.studies import far_from, space_of, tuned
from tuner.core.text import range_text
from tuner.search.axes import SearchSpace
from tuner.space.changes import single_changes

THRESHOLD = {"role": "threshold", "high": 100}
WEIGHT = {"role": "weight", "phase": "array"}
TABLES = {
    "C": {**THRESHOLD, "default": 80.123456},
    "A": {**THRESHOLD, "default": 30, "type": "int"},
    "B": {**THRESHOLD, "default": 30, "type": "int"},
    "alone": {"default": 1 / 3, "role": "threshold", "high": 1, "phase": "second"},
    "u": {"default": 0.1, "role": "weight", "high": 1},
    "v": {"default": 0.2, "role": "weight", "high": 1},
    "x": {**WEIGHT, "default": 2.5},
    "y": {**WEIGHT, "default": 7, "type": "int"},
    "z": {**WEIGHT, "default": 0, "type": "int"},
    "alpha": {"default": 0.999995, "role": "rate"},
    "hot": {"default": 500, "role": "T0", "phase": "rough"},
    "middle": {"default": 20, "role": ["T1", "T0"], "phase": ["rough", "fine"], "type": "int"},
    "cold": {"default": 0, "role": "T1", "phase": "fine", "cooling": "linear"},
    "other": {"default": 2, "role": "T0", "phase": "last"},
}


def test_the_defaults_survive_the_round_trip_exactly():
    space = space_of(TABLES)
    assert space.decode(space.encode(space.defaults)) == space.defaults


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.data(), st.sampled_from([{}, {"B": 45, "u": 0.75}]))
def test_every_point_keeps_the_orders_and_the_sums(data, fixed):
    space = space_of(TABLES, set=fixed)
    axes = SearchSpace(space.axes())
    row = data.draw(st.lists(st.floats(0, 1), min_size=len(axes), max_size=len(axes)))
    found = space.decode(axes.from_unit(row))
    changed = (own for p in space.tuned[3:] for own in single_changes(space, p).values())
    for p in (found, *(own for own in changed if own["other"] == 2)):
        assert 0 <= p["A"] <= p["B"] <= p["C"] <= 100 and 0 <= p["alone"] <= 1
        assert min(p["u"], p["v"], p["x"], p["y"], p["z"]) >= 0 and p["u"] + p["v"] <= 1 + 1e-12
        assert p["x"] + p["y"] + p["z"] == pytest.approx(9.5, abs=1e-9)
        assert {type(p[name]) for name in ("A", "B", "y", "z", "middle")} == {int}
        assert 0 < p["alpha"] < 1 and p | fixed == p
    assert found["hot"] + 0.5 >= found["middle"] >= found["cold"] >= 0


def test_a_threshold_stops_at_its_neighbour_and_a_weight_scales_the_others():
    space = space_of(TABLES)
    assert space.with_value(space.defaults, "B", 95) == space.defaults | {"B": 80}
    # The other 0.9 is scaled to 0.45.
    assert space.with_value(space.defaults, "u", 0.55) == space.defaults | {"u": 0.55, "v": 0.1}


def test_a_rate_thresholds_and_a_switch_are_found_and_shown():
    def loss(alpha, A, B, fast):
        return far_from(1 - alpha, 1e-6) + ((A - 10) ** 2 + (B - 85) ** 2) / 2e4 + fast / 50

    tables = {name: TABLES[name] for name in "AB"} | {"fast": "true"}
    result, _ = tuned(loss, tables | {"alpha": {"default": 0.99998, "role": "rate"}})
    best = result.best()["params"]
    assert 0.999998 < best["alpha"] < 0.9999995 and best["fast"] is False
    assert (best["A"], best["B"]) == pytest.approx((10, 85), abs=7)
    assert re.search(r"alpha .* 0\.99999\d+ to 0\.999999\d+\n", result.summary())
    assert "1 - alpha" in result.page()


@pytest.mark.parametrize(
    ("table", "best"),
    [
        ({"default": 3, "low": 0}, 300),
        ({"default": 3, "low": 0, "type": "int"}, 300),
        ({"default": -3}, -300),
        ({"default": 0, "high": 0}, -100),
        ({"default": 0.0001, "low": 0, "high": 1}, 0.01),
    ],
)
def test_a_best_value_far_from_the_default_is_reached(table, best):
    result, _ = tuned(lambda x: far_from(abs(x) + abs(best) / 1000, abs(best)), {"x": table})
    assert result.params["x"] == pytest.approx(best, rel=0.4)


@pytest.mark.parametrize("end", [0, 1e-9])
def test_a_linear_schedule_is_placed_by_its_mean_temperature(end):
    params = {"T0": {"default": 2000, "cooling": "linear"}, "T1": end}
    result, runs = tuned(lambda T0, T1: far_from((T0 + T1) / 2, 10) + T1 / T0 / 5, params)
    assert result.params["T0"] == pytest.approx(20, rel=0.3) and result.params["T1"] < 1
    assert min(run["T1"] for run in runs) == end
    assert "Drawn as exponential" not in result.page()


def test_phases_that_share_a_temperature_are_tuned_and_never_warm_up():
    def loss(hot, middle, cold):
        return far_from(hot, 10) + far_from(middle, 2) + far_from(cold, 0.1)

    params = {
        "cold": {"default": 10, "role": "T1", "phase": "b"},
        "middle": {"default": 100, "role": ["t0", "t1"], "phase": ["b", "a"]},
        "hot": {"default": 1000, "role": "T0", "phase": "a"},
    }
    result, runs = tuned(loss, params)
    assert result.params == pytest.approx({"hot": 10, "middle": 2, "cold": 0.1}, rel=0.5)
    assert all(run["hot"] >= run["middle"] >= run["cold"] for run in runs)
    assert "Temperature: a" in (page := result.page()) and "Temperature: b" in page


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (1.23456, 15.12, "1.23 to 15.1"),
        (0.99998123, 0.99999741, "0.999981 to 0.9999974"),
        (100001.0, 100009.0, "100001 to 100009"),
        (math.pi, math.pi, "3.141592654 to 3.141592654"),
    ],
)
def test_a_range_has_the_digits_that_tell_its_ends_apart(low, high, text):
    assert range_text(low, high) == text


@pytest.mark.parametrize(
    ("change", "fixed", "message"),
    [
        ({"alpha": {"default": 1, "role": "rate"}}, {}, "alpha: a rate must be above 0 and below"),
        ({"A": {"default": 1, "role": "threshold"}}, {}, "params.A: give high"),
        ({"A": {**THRESHOLD, "default": 1, "high": 99}}, {}, "must be the same as for C"),
        ({}, {"A": 31}, "--set A: the threshold A = 31 would be above the next one, B = 30"),
        ({}, {"u": 0.9}, "--set u: u + v is above the total, 1"),
        ({"middle": TABLES["middle"] | {"cooling": "exponential"}}, {}, "cold.cooling: it is lin"),
        ({"other": {"default": 2, "role": "T0", "phase": "fine"}}, {}, "two parameters are the T0"),
        ({"other": {"default": 2, "role": ["T0", "T1"]}}, {}, "each role a phase of its own"),
        ({"other": {"default": 2, "cooling": "linear"}}, {}, "other: cooling is for"),
    ],
)
def test_a_contradiction_is_refused(change, fixed, message):
    with pytest.raises(InputError, match=re.escape(message)):
        space_of(TABLES | change, set=fixed)
