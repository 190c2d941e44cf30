"""A live progress bar on stderr; in a log or a pipe, a line now and then."""

import sys
import time
from collections.abc import Sequence
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from tuner.cli.asking import ask

_SECONDS_BETWEEN_LINES = 10.0


class Bar:
    def __init__(self, label: str) -> None:
        console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._live = Progress(
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self._task = self._live.add_task(label, total=None)
        self._last_line = time.monotonic()

    def __enter__(self) -> "Bar":
        self._live.start()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if not self._live.disable:
            self._live.stop()

    def update(self, fraction: float, text: str) -> None:
        self._live.update(self._task, total=1.0, completed=fraction, description=text)
        if self._live.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.say(f"{fraction:4.0%} {text}")

    def say(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def ask(self, question: str, answers: Sequence[str]) -> str | None:
        """Hide the bar while the user answers."""
        self.__exit__(None, None, None)
        try:
            return ask(question, answers)
        finally:
            self._live.start()
