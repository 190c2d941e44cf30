"""The output folder and its journal."""

import json
import shutil
import sys
from pathlib import Path
from threading import Thread

import optuna
import pandas as pd
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.storages.journal import JournalFileBackend, JournalStorage

import tuner
from solvers import InputError
from tests.simulated import SCHEDULE, Simulated, simulate

FILES = ["best.json", "report.html", "runs.csv", "study.log", "trials.csv"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return simulate(runs=60, out=tmp_path_factory.mktemp("finished"))


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "study")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}


def in_optuna(folder):
    storage = JournalStorage(JournalFileBackend(str(folder / "study.log")))
    return optuna.load_study(study_name=None, storage=storage)


def test_files_and_columns_have_their_promised_names(folder):
    assert sorted(contents(folder)) == FILES
    names = list(SCHEDULE)
    runs, trials = pd.read_csv(folder / "runs.csv"), pd.read_csv(folder / "trials.csv")
    leading = ["trial", "instance", "seed", "phase", "status", "score", "seconds", *names]
    assert list(runs)[: len(leading)] == leading
    assert set(runs["phase"]) == {"defaults", "pilot", "search", "check"}
    assert dict(zip(trials["trial"], trials["runs"], strict=True)) == dict(
        runs["trial"].value_counts()
    )
    best = json.loads((folder / "best.json").read_text())
    assert list(best["params"]) == list(best["candidate"]) == names
    assert best["gain"]["low"] < best["gain"]["mean"] < best["gain"]["high"]


def test_optuna_sees_every_trial_finished(folder):
    study, rows = in_optuna(folder), pd.read_csv(folder / "trials.csv")
    assert study.user_attrs["anneal_tuner_format"] == 2
    assert {trial.state.name for trial in study.trials} == {"COMPLETE"}
    assert [trial.params["T0"] for trial in study.trials] == pytest.approx(list(rows["T0"]))
    assert [trial.value for trial in study.trials] == pytest.approx(list(rows["mean_score"]))


def test_optuna_reads_integers_choices_and_failures(tmp_path):
    parameters = {
        "depth": {"default": -3, "type": "int", "low": -9, "high": 9},
        "style": {"default": "a", "choices": ["a", "b"]},
    }
    solver = Simulated(lambda params, instance, rng: 1 if params["style"] == "a" else None)
    simulate(solver, parameters, runs=30, out=tmp_path)
    seen = {(trial.params["style"], trial.state.name) for trial in in_optuna(tmp_path).trials}
    assert seen == {("a", "COMPLETE"), ("b", "FAIL")}


def test_optuna_sees_the_true_ranges(tmp_path):
    parameters = {
        "T0": 50,
        "paramA": {"default": 1, "low": 0, "high": 2},
        "paramB": {"default": 4, "low": 0, "high": 8},
        "rate": {"default": 0.01, "low": 1e-4, "high": 0.5, "log": True},
        "depth": {"default": 3, "type": "int", "low": 1, "high": 9},
        "style": {"default": "a", "choices": ["a", "b"]},
        "mix_flip": 1,
        "mix_swap": 3,
    }
    simulate(params=parameters, runs=120, out=tmp_path)
    study = in_optuna(tmp_path)
    assert optuna.search_space.intersection_search_space(study.trials) == {
        "T0": study.trials[0].distributions["T0"],
        "paramA": FloatDistribution(0, 2),
        "paramB": FloatDistribution(0, 8),
        "rate": FloatDistribution(1e-4, 0.5, log=True),
        "depth": IntDistribution(1, 9),
        "style": CategoricalDistribution(["a", "b"]),
        "mix_flip": FloatDistribution(0, 1),
        "mix_swap": FloatDistribution(0, 1),
    }
    assert study.trials[0].distributions["T0"].log


def test_a_range_that_we_chose_grows_with_the_search(tmp_path):
    solver = Simulated(lambda params, instance, rng: 1 + 1 / params["x"] + rng.random() / 1e3)
    result = simulate(solver, {"x": 1}, runs=120, out=tmp_path)
    first, *_, last = (trial.distributions["x"] for trial in in_optuna(tmp_path).trials)
    assert first == FloatDistribution(0.25, 4, log=True)
    assert last.log
    assert last.high >= result.runs["x"].max() > 4


def test_report_rebuilds_the_tables_from_the_journal_alone(folder):
    before = contents(folder)
    for name in set(FILES) - {"study.log"}:
        (folder / name).unlink()
    tuner.report(folder)
    after = contents(folder)
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in ("best.json", "runs.csv", "trials.csv"))


