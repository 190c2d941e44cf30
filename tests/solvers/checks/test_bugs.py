import re
from pathlib import Path

import pytest

from solvers import load_problem
from solvers.checks import FAULT, LINE, WARNING, CheckRequest, full_check, short_check
from solvers.checks.audit import audit
from solvers.checks.request import Monitor
from solvers.problems.loading import BUILT_IN
from tests.solvers.toys import jump, start, toy

BUGS = Path(__file__).with_name("bugs.py")
FAULTS = {
    "rarely_wrong": "but the recount changed by",
    "no_undo": "a rejected try changed the state",
    "off_by_one": "index 300 is out of bounds",
    "heedless": "ignores the threshold",
    "not_a_number": "NaN",
    "hanging": "hangs",
    "crashing": "crashed the process",
}


@pytest.fixture(scope="module")
def notes():
    problem = load_problem(BUGS)
    moves = tuple(reversed(problem.moves))  # Those that end the process go first, to save time.
    return full_check(problem, CheckRequest(("generated:0",), moves, seed=7, timeout=3))


def texts(notes, kind):
    return {note.moves: note.text for note in notes if note.kind == kind}


def test_each_bug_is_laid_at_its_own_move_with_a_seed(notes):
    faults = texts(notes, FAULT)
    assert set(faults) == {(move,) for move in FAULTS}
    for move, cause in FAULTS.items():
        assert re.search(rf"(?s)^move {move}: .*{cause}.*--seed 7", faults[move,])


def test_a_bad_index_is_traced_to_its_line_in_a_helper(notes):
    lines = BUGS.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if "the indexing line" in line)
    assert f"bugs.py, line {number}" in texts(notes, FAULT)["off_by_one",]


def test_only_what_leaves_results_right_gets_a_warning(notes):
    warnings = texts(notes, WARNING)
    assert set(warnings) == {("biased",), ("counting",), ("idle",)}
    assert re.search(r"^move idle: never accepted.*--seed 7", warnings["idle",])
    assert "`visits`" in warnings["counting",]
    assert 1.7 < float(re.search(r"([\d.]+) times", warnings["biased",])[1]) < 8  # truly 3


def test_sound_moves_are_timed_and_really_measured_for_bias(notes):
    table = "\n".join(note.text for note in notes if note.kind == LINE)
    for move in ("sound", "counting", "hastings"):
        assert re.search(rf"{move} +[1-9][\d,]+ +[\d.]+% +none seen", table)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_problems_pass_the_short_check(name):
    problem = load_problem(name)
    notes = short_check(problem, CheckRequest(("generated:0",), tuple(problem.moves)))
    assert [note.kind for note in notes] == [LINE]


def audited(**overrides):
    request = CheckRequest(("generated:0",), ("jump",), thorough=False)
    return [note for note in audit(toy(jump, **overrides), request, Monitor()) if note.kind != LINE]


def test_an_infeasible_start_is_pointed_out():
    def forbidding(instance, seed):
        allowed = instance[1].copy()
        allowed[0] = False
        return start((instance[0], allowed, *instance[2:]), seed)

    assert audited() == []
    assert "infeasible" in texts(audited(start=forbidding), WARNING)[()]


def test_an_array_shared_between_starts_is_a_fault():
    first = []

    def sharing(instance, seed):
        first.append(start(instance, seed))
        return first[-1]._replace(place=first[0].place)

    assert "shares one `place`" in texts(audited(start=sharing), FAULT)[()]
