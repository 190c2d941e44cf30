import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.config.declarations import declared, mix_parameters, with_settings
from tuner.config.study_file import ParameterEntry
from tuner.space.space import ParameterSpace

TABLES = {
    "T0": {"default": 2000},
    "T1": {"default": 10},
    "heat": {"default": 5, "role": "T0", "phase": "polish"},
    "share": {"default": 0.2, "low": 0.0, "high": 1.0},
    "narrow": {"default": 0.99995, "low": 0.9999, "high": 0.99999},
    "rate": {"default": 0.01, "low": 1e-6, "high": 1.0, "log": True},
    "depth": {"default": 3, "low": 1, "high": 9, "type": "int"},
    "count": {"default": 1, "type": "int"},
    "bias": {"default": -4},
    "kind": {"default": "b", "choices": ["a", "b"]},
}


def space_of(**fixed):
    parameters = [declared(name, ParameterEntry(**table), "") for name, table in TABLES.items()]
    parameters += mix_parameters({"flip": 2, "swap": 1, "kick": 1}, "")
    return ParameterSpace(with_settings(parameters, fixed, ""))


def mix_total(params):
    return sum(value for name, value in params.items() if name.startswith("mix_"))


def test_the_defaults_survive_the_round_trip():
    space = space_of()
    assert space.decode(space.encode(space.defaults)) == space.defaults


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data(), st.sampled_from([{}, {"mix_kick": 0.4, "depth": 7, "T1": 3}]))
def test_every_point_is_a_configuration_that_was_allowed(data, fixed):
    space = space_of(**fixed)
    point = {
        axis.name: data.draw(
            st.sampled_from(axis.choices) if axis.choices else st.floats(axis.low, axis.high)
        )
        for axis in space.axes()
    }
    params = space.decode(point)
    assert fixed.items() <= params.items()
    assert mix_total(params) == pytest.approx(1, abs=1e-9)
    assert type(params["depth"]) is type(params["count"]) is int
    assert params["count"] >= 1
    assert params["bias"] <= 0 < params["T0"]
    for name, table in TABLES.items():
        if "low" in table:
            assert table["low"] <= params[name] <= table["high"]


def test_a_changed_weight_takes_from_the_others_in_proportion():
    space = space_of()
    params = space.with_value(space.defaults, "mix_swap", 0.7)
    assert (params["mix_flip"], params["mix_kick"]) == (0.2, 0.1)


def test_a_narrow_range_keeps_enough_digits():
    narrow = declared("narrow", ParameterEntry(**TABLES["narrow"]), "")
    assert narrow.tidy(0.99993217) == pytest.approx(0.99993217, abs=1e-7)
