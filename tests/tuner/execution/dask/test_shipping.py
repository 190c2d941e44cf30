"""Which files go to the workers. None of this needs a cluster."""

import os
import subprocess
import sys
import time
from contextlib import closing
from importlib import import_module

import pytest

import tuner
from solvers import InputError
from tests.data import ROOT
from tuner.config.target import read_target
from tuner.core.runs import Case, Config, Task
from tuner.objectives.command.shipping import paths_to_ship
from tuner.objectives.loading import load_objective

PRIVATE = (
    ".env",
    ".git/hooks/x.c",
    "id_rsa",
    "notes.md",
    "deploy.py",
    "reports/a/b.rs",
    "out/0.txt",
)
PAHCER = r"""
[problem]
objective = "Max"
score_regex = 'Score = (?P<score>\d+)'
[test]
start_seed = 0
end_seed = 2
[[test.compile_steps]]
program = "{build}"
args = {arguments}
[[test.test_steps]]
program = "./a.out"
stdin = "./in/{{SEED}}.txt"
stdout = "./tools/out/{{SEED}}.txt"
[[test.test_steps]]
program = "{scorer}"
args = [{before}, "../in/{{SEED}}.txt", "./out/{{SEED}}.txt"]
current_dir = "./tools"
measure_time = false
"""


def objective_of(study):
    return load_objective(read_target(study, (), {}))[0]


def sent(project, study):
    for name in PRIVATE:
        project.write(name)
    paths = paths_to_ship(objective_of(study).spec, time.time())
    names = {os.path.relpath(path, project.home) for path in paths if path.is_file()}
    return {name for name in names if not name.startswith("in/")}


def test_a_script_brings_its_imports_its_data_and_the_programs_that_it_names(project):
    project.write("run.sh", "python3 main.py --table table.bin | ./judge")
    project.write("main.py", "import pkg.moves, json")
    project.write("judge", "#!/bin/sh")
    for name in ("pkg/moves.py", "pkg/unused.py", "weights.csv"):
        project.write(name)
    study = project.study('run = "sh run.sh weights.csv"')
    assert sent(project, study) == {"run.sh", "main.py", "pkg/moves.py", "judge", "weights.csv"}


def test_every_source_and_build_file_of_the_project_is_sent(project):
    project.write("Makefile", "submit:\n\tscp -i id_rsa main.cpp")
    sources = {"main.cpp", "deep/util.h", "src/output/mod.rs"}
    for name in sources:
        project.write(name)
    study = project.study('build = "make main"\nrun = "./main"')
    assert sent(project, study) == {"Makefile", *sources}


@pytest.mark.parametrize("private", [".secret/{}", ".{}", "../outside/{}"])
def test_a_hidden_or_outside_file_is_sent_only_if_a_command_names_it(project, private):
    header, script = private.format("key.h"), private.format("key.sh")
    (project.home / "link.h").symlink_to(project.write(header))
    (project.home / "link.sh").symlink_to(project.write(script))
    (project.home / "linked").symlink_to(project.write("../more/part.sh").parent)
    project.write("main.cpp", f'#include "{header}"')
    project.write("run.sh", f"sh {script}; sh link.sh; sh linked/part.sh")
    assert sent(project, project.study('run = "sh run.sh"')) == {"main.cpp", "run.sh"}
    study = project.study(f'build = "g++ {header} link.h"\nrun = "sh {script}"')
    assert sent(project, study) == {"main.cpp", "link.h", header, script}


def test_pahcers_tools_travel_as_source(project):
    crate = {"tools/Cargo.toml", "tools/Cargo.lock", "tools/src/bin/vis.rs"}
    for name in (*crate, "main.cpp", "tools/target/release/build/out.rs", "tools/out/0.txt"):
        project.write(name)
    config = PAHCER.format(build="g++", arguments=["main.cpp"], scorer="cargo", before='"run"')
    study = project.write("pahcer_config.toml", config)
    assert sent(project, study) == {"main.cpp", *crate}


def test_a_pahcer_project_runs_from_its_bundle_alone(project, tmp_path):
    pytest.importorskip("cloudpickle")
    from tuner.execution.dask.bundle import Bundle, unpack

    source = project.write("main.sh", "#!/bin/sh\necho $(($(cat) * 10))")
    project.write("tools/vis.sh", 'echo Score = $(($(cat "$1") + $(cat "$2")))')
    arguments = [str(source), "a.out"]  # A path that is spelt out must follow the files too.
    config = PAHCER.format(build="cp", arguments=arguments, scorer="sh", before='"vis.sh"')
    with closing(objective_of(project.write("pahcer_config.toml", config))) as here:
        here.prepare({})
        with closing(Bundle(here, {}, [])) as bundle:
            (tmp_path / "bundle").write_bytes(b"".join(chunk for _, chunk in bundle.chunks()))
    project.home.rename(tmp_path / "gone")
    there, defaults = unpack(tmp_path / "bundle", tmp_path / "worker")
    with closing(there):
        there.prepare(defaults)
        assert there.run(Task(Config({}), Case("1.txt", 0))).score == 44