@pytest.mark.parametrize("share", [0.0001, 0.01, 0.5, 0.97])
def test_a_journal_torn_anywhere_is_resumed(folder, share):
    whole = (folder / "study.log").read_bytes()
    (folder / "study.log").write_bytes(whole[: int(len(whole) * share)].rstrip(b"\n"))
    solver = Simulated()
    result = simulate(solver, runs=60, out=folder)
    kept = whole[: int(len(whole) * share)].rstrip(b"\n").rpartition(b"\n")[0].count(b'"outcome"')
    assert (solver.calls, len(result.runs)) == (60 - kept, 60)
    assert all(trial.state.is_finished() for trial in in_optuna(folder).trials)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"op_code":6', b'"op_code"', r"study.log, line \d+: damaged"),
        (b'format":2', b'format":3', "format 3; upgrade"),
    ],
)
def test_a_journal_that_cannot_be_read_is_left_alone(folder, old, new, message):
    journal = folder / "study.log"
    journal.write_bytes(journal.read_bytes().replace(old, new, 1))
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        simulate(runs=70, out=folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"solver": Simulated(version="2")}, "solver"),
        ({"params": {**SCHEDULE, "paramB": 3}}, "parameters"),
        ({"seed": 1}, "seed"),
    ],
)
def test_a_changed_study_is_set_aside_whole(folder, change, label):
    before, said = contents(folder), []
    result = simulate(**change, runs=10, out=folder, on_message=said.append)
    assert contents(folder / "earlier" / "1") == before
    assert len(result.runs) == 10
    assert f"Changed: {label}." in said[0]


@pytest.mark.parametrize("name", FILES)
def test_a_foreign_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: this file is not from a study"):
        simulate(runs=10, out=tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_report_needs_a_study(tmp_path):
    with pytest.raises(InputError, match="no study here"):
        tuner.report(tmp_path)


def test_an_empty_journal_is_no_licence_to_overwrite(tmp_path):
    (tmp_path / "study.log").touch()
    (tmp_path / "best.json").write_text("mine")
    with pytest.raises(InputError, match=r"best.json: this file is not from a study"):
        simulate(runs=10, out=tmp_path)


def test_a_file_that_the_user_edited_is_kept_and_a_kills_scratch_is_not(folder):
    before = contents(folder)
    (folder / "runs.csv").write_text("my notes")
    (folder / ".anneal-tuner-0123.tmp").touch()
    for _ in range(2):
        tuner.report(folder)
    after = contents(folder)
    assert (after.pop("runs.kept-1.csv"), after["runs.csv"]) == (b"my notes", before["runs.csv"])
    assert after.keys() == before.keys()
    assert not list(folder.glob("*.tmp"))


def test_a_kill_while_a_study_is_set_aside_does_not_split_it(folder, monkeypatch):
    before, rename = contents(folder), Path.rename

    def dying(path, target):
        return sys.exit() if path.name == "trials.csv" else rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "rename", dying)
        simulate(seed=1, runs=3, out=folder)
    simulate(seed=1, runs=3, out=folder)
    assert contents(folder / "earlier" / "1") == before


def test_a_slow_report_cannot_undo_the_answer_of_a_job_that_ends(folder, monkeypatch):
    write, job = tuner.TuneResult.write_files, Thread(target=lambda: simulate(runs=62, out=folder))

    def late(result, folder):
        if len(result.runs) == 60:
            job.start()
            job.join(1.5)
        write(result, folder)

    monkeypatch.setattr(tuner.TuneResult, "write_files", late)
    tuner.report(folder)
    job.join()
    assert json.loads((folder / "best.json").read_text())["runs"] == 62


def test_a_job_whose_folder_is_deleted_says_so(tmp_path):
    with pytest.raises(InputError, match=r"study.log: it was moved, replaced or deleted"):
        simulate(runs=10, out=tmp_path, on_progress=lambda _: shutil.rmtree(tmp_path, True))


def test_a_second_job_is_refused_before_it_builds(folder, tmp_path):
    (tmp_path / "s.toml").write_text(
        'instances = "s.toml"\n[command]\nbuild = "touch built"\nrun = "echo {x}"\n'
        'direction = "maximize"\n[params]\nx = { default = 1 }\n'
    )

    def second_job(progress):
        with pytest.raises(InputError, match="another anneal-tuner is running"):
            tuner.tune(tmp_path / "s.toml", out=folder)
        refused.append(progress)

    refused = []
    simulate(runs=61, out=folder, on_progress=second_job)
    assert refused
    assert not (tmp_path / "built").exists()
