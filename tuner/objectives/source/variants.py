"""The versions of a solver's source that a study builds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

from tuner.core.sources import Literal
from tuner.objectives.source.files import Edit, SourceFile
from tuner.objectives.source.literals import spelt
from tuner.objectives.source.reading import TimeLimit
from tuner.objectives.source.rewriting import fitted
from tuner.objectives.source.time_limits import scaled
from tuner.objectives.source.variable.rewriting import with_slots
from tuner.objectives.source.variable.slots import Slot


@dataclass(frozen=True)
class Variant:
    """How a version differs from the user's source.

    Attributes
    ----------
    texts
        The literals that are written differently, each with its new text.
    slots
        The literals that are read at run time.
    limits, factor
        The time limits, and what they are multiplied by.
    """

    texts: tuple[tuple[Literal, str], ...] = ()
    slots: tuple[Slot, ...] = ()
    limits: tuple[TimeLimit, ...] = ()
    factor: float = 1.0

    def with_values(self, values: Mapping[Literal, float]) -> "Variant":
        """Return the variant with the texts that `apply` would write for these values."""
        texts = ((literal, spelt(literal, value)) for literal, value in values.items())
        changed = [(literal, text) for literal, text in texts if text != literal.text]
        return replace(self, texts=tuple(sorted(changed, key=lambda p: (p[0].file, p[0].start))))

    def with_factor(self, limits: tuple[TimeLimit, ...], factor: float) -> "Variant":
        """Return the variant with its time limits multiplied."""
        return self if factor == 1 else replace(self, limits=limits, factor=factor)

    @property
    def key(self) -> str:
        return sha256(repr(self).encode()).hexdigest()[:16]

    def of(self, files: Mapping[str, SourceFile]) -> dict[str, SourceFile]:
        """Return its files. Raises NotVariableError as `with_slots` does."""
        edits = [fitted(files[old.file], old, text) for old, text in self.texts]
        edits += scaled(files, self.limits, self.factor)
        slots = [replace(slot, literal=_moved(slot.literal, edits)) for slot in self.slots]
        return with_slots({name: file.edited(edits) for name, file in files.items()}, slots)


def _moved(literal: Literal, edits: Iterable[Edit]) -> Literal:
    before = (edit for edit in edits if edit.file == literal.file and edit.end <= literal.start)
    shift = sum(len(edit.text.encode()) - (edit.end - edit.start) for edit in before)
    return replace(literal, start=literal.start + shift, end=literal.end + shift)
