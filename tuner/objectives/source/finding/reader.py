"""Reading a solver: run each finder, and make its literals into constants."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from solvers.common.errors import file_error
from tuner.core.sources import Kind, Literal
from tuner.objectives.source.files import SUFFIXES, SourceFile, language_of
from tuner.objectives.source.finding import names
from tuner.objectives.source.finding.acceptance import Acceptance, acceptances
from tuner.objectives.source.finding.clocks import Clocks
from tuner.objectives.source.finding.counts import sizes
from tuner.objectives.source.finding.environment import Read, environment_reads
from tuner.objectives.source.finding.expansion import Expansion
from tuner.objectives.source.finding.findings import Findings, Found
from tuner.objectives.source.finding.kinds import kind_of
from tuner.objectives.source.finding.marks import marked, marks_in
from tuner.objectives.source.finding.mixes import Mixes
from tuner.objectives.source.finding.naming import parameter_names
from tuner.objectives.source.finding.others import other_constants, schedules_by_name
from tuner.objectives.source.finding.phases import record
from tuner.objectives.source.finding.schedules import find_schedules
from tuner.objectives.source.finding.search_loops import search_loops
from tuner.objectives.source.finding.seeds import find_seeds
from tuner.objectives.source.finding.time_limits import TimeLimits
from tuner.objectives.source.reading import Constant, Reading, Role, TimeLimit
from tuner.objectives.source.syntax.flow import Value, number_of
from tuner.objectives.source.syntax.modules import Modules
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.uses import variables_set_by


def read_source(
    home: Path, name: str, build: Sequence[str] = (), others: Sequence[Path] = ()
) -> Reading:
    """Read a solver's source, and the files that it includes or imports.

    Parameters
    ----------
    home
        The study's folder.
    name
        The file with the entry point, relative to `home`.
    build
        The arguments of the commands that build it.
    others
        More files that are built into it, relative to `home`.
    """
    language = language_of(Path(name))
    if language is None:
        raise file_error(home / name, None, f"a source's name should end in {', '.join(SUFFIXES)}")
    modules = Modules(home, language, build)
    for path in (Path(name), *others):
        modules.add(path)
    return _Reader(modules.files, Program(modules.roots, language)).reading()


class _Reader:
    def __init__(self, files: dict[str, SourceFile], program: Program) -> None:
        self._files, self._program = files, program
        self._found: Findings = {}
        self._variables = environment_reads(program)
        self._reads: dict[Node, tuple[str, Read]] = {}
        for name, read in self._variables.items():
            if read.default:
                self._reads.setdefault(read.default, (name, read))
        self._seeds = find_seeds(program)
        self._marked: set[Node] = set()

    def reading(self) -> Reading:
        clocks = Clocks()
        rules = acceptances(self._program, Expansion(clocks))
        seconds = self._find_roles(rules, clocks)
        self._add_others()
        self._leave_sizes(rules)
        self._follow_marks()
        order = list(self._files)
        literals = sorted(self._found, key=lambda node: (order.index(node.file), node.start))
        given = {node: name for node, (name, _) in self._reads.items()}
        named = parameter_names({node: self._found[node] for node in literals}, given)
        constants = [self._constant(node, *named[node]) for node in literals]
        limits = [
            TimeLimit(self._literal(node), number_of(node) or 0, limit)
            for node, limit in seconds.items()
            if given.get(node) != "TIME_LIMIT" and node not in self._marked
        ]
        seeds = (
            [] if "SEED" in self._variables else [n for n in self._seeds if n not in self._marked]
        )
        return Reading(
            self._files, constants, limits, list(map(self._literal, seeds)), list(self._variables)
        )

    def _find_roles(self, rules: list[Acceptance], clocks: Clocks) -> dict[Node, float]:
        """Each finder leaves alone what an earlier one has found, so no time limit is tuned."""
        program, found = self._program, self._found
        limits = TimeLimits(program, clocks)
        limits.find(found)
        schedules = find_schedules(rules, found)
        given = {node: name for node, (name, _) in self._reads.items()}
        record(schedules_by_name(program, found, given, bool(schedules)), found)
        timed = (node for node in program.nodes if node.is_binary(*COMPARISONS, "/"))
        beats = [node for node in timed if any(clocks.reading(Value(s)) for s in node.args)]
        Mixes(program, [*beats, *(rule.node for rule in rules)], found).find()
        for each in list(found.values()):
            for twin in each.twins:
                found.pop(twin, None)
        return limits.seconds

    def _add_others(self) -> None:
        twins = {twin for each in self._found.values() for twin in each.twins}
        for node in other_constants(self._program):
            if node not in twins and node not in self._seeds:
                self._found.setdefault(node, Found())
        for node, (name, _) in self._reads.items():
            each = self._found.setdefault(node, Found())
            if names.is_time_limit(name):
                each.role = Role.TIME_LIMIT
            is_setting = each.role is not Role.TIME_LIMIT and node not in self._seeds
            each.tuned = is_setting and not names.is_never_tuned(name)
            if name in ("paramA", "paramB"):  # They belong to the schedule of the manual.
                start = self._variables.get("T0", Read(None, [])).default
                phase = self._found[start].keys.get("phase") if start in self._found else None
                each.role, each.keys = Role.OTHER, {"role": name, "phase": phase}

    def _leave_sizes(self, rules: list[Acceptance]) -> None:
        """What sizes an array or counts the moves is not tuned, whatever else it seems to be."""
        loops, _ = search_loops(self._program, [rule.node for rule in rules])
        for node in sizes(self._program, loops) & self._found.keys():
            if self._found[node].role is not Role.TIME_LIMIT:
                self._found[node] = Found()

    def _follow_marks(self) -> None:
        def is_listed(node: Node) -> bool:
            each = self._found.get(node)
            return bool(each and (each.role or variables_set_by(node)))

        marks = [mark for file in self._files.values() for mark in marks_in(file)]
        numbers = (node for node in self._program.nodes if marks and number_of(node) is not None)
        literals = [node for node in numbers if node.op is Op.NUMBER or node in self._reads]
        for mark in marks:
            for node in marked(mark, literals, is_listed):
                each = self._found.setdefault(node, Found())
                is_in_mix = each.keys.get("role") in ("threshold", "weight")
                each.tuned, each.keys = True, each.keys | ({} if is_in_mix else mark.keys)
                self._marked.add(node)

    def _literal(self, node: Node, twin_of: Node | None = None) -> Literal:
        each = self._found.get(twin_of or node, Found())
        read = self._reads[node][1] if node in self._reads else None
        is_real = each.role in (Role.T0, Role.T1, Role.TIME_LIMIT)
        kind = kind_of(node, self._program, is_real, read)
        line = self._files[node.file].data.count(b"\n", 0, node.start) + 1
        return Literal(node.file, node.start, node.end, line, node.text, kind)

    def _constant(self, node: Node, name: str, numbered: bool) -> Constant:
        each, literal, number = self._found[node], self._literal(node), number_of(node) or 0
        twins = tuple(self._literal(twin, node) for twin in each.twins)
        if any(twin.kind is Kind.INT for twin in twins) and not number % 1:
            literal = replace(literal, kind=Kind.INT)  # They must stay equal.
        keys = {key: value for key, value in each.keys.items() if value is not None}
        value: float = {Kind.BOOL: bool, Kind.INT: int, Kind.REAL: float}[literal.kind](number)
        if literal.kind is Kind.INT:
            keys["type"] = "int"
        is_read, is_marked = node in self._reads, node in self._marked
        return Constant(
            name, literal, value, each.role, each.tuned, keys, is_read, is_marked, numbered, twins
        )
