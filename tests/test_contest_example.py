import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tuner

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.skipif(
    not (shutil.which("g++") and shutil.which("make")), reason="needs g++ and make"
)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "contest"
    shutil.copytree(ROOT / "studies/contest", folder, ignore=shutil.ignore_patterns("build"))
    return folder


def run(folder, *words, **options):
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True, **options)


def score(folder, answer):
    run(folder, "make")
    (folder / "answer.txt").write_text(answer)
    return run(folder, "build/vis", "in/0003.txt", "answer.txt").stdout


def test_tuning_mends_a_poor_start(example):
    study = example / "hot.toml"
    study.write_text((example / "study.toml").read_text().replace("= 100 }", "= 20000 }"))
    source = example / "main.cpp"
    source.write_text(source.read_text().replace('"T0", 100', '"T0", 20000'))
    tuner.tune(study, runs=80, iterations=20_000, jobs=1, out=example / "report")
    best = json.loads((example / "report/best.json").read_text())
    assert best["verdict"] == "improved" and best["params"]["T0"] < 20000


def test_solver_and_scorer_agree(example):
    run(example, "make")
    instance = (example / "in/0003.txt").read_text()
    first, again, other = (
        run(example, "build/main", input=instance, env={"ITERATIONS": "9000", "SEED": seed})
        for seed in "112"
    )
    assert first.stdout == again.stdout != other.stdout
    assert score(example, first.stdout) == first.stderr != "Score = 1\n"


@pytest.mark.parametrize(
    ("answer", "reason"), [("", "expected"), ("0 1 0", "outside"), ("1 1 0 1 1 0", "taken")]
)
def test_invalid_answer_scores_zero(example, answer, reason):
    assert re.fullmatch(rf".*{reason}.*\nScore = 0\n", score(example, answer))


def test_generator_made_the_instances(example):
    run(example, "make", "build/gen")
    run(example, "build/gen", "again", "32")
    for file in (example / "in").iterdir():
        assert (example / "again" / file.name).read_text() == file.read_text()


def test_example_and_manual_have_the_starters_lines():
    starter = (ROOT / "tuner/scaffold/starters/main.cpp").read_text()
    _, schedule, _, trace, _ = re.split(r"// ---- .* ----\n", starter)
    solver = (ROOT / "studies/contest/main.cpp").read_text()
    assert schedule in solver and trace in solver
    assert schedule in (ROOT / "docs/tutorial/commands.md").read_text()
