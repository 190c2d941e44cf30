import pytest

from tuner.objectives.function.outcomes import outcome_of_result


@pytest.mark.parametrize(
    ("result", "score"), [(2**53, 2**53), (2**53 + 1, None), (-(2**60), None), (1e18, 1e18)]
)
def test_a_whole_number_keeps_all_its_digits_or_fails(result, score):
    assert outcome_of_result(result, 1.0, ()).score == score
