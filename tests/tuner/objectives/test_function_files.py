"""Files that a Python function opens by itself."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

import tuner
from solvers.common.errors import InputError

OPTIONS = {"direction": "minimize", "runs": 20, "in_process": True, "out": "report"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weight.txt").write_text("100")


def weighted(instance, seed, x=1.0):
    return float(Path("weight.txt").read_text()) + x


def test_an_edited_data_file_starts_a_new_study():
    tuner.tune(weighted, range(8), **OPTIONS)
    tuner.tune(weighted, range(8), **OPTIONS)
    assert not Path("report/earlier").exists()
    Path("weight.txt").write_text("5000")
    assert tuner.tune(weighted, range(8), **OPTIONS).runs["score"].min() > 5000


def test_an_edit_during_the_study_stops_it():
    def edit(progress):
        if progress.runs == 5:
            Path("weight.txt").write_text("5000")

    with pytest.raises(InputError, match=r"weight\.txt changed during the study"):
        tuner.tune(weighted, range(8), on_progress=edit, **OPTIONS)


def test_logs_and_the_answers_of_other_programs_are_no_dependencies():
    def wrapper(instance, seed, x=1.0):
        subprocess.run(f"echo {x} > weight.txt", shell=True, check=True)
        with Path("log.txt").open("a") as log:
            print(seed, file=log)
        return float(Path("weight.txt").read_text()) + 0 * len(Path("log.txt").read_text())

    tuner.tune(wrapper, range(8), **OPTIONS)
    result = tuner.tune(wrapper, range(8), **OPTIONS | {"runs": 30})
    assert set(result.runs["status"]) == {"ok"}
    assert not Path("report/earlier").exists()


@pytest.mark.parametrize("change", ["a new file", "a file dated ahead", "r+", "a variable"])
def test_other_changed_inputs_start_a_new_study(change, monkeypatch):
    mode = "r+" if change == "r+" else "r"

    def solver(instance, seed, x=1.0):
        weight = float(os.environ.get("EXTRA_WEIGHT", 0))
        for name in ("weight.txt", "extra.txt"):
            with suppress(FileNotFoundError), open(name, mode) as file:
                weight += float(file.read())
        return weight + x

    if change == "a file dated ahead":
        os.utime("weight.txt", (time.time() + 9999,) * 2)
    tuner.tune(solver, range(8), **OPTIONS)
    if change == "a variable":
        monkeypatch.setenv("EXTRA_WEIGHT", "5000")
    else:
        Path("extra.txt" if change == "a new file" else "weight.txt").write_text("5000")
    assert tuner.tune(solver, range(8), **OPTIONS).runs["score"].min() > 5000


def test_each_run_reads_its_own_answer_from_a_file_of_a_fixed_name():
    def solver(instance, seed, x=1.0):
        Path("answer.txt").write_text(str(100 + x))
        time.sleep(0.01)
        return float(Path("answer.txt").read_text())

    runs = tuner.tune(solver, range(8), direction="minimize", runs=40, jobs=2, out=False).runs
    assert list(runs["score"]) == pytest.approx(list(100 + runs["x"]))
