"""A worker process stays for the whole study."""

import os
import time
from contextlib import closing

import psutil

from tuner.config.target import read_target
from tuner.core.runs import Case, Config, Task
from tuner.execution.pool import LocalPool
from tuner.objectives.loading import load_objective


def test_a_worker_that_grows_is_kept():
    kept = []

    def growing(instance, seed, x=1.0):
        if not kept:
            kept.append(b"x" * 350_000_000)
            time.sleep(1.1)  # loky looks at a worker's size once a second.
        return os.getpid()

    objective, _ = load_objective(read_target(growing, (), {"direction": "minimize"}))
    objective.prepare({"x": 1.0})
    task = Task(Config({"x": 1.0}), Case(objective.instances[0], 0))
    with closing(objective), closing(LocalPool(objective, 1)) as pool:
        (pid,) = {pool.submit(task).result().score for _ in range(3)}
    assert not psutil.pid_exists(int(pid))
