"""Whatever Optuna or its dashboard writes to study.log, our runs and our answer stay right."""

import shutil

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

import tuner
from tests.simulated import ONE_PARAMETER, Simulated, bowl, simulate


def enqueue(study, storage):
    study.enqueue_trial({"x": 0.5})


def add_a_trial(study, storage):
    study.add_trial(optuna.trial.create_trial(value=-1e9))


def write_notes(study, storage):
    study.set_user_attr("note", "mine")
    storage.set_study_system_attr(0, "dashboard:note_ver", 1)


def overwrite_our_attributes(study, storage):
    for name in study.user_attrs:
        study.set_user_attr(name, "mine")
    for name in storage.get_study_system_attrs(0):
        storage.set_study_system_attr(0, name, "mine")


def fail_running_trials(study, storage):
    study.ask()
    for trial in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(trial.number, state=TrialState.FAIL)


def run_another_study(study, storage):
    other = optuna.create_study(storage=storage, study_name="other")
    other.optimize(lambda trial: trial.suggest_float("y", 0, 1), n_trials=3)


def rename(study, storage):
    optuna.create_study(storage=storage, study_name="renamed").add_trials(study.trials)
    optuna.delete_study(study_name=study.study_name, storage=storage)


ACTIONS = [
    enqueue,
    add_a_trial,
    write_notes,
    overwrite_our_attributes,
    fail_running_trials,
    run_another_study,
    rename,
]


def opened(folder):
    storage = JournalStorage(JournalFileBackend(str(folder / "study.log")))
    return optuna.load_study(study_name=None, storage=storage), storage


def tune(folder, runs, **options):
    return simulate(Simulated(bowl), ONE_PARAMETER, runs=runs, out=folder, **options)


def assert_same(result, expected):
    assert result.runs.equals(expected.runs)
    assert (result.verdict, result.params) == ("improved", expected.params)
    assert result.gain == expected.gain


@pytest.fixture(scope="module", autouse=True)
def no_files():
    """Pages take far longer than these studies."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tuner.reporting.view.View.write_files", lambda self, folder: None)
        yield


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """A study of 40 runs, and a copy of it that was resumed to 52."""
    home = tmp_path_factory.mktemp("undisturbed")
    first = tune(home / "first", 40)
    return first, tune(shutil.copytree(first.folder, home / "resumed"), 52)


@pytest.mark.parametrize("action", ACTIONS)
def test_after_a_study(action, undisturbed, tmp_path):
    first, resumed = undisturbed
    folder = shutil.copytree(first.folder, tmp_path / "out")
    action(*opened(folder))
    assert_same(tuner.report(folder), first)
    assert_same(tune(folder, 52), resumed)
    assert_same(tuner.report(folder), resumed)
    ours = opened(folder)[0].trials
    assert [trial.value for trial in ours] == [t.value for t in opened(resumed.folder)[0].trials]


@pytest.mark.parametrize("action", ACTIONS)
def test_during_a_study(action, undisturbed, tmp_path):
    waiting = [action]

    def on_progress(progress):
        if progress.runs >= 20 and waiting:
            waiting.pop()(*opened(tmp_path))

    assert_same(tune(tmp_path, 40, on_progress=on_progress), undisturbed[0])
    assert not waiting
    assert_same(tuner.report(tmp_path), undisturbed[0])


def test_resuming_keeps_a_copy_of_the_other_programs_work(undisturbed, tmp_path):
    folder = shutil.copytree(undisturbed[0].folder, tmp_path / "out")
    run_another_study(*opened(folder))
    journal, said = (folder / "study.log").read_bytes(), []
    tune(folder, 40, on_message=said.append)
    assert (folder / "study.kept-1.log").read_bytes() == journal
    assert "study.kept-1.log" in said[0]
