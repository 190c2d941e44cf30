import math

import pytest

from solvers import InputError, anneal
from tests.solvers.toys import TOY, jump, landscape, only, toy


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"t0": 1}, "did you mean 'T0'"),
        ({"mix_jmp": 1}, "did you mean 'mix_jump'"),
        *(({"T0": bad}, "T0 must") for bad in (-1, math.nan, math.inf, "1", True, 10**400)),
        ({"paramA": -0.1}, "paramA must"),
        ({"paramB": None}, "paramB must"),
        ({"rule": "gibs"}, "did you mean 'gibbs'"),
        ({"fade": 1.5}, "fade must .* at most 1"),
        ({"mix_jump": -1}, "mix_jump must"),
        (only(), "every mix_<move> weight is 0"),
        (only(jump=1e308, stay=1e308), "too large"),
        ({**only(jump=1), "end_mix_jump": 0}, "every end_mix_<move> weight is 0"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(InputError, match=message):
        anneal(TOY, landscape([1]), params, iterations=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "a time or a number of iterations$"),
        ({"iterations": 1, "seconds": 1}, "not both"),
        *(({"iterations": bad}, "iterations must") for bad in (0, 1.5, 10**30)),
        *(({"seconds": bad}, "time of a run must") for bad in (0, math.inf, math.nan)),
        ({"iterations": 1, "seed": -1}, "seed must"),
    ],
)
def test_bad_budgets_and_seeds_are_named(options, message):
    with pytest.raises(InputError, match=message):
        anneal(TOY, landscape([1]), **options)


def test_given_parameters_override_the_problems_defaults():
    settings = toy(jump, DEFAULTS={"T0": 5, "paramB": 1}).settings({"T0": 7})
    assert (settings.T0, settings.paramA, settings.paramB) == (7, 1, 1)
