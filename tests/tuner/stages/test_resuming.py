"""A job that is stopped anywhere ends as if it had not been. A cut journal stands for a kill."""

import math
from itertools import count
from types import SimpleNamespace

import pytest

import tuner
from solvers import InputError
from tests.simulated import ONE_PARAMETER, Simulated, annealer, bowl, simulate


def size_of(instance):
    return 10 * 2 ** (instance % 6)


def follows_the_size(params, instance, rng):
    """The best T0 is in proportion to a feature, which only a run tells."""
    score = annealer({**params, "T0": params["T0"] * 40 / size_of(instance)}, instance, rng)
    return tuner.Outcome("ok", score, 0.05, features={"N": size_of(instance)})


def far_from_its_default(params, instance, rng):
    """The range of the search must widen several times."""
    return 100 + math.log(params["x"] / 300) ** 2 + 0.1 * rng.normal()


JOBS = {
    "tune": {"runs": 70},
    "no budget": {"runs": None},
    "many workers": {"runs": 150, "jobs": 24},
    "widening": {"solver": Simulated(far_from_its_default), "params": {"x": 1}, "runs": 150},
    "tpe": {"runs": 110, "sampler": "tpe"},
    "cmaes": {"runs": 110, "sampler": "cmaes"},
    "formulas": {"solver": Simulated(follows_the_size), "features": ["N"], "runs": 170},
    "compare": {"job": tuner.compare, "runs": 100},
    "sweep": {"job": tuner.sweep, "iterations": [1000, 16000], "runs": 100},
}


@pytest.fixture
def no_files(monkeypatch):
    """Pages take far longer than these studies."""
    monkeypatch.setattr("tuner.reporting.view.View.write_files", lambda self, folder: None)


def cut(journal, share, folder):
    folder.mkdir(exist_ok=True)
    (folder / "study.log").write_bytes(journal[: int(share * len(journal))])
    return folder


def journal_of(result):
    return (result.folder / "study.log").read_bytes()


@pytest.mark.parametrize("job", JOBS)
def test_kill_after_kill_changes_nothing(job, tmp_path, no_files):
    whole = simulate(**JOBS[job], out=tmp_path / "whole")
    journal = journal_of(whole)
    for share in (0.1, 0.3, 0.45, 0.7, 0.8, 0.93):
        resumed = simulate(**JOBS[job], out=cut(journal, share, tmp_path / "killed"))
        assert resumed.runs.equals(whole.runs)
        journal = journal_of(resumed)


def test_nor_in_a_later_round(tmp_path, no_files):
    first = len(journal_of(simulate(runs=50, out=tmp_path)))
    whole = simulate(runs=160, out=tmp_path)
    journal = journal_of(whole)
    for share in (0.2, 0.6, 0.95):
        cut(journal, (first + share * (len(journal) - first)) / len(journal), tmp_path)
        assert simulate(runs=160, out=tmp_path).runs.equals(whole.runs)


def test_nor_in_a_long_study(tmp_path, no_files):
    options = {"params": ONE_PARAMETER, "runs": 2600, "out": tmp_path}
    whole, solver = simulate(Simulated(bowl), **options), Simulated(bowl)
    cut(journal_of(whole), 0.92, tmp_path)
    assert simulate(solver, **options).runs.equals(whole.runs)
    assert 0 < solver.calls < 600


def test_nor_with_a_warm_start_that_is_read_again_from_the_stopped_study(tmp_path, no_files):
    options = {"runs": 70, "out": tmp_path, "start_from": tmp_path}
    simulate(runs=70, out=tmp_path)
    whole = simulate(Simulated(version="2"), **options)
    cut(journal_of(whole), 0.6, tmp_path)
    assert simulate(Simulated(version="2"), **options).runs.equals(whole.runs)


def test_nor_does_ctrl_c_with_runs_under_way(tmp_path, no_files):
    def solver(instance, seed, x):
        return tuner.Outcome("ok", instance * (2 + (x - 0.7) ** 2 + seed % 97 / 1e4), 0.05)

    def stop_after(runs):
        def on_progress(progress):
            if progress.runs >= runs:
                raise KeyboardInterrupt

        return on_progress

    options = {"params": ONE_PARAMETER, "direction": "minimize", "runs": 90, "batch": 8}
    whole = tuner.tune(solver, range(1, 40), **options, in_process=True, out=False)
    for stops in count(1):
        result = tuner.tune(
            solver,
            range(1, 40),
            **options,
            jobs=2,
            out=tmp_path,
            on_progress=stop_after(27 * stops),
        )
        if not result.interrupted:
            break
    assert stops == 4
    assert result.runs.equals(whole.runs)


@pytest.mark.parametrize("change", [{"runs": 90}, {"batch": 3}, {"runs": None, "budget": 1.5}])
def test_a_job_of_another_size_goes_on_from_the_stored_runs(change, tmp_path, no_files):
    folder = cut(journal_of(simulate(runs=70, out=tmp_path)), 0.7, tmp_path)
    before, solver = tuner.report(folder).runs, Simulated(seconds=0.01)
    after = simulate(solver, **{"runs": 70, **change}, out=folder).runs
    assert solver.calls == len(after) - len(before) > 0
    assert len(before.merge(after)) == len(before)
    assert not after[after["phase"] == "search"].duplicated(["T0", "paramA", "mix_flip"]).any()


def test_defaults_that_failed_are_tried_again(tmp_path, no_files):
    machine = SimpleNamespace(works=False)
    solver = Simulated(lambda *arguments: bowl(*arguments) if machine.works else None)
    with pytest.raises(InputError, match="failed in every run"):
        simulate(solver, ONE_PARAMETER, runs=70, out=tmp_path)
    machine.works = True
    assert simulate(solver, ONE_PARAMETER, runs=70, out=tmp_path).verdict == "improved"


@pytest.mark.parametrize("job", ["tune", "compare", "sweep"])
def test_a_report_can_be_made_at_any_stage(job, tmp_path):
    journal = journal_of(simulate(**JOBS[job], out=tmp_path))
    for share in (journal.index(b'"outcome"') / len(journal), 0.2, 0.6, 0.9):
        stored = (cut(journal, share, tmp_path) / "study.log").read_bytes().rpartition(b"\n")[0]
        assert tuner.report(tmp_path).summary()
        assert len((tmp_path / "runs.csv").read_text().splitlines()) == stored.count(b'"case"') + 1
