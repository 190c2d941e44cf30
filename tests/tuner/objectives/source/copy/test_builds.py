"""Which programs are built, where, and how often."""

import os
import pickle
import shutil
import subprocess
import tempfile
from contextlib import closing

import pytest

from solvers.common.errors import InputError
from tuner.core.parameters import defaults_of
from tuner.core.runs import Status
from tuner.execution.dask.bundle import Bundle, unpack
from tuner.execution.pool import LocalPool

PRINTS = 'print("Score =", <<t0=1.5>> + <<k=2>>)\n'
SIZED = r"""
    int printf(const char *, ...);
    #define SIZE <<size=4>>
    char cells[SIZE];
    int main(void) { printf("Score = %f\n", sizeof cells + <<t0=0.5>>); }
"""


def keeping(log, name="main.py"):
    """A build step that adds the source that it is given to a file."""
    return f"""sh -c 'cat {name} >> "$0"' {log}"""


def test_a_submitted_program_has_literals_and_is_built_once(solver, tmp_path):
    text = 'import os; print("Score =", <<t0=1.5>> + len(set(os.environ) & {"t0", "env_k"}))\n'
    text += 'assert int(os.environ.get("env_k", "<<env_k=2>>")) == 3\n'
    solver.prepare({"main.py": text}, keeping(log := tmp_path / "log"))
    log.unlink()
    assert [solver.score(t0=t0, env_k=3) for t0 in (4.0, 8.0)] == [5.0, 9.0]
    assert not log.exists()
    task = solver.task(submitted=True, t0=0.25, env_k=3)
    with closing(LocalPool(solver.objective, 2)) as pool:
        futures = [pool.submit(task) for _ in range(4)]
        assert [future.result().score for future in futures] == [0.25] * 4
    assert solver.objective.run(task).score == 0.25  # It outlasts the worker that built it.
    original = (solver.home / "main.py").read_text()
    assert log.read_text() == original.replace("1.5", "0.25").replace('"2"', '"3"')


def test_twins_change_together(solver):
    solver.prepare({"main.py": "print('Score =', 10 * <<k=2>> + <<twin=3>>)"})
    assert [solver.score(k=3), solver.score(k=4, submitted=True)] == [34, 45]


def test_the_solver_as_it_stands_is_the_untouched_source(solver):
    assert solver.prepare({"main.py": PRINTS}).own_values == frozenset()
    assert solver.prepare({"main.py": PRINTS}, k=5).own_values == {"t0", "k"}
    assert (solver.score(), solver.score(unset=("t0", "k"))) == (6.5, 3.5)


def test_an_array_size_is_built_for_each_value_and_old_builds_go(solver, tmp_path, monkeypatch):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    build = [keeping(log := tmp_path / "log", "main.c"), "gcc main.c"]
    solver.prepare({"main.c": SIZED}, build, "./a.out", needs="gcc")
    (warning,) = solver.warnings
    assert warning.startswith("size at main.c:2 must be known when the solver is compiled.")
    log.unlink()
    assert [solver.score(size=6, t0=t0) for t0 in (0.25, 0.75)] == [6.25, 6.75]
    assert log.read_text().count("int main") == 1
    other_worker = pickle.loads(pickle.dumps(solver.objective))
    assert other_worker.run(solver.task(size=6)).score == 6.5
    assert [solver.score(size=size) for size in range(7, 19)] == [n + 0.5 for n in range(7, 19)]
    # The original, the search's, the one in use, and eight more.
    assert len([p for p in temp.glob("*/*/root") if p.is_dir()]) == 11
    assert other_worker.run(solver.task(size=6)).score == 6.5
    failed = solver.objective.run(solver.task(size=-1))
    assert failed.status is Status.CRASH
    assert failed.reason == "with these values, the build step `gcc main.c` exited with code 1"
    assert "main.c:3:" in failed.stderr
    solver.objective.close()
    assert list(temp.iterdir()) == []


def test_a_name_in_a_python_pattern_would_match_everything(solver):
    text = "match 5:\n case <<k=3>>: print('Score = 1')\n case _: print('Score = 2')\n"
    solver.prepare({"main.py": text})
    assert [solver.score(k=4), solver.score(k=5)] == [2, 1]


