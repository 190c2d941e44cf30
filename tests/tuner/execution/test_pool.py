"""Real worker processes, on plain functions."""

import os
import resource
import signal
import time

import psutil

import tuner
from tests.processes import workers_of
from tests.simulated import ONE_PARAMETER

OPTIONS = {"params": ONE_PARAMETER, "direction": "minimize"}


def test_a_segfault_costs_one_run(tmp_path):
    marker = tmp_path / "crashed"

    def crashing_once(instance, seed, x):
        if x != 0.2:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return 1 + (x - 0.7) ** 2
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            os.kill(os.getpid(), signal.SIGSEGV)
        return 1 + (x - 0.7) ** 2

    runs = tuner.tune(crashing_once, range(20), runs=40, jobs=2, out=False, **OPTIONS).runs
    assert dict(runs["status"].value_counts()) == {"ok": 39, "crash": 1}
    assert "SIGSEGV" in runs["reason"].dropna().item()
    assert not workers_of(psutil.Process())


def test_a_run_that_outlasts_the_budget_is_given_up(tmp_path):
    def endless(instance, seed, x):
        time.sleep(120)

    result = tuner.tune(endless, budget=0.5, jobs=1, out=tmp_path, **OPTIONS)
    assert (result.verdict, len(result.runs)) == ("unchecked", 0)
    assert (tmp_path / "best.json").exists()
    assert not workers_of(psutil.Process())
