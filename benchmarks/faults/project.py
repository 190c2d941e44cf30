"""Two small projects, and jobs on them that are started as a user would and watched from outside.

Both are deterministic. The command's build and its runs leave processes of their own behind.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

KINDS = ("command", "problem")
JOBS = {
    "tune": "--iterations 20000 --runs 60",
    "compare": "--iterations 20000 --runs 60 --strategy one --strategy one,two",
    "sweep": "--iterations 10000,40000 --runs 66",
}
_TAG = "FAULTS_PROJECT"  # inherited by every process of a job, however it detaches itself
_STUDY = 'instances = ["in/*.txt"]\n'
_COMMAND = {
    "study.toml": _STUDY
    + """[command]
build = "sh build.sh"
run = "./solver"
score = "sh scorer.sh {output}"
direction = "minimize"
[params]
T0 = { default = 30 }
[mix]
one = 0.5
two = 0.5
""",
    "build.sh": "sleep 600 & sleep 0.2; cp solver.sh solver; chmod +x solver\n",
    "solver.sh": """#!/bin/sh
echo "$SEED" >> calls.log
sleep 600 > /dev/null 2>&1 &
(setsid sleep 600 > /dev/null 2>&1 &)
sleep 0.01
awk -v t="$T0" -v one="$mix_one" -v seed="$SEED" -v moves="$ITERATIONS" '
    { srand(seed % 9973 + t); print 900 + $1 + log(t / 5) ^ 2 - 9 * one - log(moves) + rand() }'
""",
    "scorer.sh": 'echo "Score = $(cat "$1")"\n',
}


class Project:
    def __init__(self, folder: Path, kind: str) -> None:
        self.home, self.temp = folder / "my project", folder / "temp"
        self.out = self.home / "out"
        self.errors = folder / "errors.txt"
        self.environment = {**os.environ, _TAG: str(folder), "TMPDIR": str(self.temp)}
        (self.home / "in").mkdir(parents=True)
        self.temp.mkdir()
        rng = random.Random(0)
        for number in range(4):
            weights = " ".join(str(rng.randint(-30, 30)) for _ in range(200))
            (self.home / "in" / f"{number}.txt").write_text(f"{weights}\n")
        files = _COMMAND if kind == "command" else {"study.toml": f'{_STUDY}problem = "ring.py"\n'}
        for name, text in files.items():
            (self.home / name).write_text(text)
        if kind == "problem":
            shutil.copy(Path(__file__).with_name("ring.py"), self.home)

    def start(self, job: str, options: str = "--jobs 2 --out out", **popen) -> psutil.Popen:
        words = [job, "study.toml", *JOBS[job].split(), *options.split()]
        with self.errors.open("w") as errors:
            return psutil.Popen(
                [sys.executable, "-m", "tuner", *words],
                cwd=self.home,
                env=self.environment,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                **popen,
            )

    def journal(self) -> bytes:
        """Return the journal's whole lines."""
        with suppress(FileNotFoundError):
            content = (self.out / "study.log").read_bytes()
            return content[: content.rfind(b"\n") + 1]
        return b""

    def run_count(self) -> int:
        return self.journal().count(b'"outcome"')

    def runs(self) -> list[tuple]:
        """Return every run that the journal holds, but for its time, in a fixed order."""
        trials, runs = [], []
        for log in map(json.loads, self.journal().splitlines()):
            if log["op_code"] == 4:
                trials.append(json.dumps(log["user_attrs"]))
            elif log["op_code"] == 8:
                [(slot, run)] = log["user_attr"].items()
                outcome = run["outcome"]["status"], run["outcome"].get("score")
                runs.append((trials[log["trial_id"]], slot, *run["case"], *outcome))
        return sorted(runs)

    def processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(_TAG) == self.environment[_TAG]:
                    found.append(process)
        return found

    def survivors(self, patience: float) -> list[str]:
        """Wait for a job's processes to end. Those that do not are ended here, and named."""
        deadline = time.monotonic() + patience
        while (alive := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.1)
        names = []
        for process in alive:
            with suppress(psutil.Error):
                names.append(" ".join(process.cmdline()))
                process.kill()
        return names
