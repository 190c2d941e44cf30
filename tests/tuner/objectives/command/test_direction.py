"""A direction that the user has not given is found by runs, or asked, or the study is refused."""

import pytest

import tuner
from solvers import InputError

TEMPERATURES = "[params]\nT0 = { default = 100 }\nT1 = { default = 1 }"
ONE_PARAMETER = "[params]\nx = { default = 0.2, low = 0.0, high = 1.0 }"
# `harm` is 500 for a run that is far too hot or far too short, and otherwise 0.
SOLVER = """
    exec awk -v hot="${T0:-0}" -v time="${TIME_LIMIT:-1}" -v seed="$SEED" 'BEGIN {
        harm = (hot > 1e8 || time < 0.01) ? 500 : 0
        print "Score = " (1000 + seed % 7 SIGN harm)
    }'
"""


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    monkeypatch.setattr("tuner.TuneResult.page", lambda self: "")  # It takes long.


def ctrl_c(progress):
    raise KeyboardInterrupt


def begin(study, **options):
    """Run a study until it has its direction."""
    options = {"runs": 40, "in_process": True, "out": False, "on_progress": ctrl_c, **options}
    return tuner.tune(study, **options)


def answering(answer, questions):
    def ask(question, answers):
        questions.append(question)
        assert answer in answers
        return answer

    return ask


@pytest.mark.parametrize(("sign", "direction"), [("-", "maximize"), ("+", "minimize")])
@pytest.mark.parametrize(
    ("tables", "options", "how"),
    [(TEMPERATURES, {}, "far too hot"), (ONE_PARAMETER, {"run_time": 1.0}, "far too short")],
    ids=["hot", "short"],
)
def test_spoilt_runs_tell_the_direction(project, sign, direction, tables, options, how):
    study = project.study(SOLVER.replace("SIGN", sign), tables=tables, direction=None)
    said = []
    result = begin(study, on_message=said.append, **options)
    assert result.info.direction == direction
    assert any(how in sentence and direction in sentence for sentence in said)
    assert (result.runs["arm"] == "direction").sum() == 9  # They count in the budget.


def test_a_given_direction_is_obeyed_without_runs(project):
    result = begin(project.study(SOLVER.replace("SIGN", "-"), tables=TEMPERATURES))
    assert result.info.direction == "minimize"
    assert "direction" not in set(result.runs["arm"])


@pytest.mark.parametrize("answer", ["maximize", "minimize"])
def test_the_user_is_asked_once_if_runs_cannot_tell(project, answer):
    study = project.study(SOLVER.replace("SIGN", "+"), tables=ONE_PARAMETER, direction=None)
    questions = []
    for _ in range(2):
        result = begin(study, ask=answering(answer, questions), out="out")
        assert result.info.direction == answer
    assert len(questions) == 1


@pytest.mark.parametrize(
    "tables", [ONE_PARAMETER, TEMPERATURES], ids=["nothing to spoil", "only noise"]
)
def test_with_nobody_to_ask_the_study_is_refused(project, tables):
    study = project.study(SOLVER.replace("SIGN", "+ 0 *"), tables=tables, direction=None)
    with pytest.raises(InputError, match="--direction maximize or --direction minimize"):
        begin(study)
