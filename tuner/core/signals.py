"""The signal that ended a process."""

import signal
from contextlib import suppress

ENDING_SIGNALS = ("SIGKILL", "SIGTERM", "SIGHUP")  # These come from outside, and are no crash.


def signal_name(exit_code: int | None) -> str | None:
    """Return the name of the signal that a negative exit code stands for, or None."""
    if exit_code and exit_code < 0:
        with suppress(ValueError):
            return signal.Signals(-exit_code).name
    return None
