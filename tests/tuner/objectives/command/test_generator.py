"""Instances that are made from seeds, by a generator or by the tester itself."""

import shlex
import subprocess
from dataclasses import replace

import pytest

import tuner
from solvers.common.errors import InputError
from tuner.core.cases import Cases, Seeding
from tuner.core.generated import Endless
from tuner.core.runs import Case
from tuner.objectives.command import generator

ECHO = "read n; echo Score = $n"  # The instance is its own score.
NEEDS_X = "read n; echo Score = $((n % 7 + 1000 + (x - 70) * (x - 70)))"
X = '[params]\nx = { default = 20, low = 0, high = 100, type = "int" }'
ATCODER = 'mkdir -p in; read seed < "$1"; echo $((seed + 1)) > in/0000.txt; echo a table'
PAHCER = r"""
[problem]
objective = "Min"
score_regex = 'Score = (?P<score>\d+)'
[test]
start_seed = 0
end_seed = 4
[[test.test_steps]]
program = "sh"
args = ["solver.sh"]
stdin = "./{folder}/{{SEED04}}.txt"
"""


def without_files(path):
    path.write_text(path.read_text().replace('instances = ["in/*.txt"]', ""))
    return path


def task_on(project, seed):
    return replace(project.task(), case=Case(f"seed-{seed}", 7))


def run_tune(study, **options):
    return tuner.tune(study, in_process=True, **{"runs": 60, **options})


@pytest.mark.parametrize(
    ("generate", "script"),
    [
        ("sh gen.sh {seed}", "echo $(($1 + $(cat data/step.txt)))"),
        ("sh gen.sh {seed} {output}", 'echo $(($1 + 1)) > "$2"; echo done'),
        ("sh gen.sh {seed}", "echo $(($1 + 1)) > in/$1.txt"),
        ("sh gen.sh {seeds}", ATCODER),
        ("sh gen.sh {seeds} data/in2", 'echo $(($(cat "$1") + 1)) > $2/0000.txt'),
        ("sh gen.sh", "read seed; cd tools; echo $((seed + 1)) > in/0000.txt"),
        ("sh gen.sh {seed}", 'cd "$(dirname "$0")"; echo $1 > seeds.txt; sh atcoder.sh seeds.txt'),
        ("sh ../gen.sh {seed}", "echo $(($1 + 1))"),
    ],
)
def test_each_kind_of_generator_runs_and_replays_and_harms_no_file(project, generate, script):
    mine = ("seeds.txt", "tools/in/0000.txt", "data/in2/0000.txt", "data/step.txt")
    for name, text in {"gen.sh": script, "../gen.sh": script, **dict.fromkeys(mine, "1")}.items():
        project.write(name, text)
    project.write("atcoder.sh", ATCODER)
    study = project.study(ECHO, generate=generate)
    before = project.files()
    objective, task = project.prepare(study), task_on(project, 5_000_000)
    assert objective.run(task).score == 5_000_001
    assert objective.run(project.task(instance=1)).score == 4
    printed = subprocess.run(["sh", "-c", objective.replay(task)], capture_output=True, text=True)
    assert printed.stdout == "Score = 5000001\n"
    assert project.files() == before


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 5", "the same instance for 8 different seeds"),
        ("echo $1 $$", "two different instances for the seed 1000000"),
        ("echo oh no >&2; exit 3", r"seed 1000000, it exited with code 3\n  \| oh no"),
        ("true", "made no instance for the seed 1000000"),
        ("sleep 60", "timeout of 0.3 s; if it needs longer, raise score_timeout"),
    ],
)
def test_a_faulty_generator_is_refused(project, script, message):
    project.write("gen.sh", script)
    with pytest.raises(InputError, match=f"the generator `sh gen.sh {{seed}}`: .*{message}"):
        project.prepare(project.study(ECHO, generate="sh gen.sh {seed}", score_timeout=0.3))


def test_a_generator_is_not_sent_to_the_users_instances(project):
    generate = shlex.join(["echo", "{seeds}", f"--dir={project.home}/in"])
    with pytest.raises(InputError, match="could overwrite the instances in"):
        project.prepare(project.study(ECHO, generate=generate))


def test_a_later_fault_is_not_the_solvers(project):
    project.write("gen.sh", "test $1 != 5000000 && echo $1")
    objective = project.prepare(project.study(ECHO, generate="sh gen.sh {seed}"))
    with pytest.raises(InputError, match="with the seed 5000000, it exited with code 1"):
        objective.run(task_on(project, 5_000_000))


def test_the_generator_and_what_it_reads_are_in_the_identity(project):
    study = project.study(ECHO, generate="sh gen.sh {seed}")
    identities = []
    for script, size in [("", 1), ("", 1), ("", 2), ("# edited", 2)]:
        project.write("gen.sh", f"echo $1 $(cat size.txt) {script}")
        project.write("size.txt", str(size))
        identities.append(str(project.identity(study)))
    assert [identities.index(identity) for identity in identities] == [0, 0, 2, 3]


