"""`improved` means better than the solver with its own values, too."""

import numpy as np
import pytest

import tuner
from tests.simulated import ONE_PARAMETER


def tuned(own_value):
    """The study's default is 0.2, and the best x is 0.7. A pair shares its noise."""

    def solver(instance, seed, x=own_value):
        noise = np.random.default_rng([instance, seed]).normal()
        return tuner.Outcome("ok", 1000 * (1 - (x - 0.7) ** 2) * (1 + 0.003 * noise), 0.05)

    options = {"direction": "maximize", "runs": 80, "in_process": True, "out": False}
    return tuner.tune(solver, range(100), params=ONE_PARAMETER, **options)


def test_a_value_pasted_into_the_source_is_not_won_again():
    result = tuned(0.7)
    assert (result.verdict, result.judgement.reason) == ("keep_defaults", "as_it_stands")
    assert result.best()["baseline"] == "as_it_stands"
    assert result.gain.mean == pytest.approx(0, abs=1)
    assert result.params == {"x": 0.7}  # neither the outdated default nor the candidate


@pytest.mark.parametrize(
    ("own_value", "baseline", "score"), [(0.4, "as_it_stands", 910), (0.0, "defaults", 750)]
)
def test_the_gain_is_over_the_better_of_the_two_baselines(own_value, baseline, score):
    result = tuned(own_value)
    assert (result.verdict, result.baseline) == ("improved", baseline)
    assert result.gain.mean == pytest.approx(100 * (1000 / score - 1), abs=1)


def test_no_run_is_spent_on_own_values_that_equal_the_defaults():
    result = tuned(0.2)
    assert result.verdict == "improved"
    assert "as_it_stands" not in set(result.runs["arm"])
