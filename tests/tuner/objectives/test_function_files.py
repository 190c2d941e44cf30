"""Files that a Python function opens by itself."""

import subprocess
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
