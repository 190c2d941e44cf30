"""The one way into this package, for every language."""

from collections.abc import Callable, Sequence

from tuner.objectives.source.files import Edit, Language, SourceFile
from tuner.objectives.source.variable import c_family, csharp, go, java, python, rust
from tuner.objectives.source.variable.slots import Files, Slot

_EDITS: dict[Language, Callable[[Files, Sequence[Slot]], list[Edit]]] = {
    Language.CPP: c_family.cpp_edits,
    Language.C: c_family.c_edits,
    Language.RUST: rust.edits,
    Language.PYTHON: python.edits,
    Language.JAVA: java.edits,
    Language.CSHARP: csharp.edits,
    Language.GO: go.edits,
}
# How many values of `Slot.spelling` are worth a try.
SPELLINGS = {Language.GO: len(go.WHOLE_TYPES), Language.CSHARP: len(csharp.WHOLE_TYPES)}


def with_slots(files: Files, slots: Sequence[Slot]) -> dict[str, SourceFile]:
    """Return the files of a program that reads the slots at run time, if it compiles.

    Raises NotVariableError if it would compile, and be wrong.
    """
    if not slots:
        return dict(files)
    edits = _EDITS[next(iter(files.values())).language](files, slots)
    edits.sort(key=lambda edit: edit.end > edit.start)  # At one offset, an insertion comes first.
    return {name: file.edited(edits) for name, file in files.items()}
