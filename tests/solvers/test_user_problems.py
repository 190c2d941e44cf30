import os
import pickle
import py_compile
import re
import shutil
import subprocess
import sys

import pytest

import solvers
from solvers import InfeasibleError, InputError, anneal, load_problem
from tests.data import DATA, ROOT, needs_data

QAP = ROOT / "studies" / "qap" / "qap.py"
PROBLEM = """\
from collections import namedtuple
import numpy as np
from solvers import REJECTED, accepts
import helper

State = namedtuple("State", "x data")

def read(path):
    return np.array([int(path.read_text())])

def generate(seed):
    from parts import late
    return np.array([late.VALUE])

def start(data, seed):
    return State(np.zeros(1, int), data)

def cost(state):
    return helper.height(state.x[0]) + state.data[0]

def stay(state, rng, step):
    return REJECTED

MOVES = [stay]
"""
HELPER = "def height(x):\n    return x + 1\n"
CACHED = (
    "import numba\nfrom deep import K\n@numba.njit(%scache=True)\ndef height(x): return x + K\n"
)


def write(folder, problem=PROBLEM, helper=HELPER):
    (folder / "parts").mkdir(parents=True)
    files = {"my.py": problem, "helper.py": helper, "parts/late.py": "VALUE = 10", "deep.py": "K=1"}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / "my.py"


def edit(path, old, new):
    """An edit that Python's own import cannot see: the same size and date, beside a .pyc."""
    py_compile.compile(path)
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def start_cost(problem):
    state = problem.start(problem.generate(0), 0)
    with problem.running("testing"):
        return problem.cost(state)


@pytest.mark.parametrize(
    ("helper", "file", "old", "new"),
    [
        (HELPER, "my.py", "zeros(1, int)", "ones(1,  int)"),
        (HELPER, "helper.py", "1", "2"),
        (HELPER, "parts/late.py", "10", "11"),
        (CACHED % "", "deep.py", "1", "2"),
        (CACHED % '"i8(i8)", ', "deep.py", "1", "2"),
    ],
)
def test_an_edit_takes_effect_but_not_on_what_was_loaded(tmp_path, helper, file, old, new):
    path = write(tmp_path, helper=helper)
    first = load_problem(path)
    sent = pickle.dumps(first.origin)
    assert start_cost(first) == 11
    edit(tmp_path / file, old, new)
    second, kept = load_problem(path), load_problem(pickle.loads(sent))
    assert [start_cost(problem) for problem in (second, first, kept)] == [12, 11, 11]
    assert second.fingerprint() != first.fingerprint() == kept.fingerprint()


def test_two_projects_keep_their_own_helpers(tmp_path):
    one = load_problem(write(tmp_path / "one"))
    two = load_problem(write(tmp_path / "two", helper=HELPER.replace("1", "5")))
    assert (start_cost(one), start_cost(two)) == (11, 15)


def test_the_fingerprint_is_the_same_in_another_process_and_folder(tmp_path):
    problem = load_problem(write(tmp_path / "one"))
    start_cost(problem)
    shutil.move(tmp_path / "one", tmp_path / "two")
    code = "import solvers, sys; print(solvers.load_problem(sys.argv[1]).fingerprint())"
    command = [sys.executable, "-c", code, tmp_path / "two" / "my.py"]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == problem.fingerprint()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import helper", "import helpr", "my.py, line 4: .*No module named 'helpr'"),
        ("import helper", "exit()", "my.py, line 4: .*SystemExit"),
        ("[stay]", "[stay", "my.py, line 24: .*SyntaxError"),
        ("[stay]", "[]", "MOVES must hold"),
        ("read_text()", "name", r"my.py, line 9: while reading .*in.txt: ValueError"),
        ("zeros(1, int)", "zeros(-1)", "my.py, line 16: while building the start state"),
        ("state.x[0]", "state.y[0]", "my.py, line 19: .*Unknown attribute 'y' of type State\n"),
        ("state.x[0]", "state", "helper.py, line 2: .*add"),
        ("    return REJECTED", "    state.data[0] = 1; return 0", r"line 22: .*read-only.*copy"),
        ("    return REJECTED", "    pass", "returns nothing"),
        ("    return REJECTED", "    if state.x[0]: return REJECTED", "returns nothing"),
        ("    return REJECTED", "    return below(rng, 2)", "my.py, line 22: .*'below' is not def"),
        (
            "    return REJECTED",
            "    return solvers.accepts(1.0, step)\nimport solvers",
            r"line 22: .*accepts\(step, delta\)",
        ),
    ],
)
def test_an_error_is_one_short_message_with_the_users_line(tmp_path, old, new, message):
    path = write(tmp_path, PROBLEM.replace(old, new))
    (tmp_path / "in.txt").write_text("3")
    with pytest.raises(InputError, match=message) as caught:
        solvers.solve(path, tmp_path / "in.txt", iterations=1)
    assert len(str(caught.value).splitlines()) <= 2


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.py"):
        load_problem(tmp_path / "gone.py")


def test_a_solution_is_scored_without_evaluate(tmp_path):
    answer = tmp_path / "answer"
    result = solvers.solve(QAP, "generated:0", iterations=1000, output=answer)
    assert solvers.score(QAP, "generated:0", answer) == result.cost
    for first, cause in [("", "29 values"), ("30", "rearrangement"), ("0.5", "cannot be 0.5")]:
        answer.write_text(" ".join([first, *map(str, range(1, 30))]))
        with pytest.raises(InfeasibleError, match=cause):
            solvers.score(QAP, "generated:0", answer)


def test_scoring_is_refused_if_the_solution_is_not_the_whole_story(tmp_path):
    moving = PROBLEM.replace("    return REJECTED", "    state.data[0] += 1; return 1")
    path = write(tmp_path, moving.replace("int), data)", "int), data.copy())"))
    (tmp_path / "answer").write_text("0")
    with pytest.raises(InputError, match="define `evaluate"):
        solvers.score(path, "generated:0", tmp_path / "answer")


@needs_data
@pytest.mark.parametrize(("name", "best"), [("nug12", 578), ("bur26a", 5426670)])
def test_the_example_solves_qaplib(name, best):
    problem = load_problem(QAP)
    result = anneal(problem, problem.read(DATA / "qaplib" / f"{name}.dat"), iterations=500_000)
    assert best <= result.cost <= 1.005 * best
    assert result.drift == 0


def test_the_manual_quotes_the_example_as_it_is():
    page = (ROOT / "docs" / "tutorial" / "python-problems.md").read_text(encoding="utf-8")
    quoted = re.findall(r"(?s)```python\n(.*?)```", page.partition("## The interface")[0])
    lines = QAP.read_text().splitlines()
    assert quoted and len(lines) < 80
    assert set("".join(quoted).splitlines()) <= set(lines)
