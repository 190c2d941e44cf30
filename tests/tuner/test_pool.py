"""Real worker processes, on simulated solvers."""

import os
import resource
import signal
import time

import psutil

from tests.simulated import ONE_PARAMETER, Simulated, bowl, simulated_study
from tuner.api.running import tune_study


def workers():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "popen_loky" in " ".join(child.cmdline())]


def test_a_segfault_costs_one_run(tmp_path):
    marker = tmp_path / "crashed"

    def crashing_once(params, instance, rng):
        if params["x"] != 0.2:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return bowl(params, instance, rng)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.kill(os.getpid(), signal.SIGSEGV)
        return bowl(params, instance, rng)

    study = simulated_study(Simulated(crashing_once), ONE_PARAMETER, runs=40, jobs=2, out=tmp_path)
    runs = tune_study(study).runs
    assert dict(runs["status"].value_counts()) == {"ok": 39, "crash": 1}
    assert "SIGSEGV" in runs["reason"].dropna().item()
    assert not workers()


def test_a_run_that_outlasts_the_budget_is_given_up(tmp_path):
    solver = Simulated(lambda *_: time.sleep(120) or 1.0)
    result = tune_study(simulated_study(solver, ONE_PARAMETER, budget=0.5, jobs=1, out=tmp_path))
    assert (result.verdict, len(result.runs)) == ("unchecked", 0)
    assert (tmp_path / "best.json").exists()
    assert not workers()
