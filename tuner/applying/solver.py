"""The solver's files as they are now, and as they would be with other values."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path, PurePath

from solvers.common.errors import InputError
from solvers.parameters.formulas import Formulas
from tuner.applying.choice import Choice
from tuner.applying.expressions import Expression, NoPlaceError
from tuner.core.sources import Literal, TunedSource
from tuner.objectives.source.files import Edit, Language, SourceFile, language_of
from tuner.objectives.source.literals import with_twins
from tuner.objectives.source.relocating import LostLiteralError, Relocator
from tuner.objectives.source.rewriting import edit_in


class Solver:
    """The files that hold a study's parameters. Raises InputError if a literal is lost.

    Parameters
    ----------
    formulas, written
        What an earlier `apply` may have written: formulas, and each parameter's values.

    Attributes
    ----------
    files
        As they are on the disk, by name.
    literals
        Each parameter's, in `files` after any formula has been taken out again.
    edited
        The names of the files in which something else has changed since the study.
    """

    def __init__(
        self,
        source: TunedSource,
        home: Path,
        formulas: Formulas,
        written: Callable[[str], Collection[float]],
    ) -> None:
        self._source = source
        self.files: dict[str, SourceFile] = {}
        self.literals: dict[str, Literal] = {}
        self.edited: list[str] = []
        self._plain: dict[str, SourceFile] = {}
        lost = []
        for name, text in source.texts.items():
            stored = SourceFile(name, _language(name, source), text.encode("latin-1"))
            own = {key: each for key, each in source.literals.items() if each.file == name}
            self.files[name] = SourceFile.read(home, name, stored.language)
            plain = self._plain[name] = _without(formulas, self.files[name], stored, own)
            relocator = Relocator(
                stored, plain, {own[k]: _written(k, source, written) for k in own}
            )
            restored = []
            for key, literal in own.items():
                try:
                    found = self.literals[key] = relocator.find(literal)
                    restored.append(Edit(name, found.start, found.end, literal.text))
                except LostLiteralError as error:
                    lost.append(f"  {key}, which was {literal.text} at {literal.place}, {error}")
            if plain.edited(restored).data != stored.data:
                self.edited.append(name)
        if lost:
            advice = "Undo those edits, or tune again. `anneal-tuner export` prints the values."
            top = f"{home}: nothing was written, because the source has changed since the study:"
            raise InputError("\n".join([top, *lost, advice]))

    def obstacles(self, choice: Choice) -> dict[str, str]:
        """Return, for each formula that cannot be written, the reason."""
        found = {}
        for name in choice.formulas.by_parameter:
            try:
                self._formula(name, choice)
            except NoPlaceError as error:
                found[name] = str(error)
        return found

    def rewritten(self, choice: Choice) -> dict[str, SourceFile]:
        """Return every file, with the chosen values and formulas."""
        edits, values = [], with_twins(self._source, choice.values)
        for name, literal in self.literals.items():
            if name in choice.formulas.by_parameter:
                text = self._formula(name, choice)
                edits.append(Edit(literal.file, literal.start, literal.end, text))
            elif isinstance(value := values.get(name), int | float):
                edits.append(edit_in(self._plain[literal.file], literal, value))
        return {name: file.edited(edits) for name, file in self._plain.items()}

    def _formula(self, name: str, choice: Choice) -> str:
        if name not in self.literals:
            raise NoPlaceError("it has no literal")
        if name in self._source.twins.values():
            raise NoPlaceError("it stands in several places")
        if any(name in mix for mix in choice.formulas.mixes(choice.values)):
            raise NoPlaceError("its mix must then be scaled to sum to 1")
        literal = self.literals[name]
        return Expression(self._plain[literal.file], literal, choice.formulas).checked(name)


def _written(
    key: str, source: TunedSource, written: Callable[[str], Collection[float]]
) -> list[float]:
    name = source.twins.get(key, key)
    return [with_twins(source, {name: value})[key] for value in written(name)]


def _language(name: str, source: TunedSource) -> Language:
    """A header has the language of the program."""
    names = (name, source.main or "", *source.texts)
    return next(filter(None, (language_of(PurePath(each)) for each in names)), Language.CPP)


def _without(
    formulas: Formulas, file: SourceFile, stored: SourceFile, literals: dict[str, Literal]
) -> SourceFile:
    """Return a file with its literals in the place of the formulas that were written into it."""
    for name, literal in literals.items():
        if name in formulas.by_parameter:
            with suppress(NoPlaceError):
                text = Expression(stored, literal, formulas).text(name).encode()
                if text in file.data and text not in stored.data:
                    start = file.data.index(text)
                    file = file.edited([Edit(file.name, start, start + len(text), literal.text)])
    return file
