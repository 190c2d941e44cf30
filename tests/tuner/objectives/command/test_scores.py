import re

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


def both(stdout, stderr):
    return f"{printing(stdout)}\n({printing(stderr)}\n) >&2"


@pytest.mark.parametrize(
    ("stdout", "stderr"),
    [
        ("Score = 2", "Score = 900"),  # The answer is on stdout, and a tester's score on stderr.
        ("", "Score = 900, Max Score = 1000"),
        ("Score = 900", "Initial Score = 100"),
        ("Score = 900", "iter 5: Score = 3\n[DEBUG] Score = 4"),
        ("Score = 900", "Best Score = 900.0"),
        ("", "Best Score = 950\nScore = 900\nMax Score = 1000"),
        ("", "Score = 3\nFinal Score = 900"),
        ("", "Initial Score = 3, Final Score = 900"),
        ("", "iter 5: Score = 3\n[info] Score = 900"),
        ("", "[DEBUG] Score = 3\n[DEBUG] Score = 900"),
        ("", "iter = 12345, Score = 900"),
        ("", "\r10% Score = 3\r\x1b[2K\x1b[?25hScore = 900"),
    ],
)
def test_the_right_line_is_read(project, stdout, stderr):
    assert project.run(both(stdout, stderr)).score == 900


@pytest.mark.parametrize(
    ("stdout", "stderr", "scores"),
    [
        ("", "Score = 1\n[tester's] Score = -2.5", [1, -2.5]),
        ("", "Score = 1, Best Score = 2", [1, 2]),
        ("", "iter 9: Score = 1\niter 10: Score = 2", [2]),
        ("", "Initial Score = 1", [1]),
        ("", "Score = 1 234 567", [1234567, 1]),
        ("", "Score = 3/4", [3]),
        ("", "Score = 12.5%", [12.5]),
        ("", "Score = 12k", [12]),
    ],
)
def test_an_unclear_score_fails_with_patterns_that_read_it(project, stdout, stderr, scores):
    outcome = project.run(both(stdout, stderr))
    assert outcome.status == "no_score"
    patterns = re.findall(r"score_pattern = '([^']*)'", outcome.reason)
    assert [project.run(both(stdout, stderr), score_pattern=p).score for p in patterns] == scores


@pytest.mark.parametrize(
    ("number", "score"),
    [
        *[(text, 1000) for text in ("1_000", "1'000", "1,000", "1\u202f000", "1000.", "1e3")],
        ("1,23,456", 123456),
        ("12.5", 12.5),
        ("-5", -5),
        ("\u22125", -5),
        ("\uff11\uff12\uff0e\uff15", 12.5),
        ("12 (95%)", 12),
        ("12 M = 3", 12),
        ("9007199254740991", 2**53 - 1),
        ("9007199254740993", float(2**53 + 1)),
        *[(text, None) for text in ("1 234 567", "12,5", "1.234.567", "0x1F", "1e", "12k")],
        *[(text, None) for text in ("3/4", "12.5%", "1.2.3", "1.2 x 10^5")],
    ],
)
@pytest.mark.parametrize("pattern", [None, r"Score\D*(?<score>\d+)", r"= \D?(\d+).*"])
def test_a_number_is_read_whole_or_not_at_all(project, number, score, pattern):
    assert project.run(printing(f"Score = {number}"), score_pattern=pattern).score == score


@pytest.mark.parametrize(
    ("output", "pattern", "score"),
    [
        ("-12.5 points", r"(\d+) points", -12.5),
        ("cost 1e9", r"(\d+)$", 1e9),
        ("cost 123", r"cost.*(\d+)", 123),
        ("cost-5", r"cost-(\d+)", 5),
        ("7,250", r"^\d+,(\d+)", 250),
        ("Score = 3\nScore = -5", r"Score = (\d+)", None),
        ("Score = 3\nScore = 12.5", r"^Score = (\d+)$", None),
        ("Score = 3\nScore = N/A", None, None),
    ],
)
def test_a_pattern_gives_no_part_of_a_number_and_no_older_line(project, output, pattern, score):
    assert project.run(printing(output), score_pattern=pattern).score == score


@pytest.mark.parametrize("pattern", [None, r"^Score = (\d+)"])
def test_a_score_in_the_middle_of_a_long_output_is_read(project, pattern):
    flood = "yes 'Max 7' | head -n 400000"
    solver = f"echo Score = 3; {flood}; echo Score = 900; {flood}"
    assert project.run(solver, score_pattern=pattern).score == 900


@pytest.mark.parametrize(
    "reason",
    [
        "Valid: false",
        "Invalid length: 0",
        "Parse error: 1.5",
        "Duplicated vertex: 0",
        "Collision at t = 12",
        "頂点 3 が重複しています",
    ],
)
@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_a_zero_with_a_complaint_is_rejected_without_doubt(project, reason, direction):
    for scripts in (
        ("true", both("Score = 0", reason)),
        ("true", printing(f"Score = 0 ({reason})")),
        (both("1 2", f"{reason}\nTime = 1.2\nScore = 0"),),
    ):
        outcome = project.run(*scripts, direction=direction)
        assert (outcome.status, outcome.mark) == ("rejected", None)
        assert reason in outcome.reason


@pytest.mark.parametrize(
    ("text", "when_maximizing"),
    [
        *[(text, "ok") for text in ("", "N = 50, M = 3", "Time = 1.2 s", "Violations: 0", "valid")],
        *[(text, "ok") for text in ("No errors found", "Total length: 12", "[DATA] N = 5")],
        *[(text, "ok") for text in ("Collision count: 0", "Max error = 0.0", "TLE: false")],
        *[(text, "rejected") for text in ("Red cell: 3", "Robot left at t = 12", "壁の中: 3")],
    ],
)
def test_a_zero_without_a_clear_complaint(project, text, when_maximizing):
    scorer = printing(f"{text}\nScore = 0")
    outcome = project.run("true", scorer, direction="maximize")
    assert (outcome.status, outcome.mark) == (when_maximizing, None)
    outcome = project.run("true", scorer, direction="minimize")
    assert (outcome.status, outcome.mark) == ("rejected", 0)


def test_a_doubtful_run_keeps_what_a_good_run_has(project):
    solver = both("", "[DATA] N = 5\n[TRACE] progress=1 cost=2\nScore = -1")
    project.prepare(project.study(solver, tables="[features]\nN = {}"))
    outcome = project.objective.run(project.task(traced=True))
    assert (outcome.mark, outcome.features, outcome.trace["cost"]) == (-1, {"N": 5}, [2])


def test_a_known_mark_is_not_doubtful(project):
    assert project.run("echo Score = 0", invalid_scores=[0]).mark is None
    assert project.run("echo Score = -1.0, RunTime = 3 ms").mark is None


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
