"""What runs inside a worker process. It loads no search, table or plotting code."""

import faulthandler
import os
import signal
import sys

from tuner.core.runs import Outcome, Task
from tuner.objectives import Objective

_objective: Objective


def start() -> int:
    """Leave Ctrl-C to the parent. Returns this worker's process id."""
    faulthandler.disable()  # A crash is recorded with its run; a stack would only fill the screen.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Also drops one that was held back.
    if sys.platform != "win32":
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # Or commands would ignore it.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    return os.getpid()


def load(objective: Objective) -> None:
    global _objective
    _objective = objective
    objective.warm_up()


def run(task: Task) -> Outcome:
    return _objective.run(task)