def test_shipping_takes_folders_and_wildcards_but_no_hidden_file(project):
    pytest.importorskip("distributed")
    for name in ("data/a", "data/deep/b", "data/.key", "c.bin"):
        project.write(name)
    study = project.shell_study()
    study.write_text('scheduler = "127.0.0.1:1"\nship = ["data", "*.bin"]\n' + study.read_text())
    shipped = read_target(study, (), {}).settings.ship
    assert {os.path.basename(path) for path in shipped} == {"data", "a", "deep", "b", "c.bin"}
    with pytest.raises(InputError, match="nowhere: no such file or folder to ship"):
        read_target(study, (), {"ship": "nowhere"})


def test_a_key_that_a_build_file_mentions_is_not_sent(project):
    project.write("../keys/service.json", "secret")
    project.write("pyproject.toml", 'credentials-path = "../keys/service.json"')
    assert sent(project, project.shell_study()) == {"pyproject.toml", "solver.sh"}


@pytest.mark.parametrize("private", [".env", "../keys/key"])
def test_a_link_in_a_folder_sends_nothing_hidden_or_outside(project, private):
    pytest.importorskip("distributed")
    key, study = project.write(private), project.shell_study()
    project.write("data/a")
    (project.home / "data/link").symlink_to(key)
    (project.home / "data/folder").symlink_to(project.write("../more/b").parent)
    (project.home / "data/fine").symlink_to(project.write("table"))
    for pattern in ("data", "data/*"):
        options = {"scheduler": "127.0.0.1:1", "ship": str(project.home / pattern)}
        shipped = read_target(study, (), options).settings.ship
        assert {os.path.basename(path) for path in shipped} - {"data"} == {"a", "fine"}
    (project.home / "in/9.txt").symlink_to(key)
    with pytest.raises(InputError, match=r"9\.txt: this instance is a link.*--ship"):
        read_target(study, (), options)
    assert len(read_target(study, (), {**options, "ship": str(key)}).files) == 5


def test_a_problems_outside_helper_must_be_named(project):
    pytest.importorskip("distributed")
    from tuner.execution.dask.bundle import Bundle

    helper = project.write("../outside/private_helper.py", "KEY = 1")
    start = f"import sys; sys.path.append({str(helper.parent)!r}); import private_helper\n"
    ring = (ROOT / "tests/fixtures/format-1/project/ring.py").read_text()
    objective = objective_of(project.write("ring.py", start + ring))
    with pytest.raises(InputError, match=r"private_helper\.py: .*add --ship"):
        Bundle(objective, {}, [])
    with closing(Bundle(objective, {}, [helper])) as bundle:
        assert {path.name for path in bundle.files} == {"ring.py", helper.name}


def test_a_functions_modules_are_named(project, monkeypatch):
    pytest.importorskip("distributed")
    from tuner.execution.dask.bundle import Bundle

    module = project.write("sent_solver.py", "def solve(instance, seed, x=1.0):\n    return x")
    monkeypatch.syspath_prepend(project.home)
    target = read_target(import_module("sent_solver").solve, (), {"direction": "minimize"})
    with closing(load_objective(target)[0]) as objective:
        objective.prepare({"x": 1.0})
        with closing(Bundle(objective, {}, [])) as bundle:
            assert str(bundle).endswith(f"uses from {module}")


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install .*\[dask\]"):
        tuner.tune(project.shell_study(), scheduler="127.0.0.1:1")


def test_nothing_imports_dask_unless_asked():
    code = "import sys, tuner.cli, tuner.api.running; sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_generator_is_sent_and_must_make_the_same_instances_there(project):
    script = project.write("tools/gen.sh", "echo $1 $(cat size.txt)")
    project.write("size.txt", "1")
    study = project.shell_study(more='generate = "sh tools/gen.sh {seed}"')
    with closing(load_objective(read_target(study, (), {}))[0]) as objective:
        objective.prepare({"x": 20})
        moved, paths = objective.portable()
    assert script in paths
    project.write("size.txt", "2")
    with closing(moved), pytest.raises(InputError, match="makes other instances here"):
        moved.prepare({"x": 20})
