"""Finding a study's literals again in a file that was edited after the study.

A literal is known by its form: the words of its clause, with every value left out. Where several
have one form in one function, the code before them, the code after them and their values each
vote for a place. Any doubt is a refusal.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from tuner.core.sources import Literal
from tuner.objectives.source.files import SourceFile
from tuner.objectives.source.literals import value_of
from tuner.objectives.source.tokens import ANY_VALUE, tokens_of

_CONTEXT = 400  # tokens on one side that may be compared
_SAME_PLACE = 12  # Equal tokens on one side show a place, even in a function of another name.
_UNTOUCHED = 25  # Equal tokens on both sides show a place, whatever its form is.
_ALIKE = 8  # Equal tokens around an equal value may be a copy.
_SIDES = (-1, 1)


class LostLiteralError(Exception):
    """A literal has no certain place. The message follows its name in a sentence."""


class _Form(NamedTuple):
    switches: tuple[bytes | str, ...]
    words: str
    number: int  # among the clause's values


class _Text:
    """One version of a file. A position is an index of its tokens."""

    def __init__(self, file: SourceFile) -> None:
        self.data, self.tokens = file.data, tokens_of(file)
        self.words = [token.word for token in self.tokens]
        self.owners = {token.clause.owner for token in self.tokens}
        self.by_end: dict[int, int] = {}
        self.form: dict[int, _Form] = {}
        self.by_form: dict[_Form, list[int]] = defaultdict(list)
        for clause in dict.fromkeys(t.clause for t in self.tokens if t.word == ANY_VALUE):
            words = " ".join(clause.words)
            for number, position in enumerate(clause.values):
                token = self.tokens[position]
                self.by_end[token.end] = position
                self.form[position] = _Form((*token.directives, *clause.switches), words, number)
                self.by_form[self.form[position]].append(position)

    def size(self, position: int) -> float:
        """Return a value without its sign."""
        token = self.tokens[position]
        return value_of(self.data[token.start : token.end].decode("latin-1")) or 0

    def owner(self, position: int) -> tuple[str, ...]:
        return self.tokens[position].clause.owner

    def line(self, position: int) -> int:
        return len(re.findall(rb"\r\n?|\n", self.data[: self.tokens[position].start])) + 1

    def shared(self, position: int, other: "_Text", there: int, side: int) -> int:
        """Return how many tokens on one side of two positions are the same."""
        for count in range(_CONTEXT):
            position, there = position + side, there + side
            inside = (0 <= position < len(self.words), 0 <= there < len(other.words))
            if not all(inside):
                return count if any(inside) else _CONTEXT
            if self.words[position] != other.words[there]:
                return count
        return _CONTEXT


class Relocator:
    """Finds the literals of a stored file in the present one.

    Parameters
    ----------
    written
        For each literal, the values that it may have been given since, apart from its own.
    """

    def __init__(
        self, stored: SourceFile, present: SourceFile, written: Mapping[Literal, Collection[float]]
    ) -> None:
        self.old, self.new, self.written = _Text(stored), _Text(present), written
        self._sizes = {
            self.old.by_end.get(literal.end): set(map(abs, values))
            for literal, values in written.items()
        }

    def find(self, literal: Literal) -> Literal:
        """Return a literal as it is now. Raises LostLiteralError if it has changed or gone."""
        if self.old.data == self.new.data:
            return literal
        if literal.end not in self.old.by_end:
            raise LostLiteralError("cannot be found in the edited file")
        position = self.old.by_end[literal.end]
        found = self._place(position)
        token, line = self.new.tokens[found], self.new.line(found)
        # A minus that subtracts is not the literal's own.
        outer = sum(minus < literal.start for minus in self.old.tokens[position].minuses)
        start = min((token.start, *token.minuses[outer:]))
        text = self.new.data[start : token.end].decode("latin-1")
        if len(token.minuses) < outer:
            raise LostLiteralError(f"has changed its sign, at line {line}")
        if value_of(text) not in (value_of(literal.text), *self.written[literal]):
            raise LostLiteralError(f"is now {' '.join(text.split())}, at line {line}")
        return replace(literal, start=start, end=token.end, line=line, text=text)

    def _place(self, position: int) -> int:
        old, new = self.old, self.new
        twins, places = old.by_form[old.form[position]], new.by_form[old.form[position]]
        copies = [place for place in places if self._fits(position, place)]
        before = sum(self._could_be(position, twin) for twin in twins)
        if len(copies) > before:
            raise self._unclear(copies)
        copies = self._look_alikes(position, new)  # A part of its statement may have been copied.
        if len(copies) > len(self._look_alikes(position, old)):
            raise self._unclear(copies)
        if len(twins) == len(places) == 1 and self._same_place(twins, places[0]):
            return places[0]
        owner = old.owner(position)
        twins = [twin for twin in twins if old.owner(twin) == owner]
        if owner in new.owners:
            places = [place for place in places if new.owner(place) == owner]
        else:  # The function may have a new name.
            places = [place for place in places if new.owner(place) not in old.owners]
            places = [place for place in places if self._same_place(twins, place)]
        if not places:
            return self._by_surroundings(position)
        if len(twins) == len(places) == 1:
            return places[0]
        return self._among_twins(position, twins, places)

    def _look_alikes(self, position: int, text: _Text) -> list[int]:
        allowed = self._allowed(position)
        # In the stored text, a value counts as any that it may have been given.
        sizes = self._allowed if text is self.old else lambda place: {text.size(place)}
        return [
            place
            for place in text.form
            if self.old.shared(position, text, place, _SIDES[0]) > 1  # more than an equals sign
            and sum(self.old.shared(position, text, place, side) for side in _SIDES) >= _ALIKE
            and sizes(place) & allowed
        ]

    def _by_surroundings(self, position: int) -> int:
        """Code that is full of macros may be parsed in another way after an edit far away."""
        old, new = self.old, self.new
        before, now = (
            [
                place
                for place in text.form
                if text.form[place].switches == old.form[position].switches
                and min(old.shared(position, text, place, side) for side in _SIDES) >= _UNTOUCHED
            ]
            for text in (old, new)
        )
        if len(before) == len(now) == 1:
            return now[0]
        raise LostLiteralError("is gone or switched off, or its statement has changed")

    def _among_twins(self, position: int, twins: list[int], places: list[int]) -> int:
        votes = self._votes(position, twins, places)
        in_order = places[twins.index(position)] if len(twins) == len(places) else None
        if not votes and self.old.words == self.new.words:
            votes = [position]
        if len(set(votes)) == 1 and (len(votes) > 1 or votes[0] == in_order):
            others = (twin for twin in twins if twin != position)
            if not any(self._is_claimed(votes[0], twin, twins, places) for twin in others):
                return votes[0]
        raise self._unclear(places)

    def _is_claimed(self, place: int, twin: int, twins: list[int], places: list[int]) -> bool:
        return self._fits(twin, place) and place in self._votes(twin, twins, places)

    def _votes(self, position: int, twins: list[int], places: list[int]) -> list[int]:
        """Each thing that tells a literal from its twins votes, if just one place has it."""
        old, others = self.old, [twin for twin in twins if twin != position]
        choices = []
        for side in _SIDES:
            common = max((old.shared(position, old, twin, side) for twin in others), default=0)
            lengths = {place: old.shared(position, self.new, place, side) for place in places}
            longest = max(common + 1, *lengths.values())
            choices.append([place for place in places if lengths[place] == longest])
        if not any(self._has_values_of(position, old, twin) for twin in others):
            choices.append([p for p in places if self._has_values_of(position, self.new, p)])
        return [choice[0] for choice in choices if len(choice) == 1]

    def _allowed(self, position: int) -> set[float]:
        return {self.old.size(position), *self._sizes.get(position, ())}

    def _fits(self, position: int, place: int) -> bool:
        return self.new.size(place) in self._allowed(position)

    def _could_be(self, position: int, twin: int) -> bool:
        return bool(self._allowed(position) & self._allowed(twin))

    def _has_values_of(self, position: int, text: _Text, place: int) -> bool:
        own, other = self.old.tokens[position].clause.values, text.tokens[place].clause.values
        return all(text.size(b) in self._allowed(a) for a, b in zip(own, other, strict=True))

    def _same_place(self, twins: list[int], place: int) -> bool:
        shared = (self.old.shared(t, self.new, place, s) for t in twins for s in _SIDES)
        return max(shared) >= _SAME_PLACE

    def _unclear(self, places: list[int]) -> LostLiteralError:
        lines = [str(line) for line in dict.fromkeys(map(self.new.line, places[:5]))]
        return LostLiteralError(f"has no certain place: see line {' or '.join(lines)}")
