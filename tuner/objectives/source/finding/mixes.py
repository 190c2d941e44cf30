"""Finding the probabilities of moves: what a random draw is compared with."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from tuner.objectives.source.finding.counts import is_count
from tuner.objectives.source.finding.draws import Draw, draw_of, is_chance
from tuner.objectives.source.finding.findings import Findings, Found
from tuner.objectives.source.finding.search_loops import search_loops
from tuner.objectives.source.finding.terms import function_name
from tuner.objectives.source.finding.thresholds import (
    listed_weights,
    literals_of,
    summands,
    table_behind,
)
from tuner.objectives.source.reading import Role
from tuner.objectives.source.syntax.flow import Value, number_of, origins
from tuner.objectives.source.syntax.nodes import COMPARISONS, Node, Op
from tuner.objectives.source.syntax.program import Program
from tuner.objectives.source.syntax.reaching import reaching
from tuner.objectives.source.syntax.uses import choice_on, is_output, receivers_of

_WEIGHTED = re.compile(r"discrete_distribution|Weighted(Alias)?Index|\.choices?$|^choices?$")
# Chance in such a function is a rule of the problem.
_SCORING = re.compile(
    r"(?i)eval(uate)?|(calc|compute|get)?_?(score|cost)|sim(ulate)?|(play|roll)out"
)
_MAX_COPIES = 5
_SMALLEST_RANGE = 5  # A draw from fewer whole numbers usually picks a direction.


class Mixes:
    """Finds the thresholds and weights that choose among moves.

    Parameters
    ----------
    beats
        Nodes that only the search runs: its rules of acceptance, and its looks at the clock. A
        probability counts only in a loop that has one, so not one that sets the problem up.
    """

    def __init__(self, program: Program, beats: Collection[Node], found: Findings) -> None:
        self._program, self._found, self._count = program, found, 0
        self._loops, self._functions = search_loops(program, beats)

    def find(self) -> None:
        tests: dict[Node, tuple[Draw, list[Value]]] = {}
        for node in self._program.nodes:
            if node.op in (Op.BINARY, Op.CALL, Op.CHOICE) and self._is_in_search(node):
                for key, draw, threshold in self._tests_at(Value(node)):
                    tests.setdefault(key, (draw, []))[1].append(threshold)
            if node.op is Op.CALL and _WEIGHTED.search(node.detail):
                self._add_weights(listed_weights(Value(node)), None)
        for key, (draw, thresholds) in tests.items():
            if not (draw.size and _is_a_place(key)):
                self._add(key, draw, thresholds)

    def _is_in_search(self, node: Node) -> bool:
        if not self._loops:  # A library runs the loop.
            return bool(node.loops() or node.function)
        if node.function in self._functions and not _SCORING.fullmatch(node.function.name):
            return True
        return not self._loops.isdisjoint(node.loops())

    def _tests_at(self, value: Value) -> Iterator[tuple[Node, Draw, Value]]:
        """Yield each draw that is tested here: where it is made, its range, and the threshold."""
        node = value.node
        if is_chance(node):
            yield node, Draw(), value.args[0]
        elif node.is_binary(*COMPARISONS):
            for one, other in (value.args, value.args[::-1]):
                if (draw := draw_of(one)) and not (_only_prints(node) or _varies(other)):
                    yield _where_made(one.node), draw, other
        elif node.is_binary("==", "!=") and number_of(node.args[1]) == 0:
            draw = None if node.args[0].op is Op.NAME else draw_of(value.args[0])
            if draw and draw.size and not _only_prints(node):
                self._add_odds(draw.size)
        elif node.op is Op.CHOICE and (cases := _cases(node)) and (draw := draw_of(value.args[0])):
            self._add_cases(cases, draw)

    def _add_odds(self, size: Value) -> None:
        """The N of "one time in N"."""
        literals, up = summands(size), size.node.parent
        is_size = is_count(size.node.variable) or (up and up.is_binary("&"))
        if len(literals) == 1 and not is_size:
            # A small N is listed too, so that it keeps its name when `apply` has made it small.
            is_rare = (number_of(literals[0]) or 0) >= _SMALLEST_RANGE
            role = Role.MIX if is_rare else Role.OTHER
            self._found.setdefault(literals[0], Found(role, is_rare, {"low": 1}, "one_in"))

    def _add_cases(self, cases: Sequence[Node], draw: Draw) -> None:
        """Each range of a `match` begins where the last one ends, so the two are twins."""
        ends = [case.args[-1] for case in cases]
        starts = {end: after.args[:-1] for end, after in zip(ends, cases[1:], strict=False)}
        last = (draw.high or 0) - (cases[-1].detail == "..=")
        self._add_thresholds(
            {end: starts.get(end, []) for end in ends if number_of(end) != last}, last
        )

    def _add(self, key: Node, draw: Draw, thresholds: list[Value]) -> None:
        sums = [summands(threshold) for threshold in thresholds]
        tables = [table_behind(threshold) for threshold in thresholds]
        counts_down = [
            Value(d.value)
            for d in (key.variable.definitions if key.variable else [])
            if d.operator == "-="
        ]
        total = summands(draw.size) if draw.size else []
        if table := next(filter(None, [*tables, *map(table_behind, counts_down)]), None):
            numbers = [number_of(each) or 0 for each in table]
            is_direct = thresholds[0].node.op is Op.INDEX and not counts_down
            if is_direct and numbers == sorted(numbers) and numbers[-1] >= (draw.high or 1) / 2:
                self._add_thresholds({each: [] for each in table}, draw.high)
            else:
                self._add_weights(table, None)
        elif len(total) > 1:
            self._add_weights(total, None)
        elif all(sums) and (counts_down or any(len(terms) > 1 for terms in sums)):
            weights = list(dict.fromkeys(each for terms in sums for each in terms))
            self._add_weights(weights, _high(weights, draw.high))
        else:
            self._add_plain(thresholds, draw)

    def _add_plain(self, thresholds: list[Value], draw: Draw) -> None:
        by_value: dict[object, list[Node]] = defaultdict(list)
        repeats: Counter[object] = Counter()
        for threshold in thresholds:
            literals = literals_of(threshold)
            if len(literals) == 1 and len(origins(threshold)) == 1 and summands(threshold):
                # Equal thresholds of one chain belong to different moves, of which one is off.
                first, is_below = _place_in_chain(threshold.node)
                place = _cut(literals[0], threshold.node, is_below), first, is_below
                repeats[place] += 1
                same = by_value[place[0], repeats[place]]
                same += [] if literals[0] in same else literals
            else:  # It is one of several, or a factor, so it stands for itself.
                for literal in literals:
                    self._add_thresholds({literal: []}, draw.high, draw)
        self._add_thresholds({first: rest for first, *rest in by_value.values()}, draw.high, draw)

    def _add_thresholds(
        self, twins: dict[Node, list[Node]], high: float | None, draw: Draw | None = None
    ) -> None:
        """A move that is switched off, or the end of the range, keeps its threshold."""
        new = (n for n in twins if n not in self._found and (number_of(n) or 0) >= 0)
        literals = sorted(new, key=lambda n: number_of(n) or 0)
        is_index = draw and draw.size and high is None and all(map(_is_whole, literals))
        if not literals or is_index:
            return
        high = _high(literals, high)
        inside = [n for n in literals if high and 0 < (number_of(n) or 0) < high]
        if high and high < _SMALLEST_RANGE and all(map(_is_whole, literals)):
            return
        keys = {"role": "threshold", "phase": self._phase(), "high": high} if inside[1:] else {}
        for literal in literals:
            own = keys if literal in inside and keys else {"low": 0, "high": high or None}
            is_tuned = literal in inside or not high
            self._found[literal] = Found(Role.MIX, is_tuned, dict(own), "p", twins[literal])

    def _add_weights(self, literals: Sequence[Node], high: float | None) -> None:
        new = [each for each in literals if each not in self._found]
        used = [each for each in new if number_of(each)]
        if len(used) + (high is not None) > 1:
            keys = {"role": "weight", "phase": self._phase(), "high": high}
            for each in new:
                self._found[each] = Found(Role.MIX, each in used, dict(keys), "weight")

    def _phase(self) -> str:
        self._count += 1
        return f"mix{self._count}"


def _where_made(draw: Node, depth: int = 0) -> Node:
    """Tests of one variable, and of its copies, share its draw."""
    while draw.op is Op.CAST or draw.is_binary("+"):
        draw = draw.args[0]
    if draw.op not in (Op.NAME, Op.FIELD) or draw.variable is None:
        return draw
    given = [each for each in reaching(draw) if each.operator == "="]
    if given and given[-1].value.op in (Op.NAME, Op.FIELD) and depth < _MAX_COPIES:
        return _where_made(given[-1].value, depth + 1)
    is_assigned = given and given[-1].place.op is Op.ASSIGN
    return given[-1].place.args[0] if is_assigned else draw.variable.uses[0]


def _is_a_place(draw: Node) -> bool:
    """Whether a draw is an index or a coordinate. Then its tests keep it within bounds."""
    due = [draw.variable] if draw.variable and draw.op is not Op.CALL else []
    for variable in due:
        for use in variable.uses:
            while use.parent and use.parent.op is Op.CAST:
                use = use.parent
            if use.parent and (use.parent.op is Op.INDEX or use.parent.is_binary("+", "-")):
                return True
            due += [each for each in receivers_of(use) if each not in due]
    return False


def _varies(threshold: Value) -> bool:
    """Whether it is the probability of accepting a move, or the best of earlier draws."""
    return any(function_name(each.node) == "exp" or draw_of(each) for each in origins(threshold))


def _cut(literal: Node, threshold: Node, is_below: bool) -> float:
    """Return the first draw above a threshold: `r <= 29` and `r < 30` are the same test."""
    is_strict = threshold.parent is None or not threshold.parent.is_binary("<=", ">=")
    return (number_of(literal) or 0) + (_is_whole(literal) and is_strict != is_below)


def _place_in_chain(threshold: Node) -> tuple[Node | None, bool]:
    """Return the first `if` of a threshold's chain, and whether draws below it pass its test."""
    test, first = threshold.parent, choice_on(threshold)
    while first and (up := first.parent) and up.op is Op.CHOICE and first in up.args[2:]:
        first = up
    return first, test is not None and test.text.startswith("<") == (test.args[-1] is threshold)


