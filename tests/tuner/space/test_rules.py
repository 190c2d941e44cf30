"""No run and no answer breaks a constraint or a condition."""

import re

import pytest

import tuner
from solvers import InputError
from tests.tuner.space.studies import USUAL, far_from, solver_of, space_of, tuned
from tuner.core.expressions import parsed
from tuner.space.changes import single_changes
from tuner.space.feature_model import parameter_groups

PAIR = {"a": {"default": 1, "low": 0, "high": 10}, "b": {"default": 8, "low": 0, "high": 10}}
MODE = {"default": "greedy", "choices": ["greedy", "beam"]}
WIDTH = {"default": 3, "type": "int", "when": "mode == 'beam'"}


def bowl(a, b):
    """With a < b, the best point is (5, 5)."""
    return ((a - 7) ** 2 + (b - 3) ** 2) / 200


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("0 < a <= b < 1e1", True),
        ("a < b < 3", False),
        ("-a + b * 2 == 4 and b // a == b % a and a ** b == 8", True),
        ("mode in ['a', \"lambda\"] or not on", False),
        ("mode not in ('a',) and on == true", True),
        ("a / lambda > 0", False),
        ("lambda == 0 or a / lambda > 0", True),
        ("a ** 9 ** 9 ** 9 > 0", False),
    ],
)
def test_an_expression_has_its_usual_meaning(text, holds):
    assert parsed(text).holds({"a": 2, "b": 3, "mode": "beam", "on": True, "lambda": 0}) is holds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a < widht", "unknown parameter 'widht'; did you mean 'width'?"),
        ("mode != 'bean'", "did you mean 'beam'?"),
        ("mode != beam", "write it in quotes"),
        ("mode < 3", "mode is not a number"),
        ("a + b", "it should be true or false"),
        ("a < b && b < 9", "cannot read it"),
        ("abs(a) < b.real", "it may hold only"),
        ("-" * 500 + "a < 1", "nested too deeply"),
        ("b < a", "'b < a' is false for b = 8 (default), a = 2 (fixed)"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_constraint_is_named(text, message):
    with pytest.raises(InputError, match=f"study.toml: constraints: .*{re.escape(message)}"):
        space_of(PAIR | {"mode": MODE, "width": WIDTH}, constraints=[text], set={"a": 2})


def test_conditions_in_a_circle_are_refused():
    with pytest.raises(InputError, match=r"params\.\w+\.when: it depends on itself"):
        space_of({"mode": MODE | {"when": "width > 1"}, "width": WIDTH})


@pytest.mark.parametrize("sampler", ["block", "tpe"])
def test_the_best_point_on_a_boundary_is_found(sampler):
    result, runs = tuned(bowl, PAIR, constraints=["a < b"], sampler=sampler)
    assert all(run["a"] < run["b"] for run in (*runs, result.params))
    assert result.params == pytest.approx({"a": 5, "b": 5}, abs=0.5)


def test_the_pilot_and_a_sweep_obey_a_limit_on_a_temperature():
    options = {"constraints": "T0 <= 100 * a", "set": {"a": 1}, "iterations": [10, 20]}
    params = {"T0": 0.1, "T1": 0.01, "a": 1}
    result, runs = tuned(lambda T0, T1, a: far_from(T0, 3000), params, tuner.sweep, **options)
    assert max(run["T0"] for run in runs) <= 100
    assert all(rung.params["T0"] > 60 for rung in result.rungs)


@pytest.mark.parametrize(("greedy", "mode"), [(0.03, "beam"), (-0.03, "greedy")])
def test_an_inactive_parameter_has_its_default(greedy, mode):
    def loss(mode, width):
        return far_from(width, 20) if mode == "beam" else greedy

    result, runs = tuned(loss, {"mode": MODE, "width": WIDTH})
    assert {run["width"] for run in runs if run["mode"] == "greedy"} == {3}
    width = pytest.approx(20, rel=0.4) if mode == "beam" else 3
    assert result.candidate == {"mode": mode, "width": width}
    assert ("width" in [effect.name for effect in result.effects]) is (mode == "beam")


def test_neither_a_check_nor_a_formula_can_break_a_rule():
    tables = PAIR | {"T0": {"default": 9}, "T1": {"default": 1}, "free": {"default": 1}}
    space = space_of(tables, constraints=["a + b <= 10", "T1 < 2"])
    values = list(single_changes(space, space.parameters[0]))
    assert max(values) == pytest.approx(2, abs=0.05) and max(values) <= 2 and min(values) == 0
    [[free]] = parameter_groups(space.tuned, space.parameters)
    assert free.name == "free"


def test_rules_are_stored_and_are_in_the_identity_only_if_used(tmp_path):
    def stored(**keys):
        options = USUAL | {"runs": 40, "out": tmp_path} | keys
        tuner.tune(solver_of(bowl), range(40), params=PAIR, **options)
        return tuner.report(tmp_path)

    plain, ruled = stored(), stored(constraints=["a < b"])
    keys = {"name", "default", "kind", "low", "high", "log", "choices", "role", "phase", "fixed"}
    assert plain.info.identity["parameters"][0].keys() == keys
    assert ruled.info.identity["parameters"][0]["constraints"] == ["a < b"]
    [of_a] = (effect for effect in ruled.effects if effect.name == "a")
    assert max(of_a.values) < ruled.candidate["b"]
