"""An edit to anything that a solver reads makes another study. Other edits do not."""

import shutil

import pytest

import tuner
from solvers.common.errors import InputError
from tuner.objectives.command import observing

X = '[params]\nx = { default = 1, low = 0, high = 99, type = "int" }'
LIBRARY = "int best(void) { return 5; }"
PROBLEM = """
    import os
    from collections import namedtuple
    import numpy as np
    from solvers import jit
    State = namedtuple("State", "x")
    DEFAULTS = {"T0": 1.0}
    HERE = os.path.dirname(__file__)
    FIRST = float(open(HERE + "/first.txt").read())
    def generate(seed):
        return seed
    def start(instance, seed):
        open(HERE + "/calls", "a").close()
        later = np.loadtxt(HERE + "/later.txt") + float(os.environ.get("BONUS", 0))
        return State(np.full(1, FIRST + later))
    @jit
    def cost(state):
        return state.x[0]
    @jit
    def move(state, rng, step):
        return 0.0
    MOVES = [move]
"""


def said(path, **options):
    messages = []
    out = path.with_name("reports")
    tuner.tune(path, runs=6, in_process=True, out=out, on_message=messages.append, **options)
    return " ".join(message for message in messages if not message.startswith("Warning"))


def needing(program, *values):
    return pytest.param(
        *values, marks=pytest.mark.skipif(not shutil.which(program), reason=program)
    )


@pytest.mark.parametrize("observed", [True, False])
@pytest.mark.parametrize(
    ("run", "files"),
    [
        (
            "PYTHON main.py",
            {
                "main.py": "import sys; sys.path.append('lib')\n"
                "print('Score =', __import__('core').BEST)",
                "lib/core.py": "BEST = 5",
            },
        ),
        ("sh main.sh", {"main.sh": ". ./settings; echo Score = $v", "settings": "v=5"}),
        ("sh main.sh", {"main.sh": "echo Score = $(cat data/w.bin)", "data/w.bin": "5"}),
        needing(
            "node",
            "node main.js",
            {"main.js": "console.log('Score = ' + require('./k'))", "k.js": "module.exports = 5"},
        ),
    ],
)
def test_a_file_that_a_solver_reads(project, run, files, observed, monkeypatch):
    if not observed:
        monkeypatch.setattr(observing, "for_this_thread", lambda: None)
    for name, text in files.items():
        project.write(name, text)
    path = project.study(run=run.replace("PYTHON", project.python), tables=X)
    said(path)
    project.write("README.md", "notes")
    assert said(path).startswith("Resuming")
    project.write(name, text.replace("5", "66"))
    assert said(path).startswith(f"Changed: {name}.")


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_a_shared_library(project):
    project.write("k.c", LIBRARY)
    project.write("s.c", 'int best(void); int main() { __builtin_printf("Score = %d", best()); }')
    build = ["gcc -shared -fPIC k.c -o libk.so", "gcc s.c -L. -lk '-Wl,-rpath,$ORIGIN'"]
    path = project.study(build=build, run="./a.out", tables=X)
    said(path)
    assert said(path).startswith("Resuming")
    project.write("k.c", LIBRARY.replace("5", "6"))
    assert said(path).startswith("Changed: libk.so.")


def test_variables_logs_and_a_moved_project(project, monkeypatch):
    project.write("w", "5")
    path = project.study("echo >> calls; date > last; echo Score = $(cat w)$BONUS", tables=X)
    said(path)
    monkeypatch.setenv("UNRELATED", "1")
    monkeypatch.setenv("x", "1")
    path = project.home.rename(project.home.with_name("moved")) / path.name
    assert said(path).startswith("Resuming")
    monkeypatch.setenv("BONUS", "1")
    assert said(path).startswith("Changed: environment variables in solver.sh.")


def test_a_log_that_the_command_names(project):
    path = project.study('echo >> "$1"; echo Score = 1', tables=X, run="sh solver.sh progress.txt")
    said(path)
    assert said(path).startswith("Resuming")
    project.write("solver.sh", 'echo >> "$1"; echo Score = 2')
    assert said(path).startswith("Changed: solver")


def test_an_edit_in_mid_study_stops_it(project):
    project.write("w", "5")
    objective = project.prepare(project.study("echo Score = $(cat w)"))
    assert {objective.run(project.task()).score for _ in range(8)} == {5}
    project.write("w", "66")
    with pytest.raises(InputError, match="w changed during the study"):
        objective.run(project.task())


def test_what_a_python_problem_reads(project, monkeypatch):
    path = project.write("problem.py", PROBLEM)
    for name in ("first.txt", "later.txt"):
        project.write(name, "5")
    said(path, iterations=10)
    project.write("calls", "more")
    assert said(path, iterations=10).startswith("Resuming")
    for name in ("first.txt", "later.txt"):
        project.write(name, "66")
        assert said(path, iterations=10).startswith("Changed")
    monkeypatch.setenv("BONUS", "1")
    assert said(path, iterations=10).startswith("Changed: environment variables in problem.py.")
    objective = project.prepare(path, iterations=10)
    project.write("later.txt", "777")
    with pytest.raises(InputError, match=r"later\.txt changed during the study"):
        objective.run(project.task())


@pytest.mark.skipif(not observing.for_this_thread(), reason="this system cannot observe")
def test_a_file_that_was_only_looked_for_makes_another_study(project):
    study = project.study(
        "[ -f extra.cfg ] && x=$(cat extra.cfg); echo Score = $((x + 5))", tables=X
    )
    said(study)
    assert said(study).startswith("Resuming")
    (project.home / "extra.cfg").write_text("7")
    assert said(study).startswith("Changed: extra.cfg")


FIRST_READERS = {
    "a run that finds the direction": (
        'read n < extra.cfg; case $T0 in ?????????*|*e+*) n=1;; esac; echo "Score = $n"',
        {"tables": "[params]\nT0 = { default = 100 }", "direction": None},
        {},
    ),
    "a run past the time limit": (
        '[ -e slept ] || { : > slept; sleep 0.7; }; read n < extra.cfg; echo "Score = $n"',
        {"tables": X},
        {"time_limit": 0.5},
    ),
}


@pytest.mark.parametrize("reader", FIRST_READERS)
def test_a_file_is_watched_whichever_run_read_it_first(project, reader):
    solver, keys, options = FIRST_READERS[reader]
    study, messages = project.study(solver, **keys), []
    options = {"runs": 30, "in_process": True, "out": study.with_name("reports"), **options}
    for content in ("500\n", "700\n"):
        (project.home / "extra.cfg").write_text(content)
        tuner.tune(study, on_message=messages.append, **options)
    assert any(message.startswith("Changed: extra.cfg") for message in messages)