def _cases(choice: Node) -> list[Node]:
    patterns = (node for arm in choice.args[1:] for part in arm.args[:1] for node in part.walk())
    ranges = [node for node in patterns if node.op is Op.RANGE and node.text == "pattern"]
    is_plain = all(case.args and all(end.op is Op.NUMBER for end in case.args) for case in ranges)
    numbers = [[number_of(end) or 0 for end in case.args] for case in ranges]
    if not (is_plain and ranges) or any(numbers[0][:-1]):  # Its end could fall below its start.
        return []
    return ranges if all(a[-1] <= b[0] for a, b in pairwise(numbers)) else []


def _only_prints(test: Node) -> bool:
    """Whether a test changes nothing but the log."""
    choice = choice_on(test)
    if choice is None or len(choice.args) != 2:
        return is_output(test)
    branch = choice.args[1]
    statements = branch.args if branch.op is Op.BLOCK else [branch]
    return all(each.args and is_output(each.args[-1]) for each in statements)


def _is_whole(literal: Node) -> bool:
    return isinstance(number_of(literal), int)


def _high(literals: Sequence[Node], high: float | None) -> float | None:
    """A draw whose range is not seen is a share of 1, if its thresholds are."""
    return high or (1 if all(0 <= (number_of(each) or 0) <= 1 for each in literals) else None)
