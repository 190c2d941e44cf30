"""The exported functions, written once for every language."""

from collections.abc import Iterator

from solvers.parameters.formulas import POWER
from solvers.parameters.settings import END_MIX, MIX
from tuner.core.parameters import MIX_ROLE
from tuner.reporting.export.answer import Answer
from tuner.reporting.export.languages import Field, Language, identifiers


def source_code(answer: Answer, language: Language) -> str:
    writer = _Writer(answer, language)
    parts = [writer.params(), *writer.temperatures(), *writer.picker()]
    return language.module(answer.heading, list(writer.fields.values()), parts)


class _Writer:
    def __init__(self, answer: Answer, language: Language) -> None:
        self.answer, self.language, self.formulas = answer, language, answer.formulas
        self.fields = {
            name: Field(name, identifier, answer.type_of(name))
            for name, identifier in identifiers(answer.constants, language.reserved).items()
        }

    def params(self) -> list[str]:
        language, steps = self.language, []
        for name, span in self.formulas.ranges.items():
            clamped = self._clamped(language.feature(name), span.low, span.high)
            steps.append(language.let(f"seen_{name}", clamped))
        values = {name: self._value(name) for name in self.fields}
        for number, names in enumerate(self.formulas.mixes(self.answer.constants)):
            weights = {name: f"weight_{self.fields[name].identifier}" for name in names}
            total = "end_total" if number else "total"
            steps += [language.let(weight, values[name]) for name, weight in weights.items()]
            steps.append(language.let(total, " + ".join(weights.values())))
            values |= {name: f"{weight} / {total}" for name, weight in weights.items()}
        given = [(self.fields[name], value) for name, value in values.items()]
        code = language.params(list(self.formulas.ranges), steps, given)
        if self.formulas:
            code.insert(
                0, language.comment("Each feature is clamped to the range that the study saw.")
            )
        return code

    def _value(self, name: str) -> str:
        language, kind = self.language, self.fields[name].kind
        formula = self.formulas.by_parameter.get(name)
        if formula is None:
            return language.literal(kind(self.answer.constants[name]))
        text = _real(formula.coefficient)
        for feature, slope in formula.slopes.items():
            seen, log = f"seen_{feature}", self.formulas.ranges[feature].log
            if formula.form != POWER:
                term = language.call("log", seen) if log else seen
                text += f" {'-' if slope < 0 else '+'} {_real(abs(slope))} * {term}"
            elif log:
                text += f" * {language.call('pow', seen, _real(slope))}"
            else:
                text += f" * {language.call('exp', f'{_real(slope)} * {seen}')}"
        text = self._clamped(text, formula.low, formula.high)
        if formula.integer:
            text = language.call("floor", f"{text} + 0.5")
        return language.to_int.format(text) if kind is int else text

    def _clamped(self, text: str, low: float | None, high: float | None) -> str:
        for function, limit in (("max", low), ("min", high)):
            text = text if limit is None else self.language.call(function, text, _real(limit))
        return text

    def _read(self, name: str) -> str:
        field = self.fields[name]
        text = self.language.read(field)
        return self.language.to_real.format(text) if field.kind is int else text

    def temperatures(self) -> Iterator[list[str]]:
        language, schedules = self.language, self.answer.schedules()
        wanted = [
            f"temperature_{p}" if p and schedules.keys() - {p} else "temperature" for p in schedules
        ]
        for names, function in zip(schedules.values(), identifiers(wanted).values(), strict=True):
            if doubt := self._doubt(names):
                yield [language.comment(f"No {function}(): {doubt}")]
                continue
            about, text = self._schedule(names)
            body = [self._done(), language.result.format(text)]
            code = language.function(function, ["progress"], float, body)
            yield [language.comment(f"{about}. Progress is clamped to 0 to 1."), *code]

    def _cooling(self, names: dict[str, str]) -> str | None:
        """Return the form that a schedule's parameters declare, unless they disagree."""
        forms = {self.answer.parameters[name].cooling for name in names.values()} - {None}
        return forms.pop() if len(forms) == 1 else None

    def _doubt(self, names: dict[str, str]) -> str | None:
        """Return why a function might not be the schedule that was run."""
        if "T1" not in names:
            return None
        start, end, cooling = names["T0"], names["T1"], self._cooling(names)
        if cooling is None:
            return (
                f"the study does not say how the solver cools from {start} to {end}. To get one, "
                f'give {end} the key cooling = "linear" or "exponential", and tune again.'
            )
        if (
            cooling == "exponential"
            and min(float(self.answer.constants[n]) for n in (start, end)) <= 0
        ):
            return f"exponential cooling needs {start} and {end} above 0."
        return None

    def _schedule(self, names: dict[str, str]) -> tuple[str, str]:
        """Return a schedule's title, and its expression in `done`."""
        value = {role: self._read(name) for role, name in names.items()}
        if "T1" not in value:
            about, factors = "The temperature", [value["T0"]]
            powers = [("1.0 - done", value["paramA"])] if "paramA" in value else []
            powers += [("2.0", f"-done * {value['paramB']}")] if "paramB" in value else []
        elif self._cooling(names) == "linear":
            return "Linear cooling", f"{value['T0']} * (1.0 - done) + {value['T1']} * done"
        else:
            about, factors = "Exponential cooling", []
            powers = [(value["T0"], "1.0 - done"), (value["T1"], "done")]
        return about, " * ".join([*factors, *(self.language.call("pow", *p) for p in powers)])

    def _done(self) -> str:
        """A run that is timed by the clock passes a progress of 1."""
        return self.language.let("done", self._clamped("progress", 0, 1))

    def picker(self) -> Iterator[list[str]]:
        language = self.language
        mixed = [p for p in self.answer.numbers() if p.role == MIX_ROLE]
        moves = [p.name.removeprefix(MIX) for p in mixed if p.name.startswith(MIX)]
        if len(moves) < 2:
            return
        sliding = {END_MIX + move for move in moves} <= {p.name for p in mixed}
        steps, edge = [self._done()] if sliding else [], ""
        for move in moves:
            weight = self._read(MIX + move)
            if sliding:
                weight = f"{weight} * (1.0 - done) + {self._read(END_MIX + move)} * done"
            steps.append(language.let(f"edge_{move}", f"{edge} + {weight}" if edge else weight))
            edge = f"edge_{move}"
        steps.append(language.let("drawn", f"uniform * {edge}"))
        for move in moves[:-1]:
            steps += language.early_result.format(f"drawn < edge_{move}", f"MOVE_{move}").split(
                "\n"
            )
        steps.append(language.result.format(f"MOVE_{moves[-1]}"))
        yield [language.move.format(f"MOVE_{move}", number) for number, move in enumerate(moves)]
        yield [
            language.comment("The move to try, given a uniform random number in [0, 1)."),
            *language.function(
                "pick_move", ["uniform", "progress"] if sliding else ["uniform"], int, steps
            ),
        ]


def _real(value: float) -> str:
    return repr(float(value))