def test_an_instance_is_made_once_until_its_slot_is_needed(project, tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "_CACHE_BYTES", 32)  # four instances of eight bytes
    project.write("gen.sh", f"echo $1 | tee -a {tmp_path}/calls")
    spoil = 'read n; echo 0 > "$1"; echo Score = $n'
    study = project.study(spoil, run="sh solver.sh {input}", generate="sh gen.sh {seed}")
    objective = project.prepare(study)
    seeds = [5_000_000, 5_000_001, 5_000_000, 5_000_004, 5_000_001, 5_000_000]
    assert [objective.run(task_on(project, seed)).score for seed in seeds] == seeds
    calls = (tmp_path / "calls").read_text().split()[3:]
    assert calls == ["5000000", "5000001", "5000004", "5000000"]


def test_features_of_a_generated_instance(project):
    tables = "[features]\nn = { token = 1 }"
    objective = project.prepare(
        without_files(project.study(ECHO, tables=tables, generate="echo 3 {seed}"))
    )
    assert objective.features("seed-5000000") == {"n": 5_000_000}


@pytest.mark.parametrize("files", [0, 1, 5])
def test_no_validation_repeats_an_instance(files):
    given = [f"{number}.txt" for number in range(files)]
    cases = Cases.split(Endless(given), 3, Seeding.IGNORED)
    searched = [cases.for_search(block).instance for block in range(3000)]
    checked = [cases.for_validation(r, slot).instance for r in range(3) for slot in range(2000)]
    assert len(set(checked) - set(searched)) == len(checked)
    assert sorted(searched[: (files + 1) // 2] + checked[: files // 2]) == given


def test_a_check_goes_beyond_the_files_and_resumes(project):
    study = project.study(NEEDS_X, tables=X, generate="echo {seed}")
    run_tune(study)
    result = run_tune(study, runs=100)
    runs = result.runs
    check = runs[runs["phase"] == "check"]
    assert (result.verdict, len(runs)) == ("improved", 100)
    assert set(check["instance"].value_counts()) == {2}
    assert not set(check["instance"]) & set(runs[runs["phase"] == "search"]["instance"])
    assert {f"{number:04}.txt" for number in range(4)} < set(runs["instance"])
    assert "add instances" not in result.summary()


def test_strategies_share_their_instances(project):
    tables = '[strategies.a]\n[strategies.b]\ncommand.{} = "{}"'
    faster = tables.format("run", "sh -c 'read n; echo Score = $((n / 2))'")
    study = project.study(ECHO, tables=faster, generate="echo {seed}")
    runs = tuner.compare(study, runs=30, in_process=True).runs
    final = runs[runs["phase"] == "check"]["instance"].value_counts()
    assert len(final) > 10 and set(final) == {2}
    other = tables.format("generate", "echo 1{seed}")
    with pytest.raises(InputError, match="all must generate the same instances"):
        tuner.compare(project.study(ECHO, tables=other, generate="echo {seed}"), runs=30)


@pytest.mark.parametrize(("folder", "first"), [("in", 3), ("none", 1_000_001)])
def test_pahcer_with_a_generator_that_its_companion_builds(project, folder, first):
    project.write("solver.sh", ECHO)
    project.write("gen.txt", ATCODER)
    commands = '[command]\nbuild = "cp gen.txt gen.sh"\ngenerate = "sh gen.sh {seeds}"'
    project.write("anneal-tuner.toml", commands)
    objective = project.prepare(project.write("pahcer_config.toml", PAHCER.format(folder=folder)))
    assert objective.run(project.task()).score == first
    assert objective.run(task_on(project, 5_000_000)).score == 5_000_001


def test_the_seed_is_the_instance(project):
    project.write("tester.sh", 'echo "Score = $4.$($2)$(cat), RunTime = 12 ms"')
    project.write("a.sh", "echo 5")
    study = without_files(project.study(run='sh tester.sh -exec "sh a.sh" -seed {seed}', tables=X))
    runs = run_tune(study, runs=30).runs
    seeds = runs["instance"].str.removeprefix("seed-").astype(int)
    assert list(runs["score"]) == list(seeds + 0.5)
    check = runs["phase"] == "check"
    assert list(runs[check]["seed"]) == list(seeds[check])
    assert set(seeds[check].value_counts()) == {2}
    before = project.identity(study)
    project.write("a.sh", "echo 25")
    assert project.identity(study)["solver"] != before["solver"]


@pytest.mark.parametrize("run", ["./a.out", "./a.out {input} {seed}"])
def test_no_instances_and_no_way_to_make_them(project, run):
    with pytest.raises(InputError, match="no instances; put instances"):
        project.load(without_files(project.study(run=run)))


@pytest.mark.parametrize("answer", ["result.txt", '"$1.out"'])
def test_each_run_is_scored_on_its_own_answer(project, answer):
    commands = {"run": "sh solver.sh {input}", "score": "sh scorer.sh {input}"}
    solver, scorer = f"test $x = 0 || cat > {answer}", f"n=$(cat {answer}) && echo Score = $n"
    study = project.study(solver, scorer, X, generate="echo {seed}", **commands)
    objective, case = project.prepare(study), Case("seed-5000000", 7)
    outcomes = [objective.run(replace(project.task(x=x), case=case)) for x in (1, 0, 1)]
    assert [outcome.score for outcome in outcomes] == [5_000_000, None, 5_000_000]
