"""A real Dask scheduler and workers on this machine, each a process in a folder of its own."""

import json
import os
import subprocess
import sys
import time

import psutil

from solvers.common.cleanup import end_tree

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def _is_tracker_or_ending(process):
    command = " ".join(process.info["cmdline"] or ())
    return not command or "resource_tracker" in command


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        self._file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0")

    def _start(self, name, *words, **variables):
        home = self.folder / name
        home.mkdir(parents=True)
        with (home / "log").open("w") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *_LOOPBACK, "--scheduler-file", self._file],
                cwd=home,
                env={**os.environ, "TMPDIR": str(home), **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def address(self):
        wait_for(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        return json.loads(self._file.read_text())["address"]

    def add_worker(self, name, threads=1, nanny=False):
        """Its solvers find its name in the variable WORKER."""
        words = ["--nthreads", str(threads), "--nanny" if nanny else "--no-nanny"]
        self.workers[name] = self._start(name, "worker", *words, WORKER=name)

    def wait_for_workers(self):
        for name in self.workers:
            wait_for(lambda log=self.folder / name / "log": "Registered to" in log.read_text())

    def kill_worker(self, name):
        """End the worker's own process, and neither its nanny nor what it has started."""
        top = psutil.Process(self.workers[name].pid)
        nursed = [child for child in top.children() if "spawn_main" in " ".join(child.cmdline())]
        [*nursed, top][0].kill()

    def studies(self, name="*"):
        """Return the folders that studies have on the workers."""
        homes = ("anneal-tuner-*", "*/anneal-tuner-*", "*/*/anneal-tuner-*")
        return [path for home in homes for path in self.folder.glob(f"{name}/{home}")]

    def processes(self, name):
        """Return the live processes that work in a study's folder on this worker."""
        inside = str(self.folder / name)
        return [
            process
            for process in psutil.process_iter(["cwd", "cmdline"])
            if (cwd := process.info["cwd"] or "").startswith(inside)
            and "anneal-tuner-" in cwd.removeprefix(inside)
        ]

    def is_clean(self):
        """Only Python's resource trackers may take a moment: they end after their parent has."""
        left = [process for name in self.workers for process in self.processes(name)]
        if self.studies() or not all(map(_is_tracker_or_ending, left)):
            return False
        return wait_for(lambda: not any(map(self.processes, self.workers)), 10)

    def close(self):
        for process in (*self.workers.values(), self.scheduler):
            if process.poll() is None:
                end_tree(process.pid)
            process.wait()
