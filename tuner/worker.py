"""What runs inside a worker process. It loads no search, table or plotting code."""

import os
import signal
import threading
import time
from contextlib import suppress

import psutil

from tuner.objectives import Objective
from tuner.runs import Outcome, Task

_objective: Objective
_PARENT_POLL = 0.2  # seconds


def end_tree(pid: int) -> None:
    """Kill a process and all its descendants."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (*reversed(root.children(recursive=True)), root):
            with suppress(psutil.Error):
                process.kill()


def start(parent: int) -> int:
    """Leave Ctrl-C to the parent, and never outlive it. Returns this worker's process id."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Also drops one that was held back.
    if hasattr(os, "setsid"):
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Or commands would ignore it.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    threading.Thread(target=_die_with, args=(psutil.Process(parent),), daemon=True).start()
    return os.getpid()


def _die_with(parent: psutil.Process) -> None:
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL)
    end_tree(os.getpid())


def load(objective: Objective) -> None:
    global _objective
    _objective = objective
    objective.warm_up()


def run(task: Task) -> Outcome:
    return _objective.run(task)
