import pytest

import tuner
from solvers import InputError

SCORE = "echo Score = 5"


def declare(project, features, solver=SCORE):
    return project.study(solver, tables=f"[params]\nT0 = {{ default = 1 }}\n[features]\n{features}")


def test_tokens_are_known_before_any_run(project):
    path = declare(project, "N = { token = 0 }\nrate = { token = 2 }")
    for number in range(4):
        text = f"\ufeff\r\n{number + 10}\tword\r\n\r\n-2.5e-1 7"
        (project.home / f"in/{number:04}.txt").write_bytes(text.encode())
    assert project.prepare(path).features("0002.txt") == {"N": 12, "rate": -0.25}


def test_a_token_far_into_a_file_is_whole(project):
    path = declare(project, "a = { token = 585 }\nb = { token = 2999 }")
    for number in range(4):
        project.write(f"in/{number:04}.txt", " ".join(map(str, range(100_000, 103_000))))
    assert project.prepare(path).features("0000.txt") == {"a": 100_585, "b": 102_999}


def test_a_study_without_features_has_none(project):
    assert project.prepare(project.study(SCORE)).features("0000.txt") == {}


@pytest.mark.parametrize(
    ("text", "cause"), [("\n", "has only 0"), ("NAME x", "'NAME' is not a"), ("nan", "'nan'")]
)
def test_a_bad_token_in_any_instance_is_refused(project, text, cause):
    project.write("in/0003.txt", text)
    with pytest.raises(InputError, match=rf"0003.txt: the feature N is token 0.*{cause}"):
        project.prepare(declare(project, "N = { token = 0 }"))


def test_printed_features_come_with_the_run(project):
    solver = f"echo '[DATA] MM = 1\n[DATA] M = 50' >&2; echo walls: 0.25; {SCORE}"
    features = "N = { token = 0 }\nM = {}\nW = { pattern = 'walls: (\\S+)' }"
    objective = project.prepare(declare(project, features, solver))
    assert objective.features("0000.txt") is None
    assert objective.run(project.task()).features == {"N": 3, "M": 50, "W": 0.25}


def test_tuning_stops_if_a_feature_is_not_printed(project):
    with pytest.raises(InputError, match=r"no line `\[DATA\] M = ...`"):
        tuner.tune(declare(project, "M = {}"), runs=30, jobs=1)


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ('"a b" = { token = 0 }', "only letters"),
        ("N = { token = 0, pattern = '(x)' }", "not both"),
        ("N = { pattern = 'N = ' }", "mark the number with a group"),
        ("N = { pattern = '(' }", "not a valid regular expression"),
    ],
)
def test_a_bad_declaration_is_refused(project, features, cause):
    with pytest.raises(InputError, match=f"features.*{cause}"):
        project.load(declare(project, features))


def test_features_are_part_of_the_identity(project):
    kinds = ("", "N = { token = 0 }", "N = {}")
    assert len({str(project.identity(declare(project, kind))) for kind in kinds}) == 3


@pytest.mark.parametrize(
    ("features", "line"),
    [("N = { token = 0 }", "4 instances: N = 3 to 6"), ("M = {}", "1 instance: M = 9")],
)
def test_check_shows_the_features(project, features, line):
    path = declare(project, features, f"echo [DATA] M = 9; {SCORE}")
    assert f"Features of {line}" in tuner.check(path).lines
