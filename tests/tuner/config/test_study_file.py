import math
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tuner
from solvers.common.errors import InputError
from tests.loading import load_study

STUDY = """instances = ["in/*.txt"]
[command]
run = "./a.out"
direction = "maximize"
[params]
x = { default = 1 }
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "0.txt").write_text("1")

    def load(text=STUDY, name="study.toml", **options):
        (tmp_path / name).write_bytes(text.encode())
        return load_study(tmp_path / name, **options)

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("./a.out", "./a.out < {input}", "command.run: .*no shell.*stdin"),
        ("./a.out", "./a.out >{output}", "no shell.*stdout"),
        ("./a.out", "./a.out 2>/dev/null", "no shell.*stderr"),
        ("./a.out", "make && ./a.out", "'&&'"),
        ("./a.out", "./a.out|tee", "no shell"),
        ("./a.out", "./a.out $x", "{NAME}"),
        ("./a.out", "N=1 ./a.out", "env N=1"),
        ("./a.out", "./a.out 'open", "no closing quotation"),
        ("./a.out", "./a.out {inptu}", "did you mean 'input'"),
        ("./a.out", "./a.out {TIME_LIMIT}", "--run-time"),
        ("./a.out", " ", "should be a program"),
        ('run = "./a.out"', "", "command.run: missing"),
        ("run =", 'build = "make N={x}"\nrun =', "only once"),
        ("run =", "build = [1]\nrun =", "command.build: should be a command or a list"),
        ("run =", "timout = 1\nrun =", "did you mean 'timeout'"),
        ("run =", 'score = "./vis {input} out.txt"\nrun =', "write {output} in place of out.txt"),
        ("run =", "timeout = 0\nrun =", "command.timeout"),
        ("run =", "runs = 10\nrun =", "top of the file"),
        ("run =", "score_pattern = 'S'\nrun =", "mark the score"),
        ("run =", "score_pattern = '('\nrun =", "not a valid regular expression"),
        ("maximize", "up", "command.direction"),
        ('instances = ["in/*.txt"]', "", "no instances"),
        ("in/*.txt", "on/*.txt", "no instance files"),
        ("[command]", 'problem = "tsp"\n[command]', "not both"),
        ("[command]", "[command", "not valid TOML"),
        ("x =", "PATH =", "params.PATH: this name is taken"),
        ("x =", "SEED =", "params.SEED: this name is taken"),
        ("x =", '"a b" =', "only letters"),
        ("{ default = 1 }", "1", "should be a table"),
        ("default = 1", "low = 1", "give a default"),
        ("default = 1", "default = 1, low = 2", "not between"),
        ("default = 1", "default = nan", "not a number"),
        ("default = 1", "default = 1, choices = [1, inf]", "nan or inf"),
        ("default = 1", "default = 0, log = true", "above 0"),
        ("default = 1", 'default = 1.5, type = "int"', "whole"),
        ("[params]", "[mix]\na = 0\n[params]", "at least one weight"),
    ],
)
def test_a_mistake_is_named(load, old, new, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        load(STUDY.replace(old, new))


def test_quoted_shell_signs_and_braces_are_only_text(load):
    study = load(STUDY.replace("./a.out", "awk '{ print $1 > 2 }' 'a|b'"))
    assert study.objective.spec.steps[0].argv == ("awk", "{ print $1 > 2 }", "a|b")


def test_a_file_as_people_save_it(load):
    text = STUDY.replace("maximize", "Max").replace('["in/*.txt"]', '"in"').replace("\n", "\r\n")
    assert load(STUDY.replace("./a.out", "sh\xa0a")).objective.spec.steps[0].argv == ("sh", "a")
    assert load("\ufeff" + text).objective.spec == load().objective.spec


def test_names_tell_projects_apart(load, tmp_path):
    assert load().name == tmp_path.name
    assert load(name="wide.toml").name == "wide"
    assert load('name = "own"\n' + STUDY).name == "own"


def test_options_override_keys(load, tmp_path):
    text = STUDY.replace("./a.out", "sh -c 'echo Score = 1'")
    assert load(text).options.runs is None
    usual = tuner.tune(tmp_path / "study.toml", in_process=True, out=False)
    assert len(usual.runs) < 100  # A score that never changes is soon a clear answer.
    assert usual.info.timeout == 60
    study = load("runs = 5\n" + text, budget=9.0)
    assert (study.options.runs, study.options.budget) == (None, 9)
    long = tuner.tune(tmp_path / "study.toml", run_time=100.0, runs=1, in_process=True, out=False)
    assert (len(long.runs), long.info.timeout > 100) == (1, True)


@pytest.mark.parametrize(
    ("option", "table"),
    [
        ("x=2", "default = 2"),
        ("x=-0.2:-1:1", "default = -0.2, low = -1, high = 1"),
        ("x=1:1e-3:9:log", "default = 1, low = 0.001, high = 9, log = true"),
        ("x=8:1:64:int:log", 'default = 8, low = 1, high = 64, type = "int", log = true'),
        ("x=8:int", 'default = 8, type = "int"'),
        ("x=b,a,3", 'default = "b", choices = ["b", "a", 3]'),
    ],
)
def test_an_option_declares_what_a_table_does(load, option, table):
    assert load(params=[option]).parameters == load(STUDY.replace("default = 1", table)).parameters


def test_parameters_from_python(load):
    given = {"x": {"default": 2, "high": 3}, "T0": 50, "mix_a": 3, "mix_b": "1"}
    found = [(p.name, p.default, p.role) for p in load(params=given).parameters]
    assert found == [
        ("x", 2, None),
        ("T0", 50, "T0"),
        ("mix_a", 0.75, "mix"),
        ("mix_b", 0.25, "mix"),
    ]


@pytest.mark.parametrize(
    "option", ["x", "x=", "=1", "x=1:2", "x=1:a:3", "x=5:1:3", "mix_a=-1", "x=,"]
)
def test_a_faulty_option(load, option):
    with pytest.raises(InputError, match="--param"):
        load(params=[option])


def test_a_file_as_people_save_it_is_the_same_study(load):
    clean = 'sampler = "tpe"\n' + STUDY.replace("default = 1", 'default = 1, type = "int"')
    saved = clean.replace(" = ", "\t=\t").replace("\n", "  \r\n\r\n")
    for word in ("sampler", "tpe", "instances", "command", "maximize", "params", "default", "int"):
        saved = saved.replace(word, word.upper())
    first, second = load(clean), load("\ufeff" + saved)
    assert (first.options, first.parameters) == (second.options, second.parameters)


def test_a_key_in_two_spellings_is_refused(load):
    with pytest.raises(InputError, match=r"study\.toml: runs and Runs are the same key$"):
        load("runs = 5\nRuns = 6\n" + STUDY)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
@given(st.data())
def test_any_damaged_file_is_a_study_or_a_clear_error(load, data):
    text = STUDY + "T0 = { default = 5, low = 1, high = 9 }\n[mix]\na = 1\nb = 2\n"
    words = re.split(r"(\W)", text)
    odd = ["", "0", "-1", "1e999", "nan", "inf", "true", '""', "[]", "{}", "[1, 'a']", "9" * 400]
    for _ in range(data.draw(st.integers(1, 2))):
        filled = [place for place, word in enumerate(words) if word.strip()]
        words[data.draw(st.sampled_from(filled))] = data.draw(st.sampled_from(odd + words))
    try:
        study = load("".join(words))
    except InputError as error:
        assert re.search(r"study\.toml|no such file|no instance files", str(error))
    else:
        numbers = [p.default for p in study.parameters if p.kind != "choice"]
        assert all(map(math.isfinite, numbers))
