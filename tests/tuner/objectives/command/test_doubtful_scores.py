"""Whether a 0 is a perfect answer or an invalid one is settled by evidence, or asked once."""

import pytest

import tuner
from solvers import InputError

ONE_PARAMETER = "[params]\nx = { default = 0.2, low = 0.0, high = 1.0 }"
NEXT_TO_ZERO = "n % 3"
FAR_FROM_ZERO = "n % 4 ? 1000 + n % 17 : 0"
UNCLEAR = "n % 4 ? 5 : 0"


@pytest.fixture
def tune(project, monkeypatch):
    """Minimise a shell expression of n, which differs from run to run as if by chance."""
    monkeypatch.setattr("tuner.TuneResult.page", lambda self: "")  # It takes long.

    def run(score, keys=None, **options):
        solver = f"""
            n=$(echo "$SEED $x" | cksum)
            n=${{n%% *}}
            echo "Score = $(({score}))"
        """
        study = project.study(solver, tables=ONE_PARAMETER, **(keys or {}))
        return tuner.tune(study, **{"runs": 30, "in_process": True, "out": False, **options})

    return run


def zeros_and_failures(result):
    return bool((result.runs["score"] == 0).any()), set(result.runs["status"]) - {"ok"}


REAL, INVALID = (True, set()), (False, {"rejected"})


@pytest.mark.parametrize(("score", "expected"), [(NEXT_TO_ZERO, REAL), (FAR_FROM_ZERO, INVALID)])
def test_the_other_scores_settle_it(tune, score, expected):
    result = tune(score)
    assert zeros_and_failures(result) == expected
    assert len(result.runs) == 30


@pytest.mark.parametrize(("answer", "expected"), [("real", REAL), ("invalid", INVALID)])
def test_the_user_is_asked_once_and_a_resumed_study_remembers(tune, answer, expected):
    questions = []

    def ask(question, answers):
        questions.append(question)
        assert answer in answers
        return answer

    assert zeros_and_failures(tune(UNCLEAR, ask=ask, out="out", runs=20)) == expected
    resumed = tune(UNCLEAR, ask=ask, out="out", runs=32)
    assert zeros_and_failures(resumed) == expected
    assert tuner.report("out").runs.equals(resumed.runs)
    assert len(questions) == 1
    assert "scored 0" in questions[0]


def test_with_nobody_to_ask_the_error_gives_both_fixes(tune):
    with pytest.raises(InputError, match=r"invalid_scores = \[\] .* invalid_scores = \[0\]"):
        tune(UNCLEAR, out="out", runs=20)
    said = []
    result = tune(UNCLEAR, out="out", runs=20, ask=lambda *_: "real", on_message=said.append)
    assert said[0].startswith("Resuming")
    assert zeros_and_failures(result) == REAL
    assert result.verdict != "unchecked"


@pytest.mark.parametrize(("invalid_scores", "expected"), [([], REAL), ([0], INVALID)])
def test_the_study_file_settles_it(tune, invalid_scores, expected):
    result = tune(UNCLEAR, {"invalid_scores": invalid_scores}, runs=20)
    assert zeros_and_failures(result) == expected
