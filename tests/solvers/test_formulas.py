import json
import math
from types import ModuleType

import pytest

import solvers
from solvers import InputError, tsp
from solvers.parameters.formulas import LINEAR, POWER, FeatureRange, Formula, Formulas
from solvers.problems.loading import load_problem
from solvers.problems.problem import Problem

SIZES = {"size": FeatureRange(25, 100)}
ROOT = Formulas({"T0": Formula(POWER, 0.1, {"size": 0.5})}, SIZES)


@pytest.mark.parametrize(("size", "T0"), [(64, 0.8), (0, 0.5), (10**6, 1.0)])
def test_a_feature_is_clamped_to_the_range_seen(size, T0):
    assert ROOT.apply({"T0": 7, "k": 2}, {"size": size}) == pytest.approx({"T0": T0, "k": 2})


def test_integers_are_rounded_and_a_mix_sums_to_one():
    whole = Formula(LINEAR, 0, {"size": 1}, integer=True)
    formulas = Formulas({"k": whole, "mix_a": ROOT.by_parameter["T0"]}, SIZES)
    params = formulas.apply({"k": 1, "mix_a": 0.5, "mix_b": 0.5}, {"size": 100})
    assert params == pytest.approx({"k": round(math.log(100)), "mix_a": 2 / 3, "mix_b": 1 / 3})


def solved(tmp_path, formulas, constants, **options):
    path = tmp_path / "best.json"
    params = {"size": 64, "candidates": 0, **constants}
    path.write_text(json.dumps({"params": params, **formulas.to_json()}))
    return solvers.solve("tsp", "generated:0", iterations=3000, params=path, **options)


def test_solve_applies_the_formulas_unless_set_overrides_them(tmp_path):
    assert math.isclose(solved(tmp_path, ROOT, {"T0": 7}).T0, 0.8)
    assert solved(tmp_path, ROOT, {"T0": 7}, set={"T0": 3}).T0 == 3


def test_a_formula_reaches_an_option_of_the_instance(tmp_path):
    two = Formulas({"neighbours": Formula(POWER, 0.25, {"size": 0.5}, integer=True)}, SIZES)
    by_formula = solved(tmp_path, two, {"neighbours": 8}).cost
    costs = [solved(tmp_path, two, {"neighbours": 8}, set={"neighbours": n}).cost for n in (2, 8)]
    assert costs[0] == by_formula != costs[1]


def test_solve_names_a_feature_that_the_problem_lacks(tmp_path):
    foreign = Formulas({"T0": Formula(POWER, 1, {"N": 1})}, {"N": FeatureRange(1, 2)})
    with pytest.raises(InputError, match="the feature N, which this problem lacks"):
        solved(tmp_path, foreign, {"T0": 1})


@pytest.mark.parametrize("name", ["tsp", "partition"])
def test_built_in_problems_offer_their_size(name):
    problem = load_problem(name)
    assert problem.features(problem.generate(0, {"size": 64}))["size"] == 64


@pytest.mark.parametrize(
    ("features", "cause"),
    [([1], "a dict"), ({"n": math.inf}, "finite"), ({"n": "5"}, "finite"), ({"a b": 1}, "letters")],
)
def test_a_problems_features_are_checked(features, cause):
    module = ModuleType("mine")
    vars(module).update({name: getattr(tsp, name) for name in tsp.__all__})
    module.features = lambda instance: features
    with pytest.raises(InputError, match=rf"mine: features\(instance\): .*{cause}"):
        Problem("mine", module).features(None)