def test_make_rebuilds_and_nothing_of_the_users_is_written(solver, tmp_path):
    solver.write("Makefile", f"bin/a: main.c\n\tcd '{solver.home}' && gcc main.c -o bin/a\n")
    stale = solver.write("bin/a", "#!/bin/sh\necho Score = 0\n")
    os.utime(stale, (4e9, 4e9))
    solver.write("../lib/other.h", "#define OTHER 10\n")
    solver.write("../shared", "")
    for number in range(300):
        solver.write(f"out/{number:04}.txt", "old")
    files = {
        "main.c": '#include "../lib/x.h"\n#include <stdio.h>\n'
        'int main(void) { fopen("out/0000.txt", "w"); printf("Score = %f", X + OTHER); }',
        "../lib/x.h": '#include "other.h"\n#define X <<t0=0.5>>\n',
    }
    build = ["make", "sh -c 'echo new > ../shared'"]
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    solver.load(files, build, "bin/a")
    before = solver.snapshot()
    solver.objective.prepare(defaults_of(solver.parameters))
    assert [solver.score(t0=2.0), solver.score(t0=3.0, submitted=True)] == [12, 13]
    assert solver.snapshot() == before


def test_a_program_that_is_built_to_an_absolute_path_is_private_too(solver, tmp_path):
    text = SIZED.replace("<<size=4>>", "4")
    program = str(tmp_path / "program")
    solver.prepare({"main.c": text}, f"gcc main.c -o {program}", program, needs="gcc")
    assert [solver.score(t0=2.0, submitted=True), solver.score(t0=1.0)] == [6, 5]
    assert not os.path.exists(program)
    with pytest.raises(InputError, match=f"every build writes {program}, but"):
        solver.prepare({"main.c": text}, f"sh -c 'gcc main.c -o {program}'", program)


def test_cargo_finds_its_library_and_a_dependency_beside_the_project(solver):
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    solver.write("Cargo.toml", package.format("s") + '[dependencies]\none = {path = "../one"}')
    solver.write("../one/Cargo.toml", package.format("one"))
    solver.write("../one/src/lib.rs", "pub const ONE: f64 = 1.0;")
    files = {
        "src/main.rs": 'use s::T; fn main() { println!("Score = {}", T + one::ONE); }',
        "src/lib.rs": "pub const T: f64 = <<t0=0.5>>;",
    }
    solver.prepare(files, run="cargo run --offline", needs="cargo")
    assert (solver.warnings, solver.score(t0=2.0)) == ([], 3)
    assert {path.name for path in solver.home.iterdir()} == {"Cargo.toml", "in", "src"}


def test_a_constant_of_a_template_is_never_read_before_it_is_set(solver):
    text = """
        #include <cstdio>
        template <int N> struct Schedule { static constexpr double HOT = N * <<t0=0.5>>; };
        double early = Schedule<2>::HOT;
        int main() { std::printf("Score = %f", early); }
    """
    solver.prepare({"main.cpp": text}, "g++ -std=c++17 main.cpp", "./a.out", needs="g++")
    assert solver.score(t0=3.0) == 6


def test_numbas_cache_keeps_no_old_value(solver):
    text = """
        from numba import njit
        HOT = <<t0=0.5>>
        TWICE = 2 * HOT
        @njit("f8()", cache=True)
        def f():
            return TWICE + <<k=1>>
        print("Score =", f() + 100 * len(f.stats.cache_hits))
    """
    solver.prepare({"main.py": text}, run=solver.python.replace("-S", "main.py"))
    assert [solver.score(), solver.score(t0=2.0, k=3)] == [2, 107]


def test_a_scorer_is_built_once(solver, tmp_path):
    log = tmp_path / "log"
    solver.write("compile.sh", f"echo x >> {log}; echo 'cat \"$1\"' > $2")
    solver.prepare({"main.py": PRINTS}, "sh compile.sh -o vis.sh", score="sh vis.sh {output}")
    assert [solver.score(k=1), solver.score(k=4, submitted=True)] == [2.5, 5.5]
    assert log.read_text() == "x\n"


