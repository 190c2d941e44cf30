import pytest


def printing(text):
    return f"cat <<'END'\n{text}\nEND"


@pytest.mark.parametrize(
    ("output", "score"),
    [
        ("Score = 12", 12),
        ("Score=-1.5e+3\r", -1500),
        ("Score = +.5", 0.5),
        ("Score = 1.5, RunTime = 12 ms", 1.5),
        ("Score = 1,234,567", 1234567),
        ("Score = 1\nScore = 2\nbestScore = 3", 2),
        ("\x1b[32mScore = \x1b[1m4\x1b[0m", 4),
    ],
)
def test_the_default_pattern(project, output, score):
    assert project.run(printing(output)).score == score


@pytest.mark.parametrize(
    "output", ["", "42", "Score = nan", "Score = 3\nScore = -inf", "Score = 1e999", "Score = 1,5"]
)
def test_a_missing_or_senseless_score_fails(project, output):
    outcome = project.run(printing(output))
    assert (outcome.status, outcome.score) == ("no_score", None)


def test_stderr_wins(project):
    assert project.run("echo Score = 1 >&2; echo Score = 2").score == 1


def test_with_a_scorer_the_solvers_own_claim_is_not_read(project):
    assert project.run("echo Score = 1 >&2", "echo 55").score == 55
    assert project.run("echo Score = 1 >&2", "true").status == "no_score"


@pytest.mark.parametrize("pattern", [r"^cost: (?<score>\S+)$", r"cost: (?P<score>\d+)", r": (\d+)"])
def test_another_pattern(project, pattern):
    assert project.run(printing("a\ncost: 9\nb"), score_pattern=pattern).score == 9


@pytest.mark.parametrize(
    ("direction", "output", "invalid_scores", "status"),
    [
        ("minimize", "Score = 0", None, "rejected"),
        ("minimize", "Cell 3 is used twice\nScore = 0", None, "rejected"),
        ("minimize", "Score = -1.0", None, "rejected"),
        ("minimize", "Score = -2", None, "ok"),
        ("minimize", "Score = 0", [], "ok"),
        ("minimize", "Score = 1000000000", [1e9], "rejected"),
        ("maximize", "Score = 0", None, "ok"),
        ("maximize", "N = 50\nScore = 0", None, "ok"),
        ("maximize", "Cell 3 is used twice\nScore = 0", None, "rejected"),
        ("maximize", "Score = 0\nOut of range: 7", None, "rejected"),
        ("maximize", "Score = -1.0, RunTime = 3 ms", None, "rejected"),
        ("maximize", "Score = 0", [0], "rejected"),
    ],
)
def test_the_marks_of_an_invalid_answer(project, direction, output, invalid_scores, status):
    keys = {"direction": direction, "invalid_scores": invalid_scores}
    assert project.run("true", printing(output), **keys).status == status
    tester = f"echo the answer; ({printing(output)}\n) >&2"
    assert project.run(tester, **keys).status == status


def test_a_rejection_gives_the_scorers_reason_and_the_way_out(project):
    reason = project.run("true", printing("Cell 3 is used twice\nScore = 0")).reason
    assert "Cell 3 is used twice" in reason
    assert "invalid_scores = []" in reason


def test_an_answer_is_not_a_reason(project):
    assert project.run("echo LRUD; echo Score = 0", direction="maximize").score == 0


def test_a_scorer_that_exits_with_an_error_rejects(project):
    outcome = project.run("true", "echo too short; echo Score = 5; exit 1")
    assert outcome.status == "rejected"
    assert "too short" in outcome.stderr
