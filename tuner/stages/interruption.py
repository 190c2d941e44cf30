"""Turning the first Ctrl-C into a question, if somebody is there to answer it."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tuner.core.questions import nobody_to_ask
from tuner.stages.context import Context

CHECK, GO_ON, STOP = "check", "go on", "stop"


class CheckNowError(Exception):
    """The user wants an answer from the runs so far."""


@contextmanager
def offering_to_check(ctx: Context, question: Callable[[], str | None]) -> Iterator[None]:
    """In this block, Ctrl-C asks whether to check now. A second one stops the job at once.

    The question waits until the runner is between two runs. An exception at any other moment could
    leave a run half stored, and the job could not go on.

    Parameters
    ----------
    question
        Returns what to ask, or None if there is nothing to check yet.

    Raises
    ------
    CheckNowError
        If the user accepts.
    """
    usual = signal.default_int_handler
    in_main_thread = threading.current_thread() is threading.main_thread()
    if ctx.ask is nobody_to_ask or not in_main_thread or signal.getsignal(signal.SIGINT) != usual:
        yield
        return

    def note(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)

    def was_pressed() -> bool:
        return signal.getsignal(signal.SIGINT) == usual

    def offer() -> None:
        if not was_pressed():
            return
        text = question()
        answer = text and ctx.ask(text, (CHECK, GO_ON, STOP))
        if answer not in (CHECK, GO_ON):
            raise KeyboardInterrupt
        signal.signal(signal.SIGINT, note)
        if answer == CHECK:
            raise CheckNowError

    before, ctx.runner.between_runs = ctx.runner.between_runs, offer
    signal.signal(signal.SIGINT, note)
    try:
        yield
        offer()
    finally:
        signal.signal(signal.SIGINT, usual)
        ctx.runner.between_runs = before
