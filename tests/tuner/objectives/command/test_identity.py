import shutil

import pytest

from solvers.common.errors import InputError

MAIN = """
    #include <cstdio>
    #include <cstdlib>
    int main() { const char* w = getenv("widht"); printf("Score = %d", w ? 0 : SCORE); }
"""


def changed(project, path, before, **options):
    after = project.identity(path, **options)
    return [label for label in before if before[label] != after[label]]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_compiled_solver(project):
    project.write("main.cpp", MAIN.replace("SCORE", "5"))
    tables = "[params]\nwidth = { default = 1 }"
    path = project.study(build="g++ -g *.cpp", run="./a.out", tables=tables)
    first, before = project.prepare(path), project.info.identity
    assert "'widht'" in project.warnings[0]
    moved = shutil.copytree(project.home, project.home.with_name("moved"))
    assert changed(project, moved / path.name, before) == []
    project.write("main.cpp", MAIN.replace("SCORE", "6"))
    assert changed(project, path, before) == ["solver"]
    assert [each.run(project.task()).score for each in (first, project.objective)] == [5, 6]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("main.py", ["solver"]),
        ("lib/deep.py", ["solver"]),
        ("scorer.sh", ["scorer"]),
        ("in/0002.txt", ["instances"]),
        ("weights.txt", ["solver"]),
        ("unused.py", []),
        ("run.log", []),
    ],
)
def test_what_makes_another_study(project, name, labels):
    project.write("main.py", '"""Unlike unused.py."""\nimport lib.helper')
    project.write("lib/helper.py", "from . import deep")
    for empty in ("lib/deep.py", "unused.py", "run.log", "weights.txt"):
        project.write(empty, "")
    path = project.study(scorer="echo 1", run=project.python + " main.py weights.txt --log run.log")
    before = project.identity(path)
    project.write(name, (project.home / name).read_text() + "\n# edited")
    assert changed(project, path, before) == labels


def test_commands_keep_the_form_of_stored_studies(project):
    step = {"label": "solver", "words": ("sh", "solver.sh"), "folder": ".", "stdin": "{input}"}
    step |= {"stdout": None, "stderr": None, "scored": True}
    assert project.identity(project.study("true"))["commands"] == [step]


def test_the_run_length_makes_another_study(project):
    path = project.study("true")
    assert changed(project, path, project.identity(path), iterations=9) == ["run length"]


def test_an_edit_in_mid_study_does_not_reach_the_runs(project):
    project.write("main.py", "import helper; print('Score =', helper.SCORE)")
    project.write("helper.py", "import sys; SCORE = open(sys.path[0] + '/data').read()")
    project.write("data", "5")
    objective = project.prepare(project.study(run=project.python + " main.py"))
    project.write("helper.py", "SCORE = 6")
    (project.home / "main.py").unlink()
    assert objective.run(project.task()).score == 5


def test_a_script_that_writes_beside_itself_runs_in_place(project):
    assert project.run('echo ran > "$(dirname "$0")/note"; echo Score = 1').ok
    assert (project.home / "note").read_text() == "ran\n"
    project.write("solver.sh", "echo Score = 2")
    with pytest.raises(InputError, match="changed during the study"):
        project.objective.run(project.task())


def test_an_edit_behind_a_wrapper_stops_the_study(project):
    project.write("inner", "#!/bin/sh\necho Score = 5")
    assert project.run("./inner").score == 5
    project.write("inner", "#!/bin/sh\necho Score = 5")
    assert project.objective.run(project.task()).score == 5
    project.write("inner", "#!/bin/sh\necho Score = 66")
    with pytest.raises(InputError, match="inner changed during the study"):
        project.objective.run(project.task())


def test_an_edit_to_a_data_file_stops_the_study_unless_the_solver_writes_it(project):
    project.write("weights", "5")
    project.write("tally", "")
    solver = 'echo ran >> "$2"; echo Score = "$(cat "$1")"'
    assert project.run(solver, run="sh solver.sh weights tally").score == 5
    assert project.objective.run(project.task()).score == 5
    project.write("weights", "66")
    with pytest.raises(InputError, match="weights changed during the study"):
        project.objective.run(project.task())


def test_an_edit_during_a_run_discards_that_run(project):
    with pytest.raises(InputError, match=r"0000.txt changed during the study"):
        project.run("echo 99 > in/0000.txt; echo Score = 1")


def test_a_run_that_an_identical_rebuild_broke_is_repeated(project):
    project.write("inner", "#!/bin/sh\necho Score = 5")
    rebuilding = "[ -e once ] || { touch once; cp -p inner new; mv new inner; exit 126; }; ./inner"
    assert project.run(rebuilding).score == 5
