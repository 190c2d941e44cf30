"""A job that is stopped anywhere ends as if it had not been. A cut journal stands for a kill."""

import random
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

import tuner
from solvers import InputError
from tests.simulated import ONE_PARAMETER, SCHEDULE, InlinePool, Simulated, bowl, simulated_study
from tests.tuner.adapting.test_formulas import Sized, following
from tests.tuner.comparing.lineups import compared, of_moves
from tests.tuner.sweeping.solver import swept
from tuner import resuming
from tuner.api import running as api
from tuner.execution.runner import Runner
from tuner.jobs.sweep.lengths import ITERATIONS, Ladder
from tuner.storage.store import Store


def tuned(out, solver=None, parameters=SCHEDULE, pool=InlinePool, **options):
    study = simulated_study(solver, parameters, **{"out": out, "runs": 70, "jobs": 1, **options})
    return api.tune_study(study, new_pool=pool)


JOBS = {
    "tune": tuned,
    "tpe": lambda out: tuned(out, sampler="tpe"),
    "formulas": lambda out: tuned(
        out, Sized(following(1), from_output=True), SCHEDULE[:5], runs=170
    ),
    "compare": lambda out: compared(of_moves("core", "core+harm"), out=out, runs=70, jobs=1),
    "sweep": lambda out: swept(out, ladder=Ladder(ITERATIONS, [1000, 16000]), runs=100),
}


@pytest.fixture
def no_files(monkeypatch):
    """Pages take far longer than these studies."""
    for module in ("tuner.api.running", "tuner.api.comparing"):
        monkeypatch.setattr(f"{module}.write_files", lambda result: None)
    monkeypatch.setattr("tuner.api.sweeping.write_sweep", lambda result: result)


def record(folder):
    """Return a journal's count of runs, and its trials with their runs."""
    store = Store(folder / "study.log")
    return store.run_count, store.trials


def cut(journal, share, folder):
    folder.mkdir(exist_ok=True)
    (folder / "study.log").write_bytes(journal[: int(share * len(journal))])
    return folder


def journal_of(result):
    return (result.folder / "study.log").read_bytes()


@pytest.mark.parametrize("job", JOBS)
def test_kill_after_kill_changes_nothing(job, tmp_path, no_files):
    whole = JOBS[job](tmp_path / "whole")
    journal = journal_of(whole)
    for share in (0.1, 0.45, 0.7, 0.93):
        resumed = JOBS[job](cut(journal, share, tmp_path / "killed"))
        assert record(resumed.folder) == record(whole.folder)
        assert resumed.store.trials == whole.store.trials
        journal = journal_of(resumed)


def test_nor_does_a_head_start_that_is_read_anew_from_the_stopped_study(tmp_path, no_files):
    def from_itself():
        start = tuner.TuneResult(Store(tmp_path / "study.log"), tmp_path).head_start()
        study = simulated_study(Simulated(version="2"), out=tmp_path, runs=70, jobs=1)
        return api.tune_study(study, new_pool=InlinePool, start=start)

    tuned(tmp_path)
    journal, whole = journal_of(from_itself()), record(tmp_path)
    cut(journal, 0.6, tmp_path)
    assert record(from_itself().folder) == whole


class Unruly(InlinePool):
    """Finishes runs in any order, and is stopped by Ctrl-C with some under way."""

    def __init__(self, objective, jobs):
        super().__init__(objective, jobs)
        self.waiting, self.rng, self.left = [], random.Random(1), 23

    def submit(self, task):
        self.waiting.append((Future(), task))
        return self.waiting[-1][0]

    def finish_one(self):
        if not self.left:
            raise KeyboardInterrupt
        self.left -= 1
        future, task = self.waiting.pop(self.rng.randrange(len(self.waiting)))
        future.set_result(self.objective.run(task))


def test_nor_does_ctrl_c_with_runs_under_way(tmp_path, no_files, monkeypatch):
    whole, collect = tuned(tmp_path / "whole", runs=120, batch=8), Runner.collect
    monkeypatch.setattr(Runner, "collect", lambda self: (self.pool.finish_one(), collect(self)))
    solver = Simulated()
    for stops in range(1, 7):
        result = tuned(tmp_path / "stopped", solver, pool=Unruly, runs=120, batch=8, jobs=6)
        assert result.store.run_count == solver.calls == min(23 * stops, 120)
    assert record(result.folder) == record(whole.folder)


@pytest.mark.parametrize("obstacle", ["slow", "long", "another release", "other --runs"])
def test_a_job_that_cannot_be_retraced_goes_on_from_its_runs(
    obstacle, tmp_path, no_files, monkeypatch
):
    folder = cut(journal_of(tuned(tmp_path)), 0.7, tmp_path)
    (kept, before), runs = record(folder), 70
    if obstacle == "slow":
        monkeypatch.setattr(resuming, "_CPU_SECONDS", 0.0)
    elif obstacle == "long":
        monkeypatch.setattr(resuming, "_MOST_RUNS", 5)
    elif obstacle == "another release":
        monkeypatch.setattr("tuner.search.constants.CANDIDATE_STD", 0.1)
    else:
        runs = 90
    solver = Simulated()
    tuned(folder, solver, runs=runs)
    count, after = record(folder)
    assert (count, solver.calls) == (runs, runs - kept)
    assert all(
        old.runs.items() <= new.runs.items() for old, new in zip(before, after, strict=False)
    )
    proposals = [str(trial.params) for trial in after if trial.phase == "search"]
    assert len(set(proposals)) == len(proposals)
    assert all(trial.finished for trial in after)


def test_defaults_that_failed_are_tried_afresh(tmp_path, no_files):
    machine = SimpleNamespace(works=False)
    solver = Simulated(lambda *arguments: bowl(*arguments) if machine.works else None)
    with pytest.raises(InputError, match="failed in every run"):
        tuned(tmp_path, solver, ONE_PARAMETER)
    machine.works = True
    assert tuned(tmp_path, solver, ONE_PARAMETER).verdict == "improved"


@pytest.mark.parametrize("job", ["tune", "compare", "sweep"])
def test_a_report_can_be_made_at_any_stage(job, tmp_path):
    journal = journal_of(JOBS[job](tmp_path))
    for share in (journal.index(b'"outcome"') / len(journal), 0.2, 0.6, 0.9):
        result = tuner.report(cut(journal, share, tmp_path))
        assert result.summary()
        assert len((tmp_path / "runs.csv").read_text().splitlines()) == record(tmp_path)[0] + 1