def test_commands_that_run_another_program_are_refused(solver):
    solver.write("old.py", "print('Score = 1')")
    with pytest.raises(InputError, match=r"study.toml: the solver's commands do not use main.py"):
        solver.prepare({"main.py": PRINTS}, run=f"{solver.python} old.py")


def test_the_users_own_compile_error_is_shown_at_its_place(solver):
    text = "int seed = <<seed=1>>;\nint main(void) { return missing + <<k=1>>; }\n"
    with pytest.raises(InputError, match=r"main.c:2:25: error: .missing. undeclared"):
        solver.prepare({"main.c": text}, "gcc main.c", "./a.out", needs="gcc")


def test_a_failure_names_the_users_files_and_the_values_to_write(solver):
    solver.prepare({"main.py": "seed = <<seed=4>>\nprint('Score =', 1 / <<k=2>> + seed)\n"})
    task = solver.task(k=0, seed=1)
    assert f'File "{solver.home}/main.py", line 2' in solver.objective.run(task).stderr
    replay = solver.objective.replay(task)
    assert replay.endswith("# after a build with 0 for 2 at main.py:2, 4 ^ 1 for 4 at main.py:1")
    assert subprocess.check_output(["sh", "-c", replay], text=True) == "Score = 4.5\n"


def test_a_seed_never_becomes_zero(solver):
    solver.prepare({"main.py": "print('Score =', <<seed=42>> + <<k=0>>)"})
    assert solver.score(seed=42) == (1 << 31) - 1


def test_a_seed_that_must_be_constant_is_left_alone(solver):
    text = SIZED.replace("size=", "seed=")
    solver.prepare({"main.c": text}, "gcc main.c", "./a.out", needs="gcc")
    assert solver.warnings[0].startswith("The seed at main.c:2 cannot be changed at run time")
    assert solver.score(seed=1, t0=2.0) == 6


def test_the_identity_follows_the_code_but_not_comments_or_our_folder(solver):
    def identity(text, header="#define ONE 1\n"):
        solver.write("vis.c", "char *p = __FILE__; int main(void) {}")
        build = ["gcc -g main.c", """sh -c 'gcc "$PWD/vis.c" -o vis'"""]
        files = {"main.c": '#include "x.h"\n' + text, "x.h": header}
        return solver.prepare(files, build, "./a.out", "./vis", needs="gcc").identity

    text = "int main(void) { return <<k=0>> * ONE; }\n"
    first = identity(text)
    assert identity("// Anneal.\n\n" + text.replace("{", "{ /* now */\n")) == first
    changed = identity(text, "#define ONE 2\n")
    assert [label for label in first if changed[label] != first[label]] == ["solver"]


def test_a_file_that_a_run_reads_is_a_dependency_by_the_users_name(solver):
    table = solver.write("../table.txt", "5").resolve()
    text = "print('Score =', <<k=1>> + int(open('../table.txt').read()))"
    solver.prepare({"main.py": text})
    names = solver.objective.run(solver.task(k=2)).dependencies or []
    if not names:
        pytest.skip("this system does not show which files a process opens")
    assert names[-2:] == [str(table), f"environment variables in {table}"]
    before = solver.objective.dependency_digest(str(table))
    table.write_text("6")
    assert solver.objective.dependency_digest(str(table)) != before


def test_check_sees_each_parameter_change_the_answer(solver):
    report = solver.load({"main.py": PRINTS}).inspect(solver.parameters)
    assert (report.faults, report.warnings) == ([], [])
    assert "k=4 changes the answer: score 5.5" in report.lines


def test_it_runs_on_another_machine(solver, tmp_path, monkeypatch):
    solver.prepare({"main.py": PRINTS})
    with closing(Bundle(solver.objective, defaults_of(solver.parameters), [])) as bundle:
        (tmp_path / "bundle").write_bytes(b"".join(chunk for _, chunk in bundle.chunks()))
    shutil.rmtree(solver.home)
    monkeypatch.chdir(tmp_path)
    objective, defaults = unpack(tmp_path / "bundle", tmp_path / "there")
    with closing(objective):
        objective.prepare(defaults)
        assert objective.run(solver.task(k=7)).score == 8.5
