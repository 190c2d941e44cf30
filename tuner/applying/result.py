"""What `apply` returns."""

import codecs
import difflib
import re
from dataclasses import dataclass
from pathlib import Path

from tuner.applying.saving import Change
from tuner.core.runs import Params

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class ApplyResult:
    """What `apply` did, or with `diff=True` would do.

    Attributes
    ----------
    params
        The values that were chosen.
    diff
        A unified diff. It is empty if there is nothing to change.
    written
        The files that were written.
    originals
        For each file that was replaced, the copy of what it held.
    notes
        Sentences for the user.
    """

    params: Params
    diff: str
    written: list[Path]
    originals: dict[Path, Path]
    notes: list[str]

    def summary(self) -> str:
        """Return the text that the command prints."""
        lines = [self.diff.removesuffix("\n") or "There is nothing to change.", *self.notes]
        for path in self.written:
            lines.append(f"Wrote {_short(path)}.")
            if path in self.originals:
                lines[-1] += f" The original is kept as {_short(self.originals[path])}"
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.summary()


def diff_of(change: Change) -> str:
    """Return a unified diff that is safe to print, whatever the file's encoding is."""
    before, after = _lines(change.before or b""), _lines(change.after)
    lines = difflib.unified_diff(before, after, change.name, change.name, n=1, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(data: bytes) -> list[str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    return [_CONTROL.sub("?", line.decode(errors="replace")) for line in lines]


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
