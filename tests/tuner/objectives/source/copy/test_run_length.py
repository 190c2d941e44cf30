"""`--run-time` for a source that knows nothing of it."""

import math

import pytest

from solvers.common.errors import InputError
from tuner.core.runs import LengthUnit, RunLength
from tuner.core.sources import Kind, Literal
from tuner.objectives.source.reading import TimeLimit
from tuner.objectives.source.run_length import own_seconds


def limits(*seconds):
    return [TimeLimit(Literal("main.c", 0, 1, 1, "1", Kind.REAL), each, each) for each in seconds]


@pytest.mark.parametrize("noise", [0.97, 1.0, 1.04])
@pytest.mark.parametrize("wanted", [0.05, 0.3, 2.0])
@pytest.mark.parametrize(
    ("found", "takes", "expected"),
    [
        pytest.param([2.0], lambda f: 1.9 * f + 0.002, 2.0, id="a margin"),
        pytest.param([0.195], lambda f: 5 * 0.195 * f + 0.004, 0.975, id="restarts"),
        pytest.param([1.0, 0.8], lambda f: 1.8 * f, 1.8, id="phases"),
        pytest.param([1.0, 1.9], lambda f: 1.9 * f, 1.9, id="deadlines"),
        pytest.param([1900.0], lambda f: 1.9 * f + 0.001, 1.9, id="a smaller unit"),
        pytest.param([0.005], lambda f: 5 * f, 5.0, id="a larger unit"),
        pytest.param([2.0], lambda f: 0.4 + 2 * f, 2.0, id="a slow start"),
        pytest.param([5.0], lambda f: max(3.0, 5 * f), 5.0, id="a start within the limit"),
        pytest.param([2.0], lambda f: 0.7, None, id="a count of moves"),
    ],
)
def test_the_length_is_found_whatever_the_noise(found, takes, expected, wanted, noise):
    def timed(factor):
        seconds = takes(factor) * noise
        return seconds if seconds < 10 + 3 * wanted else math.inf

    assert own_seconds(limits(*found), wanted, timed) == pytest.approx(expected)


def test_a_limit_that_the_program_rounds_to_nothing_is_of_no_use():
    assert own_seconds(limits(5.0), 0.2, lambda factor: int(5 * factor) + 0.01) is None


def test_restarts_share_the_run_time_at_every_length(solver):
    text = """
        import time
        LIMIT = <<seconds=2>>
        for _ in range(5):
            time.sleep(LIMIT)
        print("Score =", LIMIT * <<k=1>>)
    """
    with pytest.MonkeyPatch.context() as patch:  # The times that it would take on an idle machine.
        patch.setattr("tuner.objectives.source.examining.own_seconds", lambda *_: 10.0)
        solver.prepare({"main.py": text}, length=0.05)
    assert [solver.score(), solver.score(length=0.1, submitted=True)] == [0.01, 0.02]
    assert solver.warnings == []


CPP = r"""
#include <cstdio>
namespace chrono {
template <class T> struct duration { T count; duration(T count) : count(count) {} };
using seconds = duration<long>;
}
const int LIMIT = <<seconds=5>>;
int main() { std::printf("Score = %f\n", 0.0 + chrono::seconds(LIMIT).count); }
"""
RUST = r"""
const LIMIT: u64 = <<seconds=5>>;
fn main() { println!("Score = {}", std::time::Duration::from_secs(LIMIT).as_secs_f64()); }
"""


@pytest.mark.parametrize(
    ("name", "text", "needs", "build"),
    [("main.cpp", CPP, "g++", "g++ main.cpp -o main"), ("main.rs", RUST, "rustc", "rustc main.rs")],
    ids=["C++", "Rust"],
)
def test_whole_seconds_become_real(solver, name, text, needs, build):
    solver.prepare({name: text}, build, "./main", None, 0.25, ["TIME_LIMIT"], needs=needs)
    assert solver.score() == 0.25


@pytest.mark.parametrize(
    ("text", "length", "message"),
    [
        ("<<k=1>>", 0.1, "--run-time: no time limit was found in main.py. Let it read"),
        ("<<seconds=2.0>>", RunLength(LengthUnit.MOVES, 9), "main.py does not read .* ITERATIONS"),
    ],
)
def test_a_length_that_nothing_obeys_is_refused(solver, text, length, message):
    with pytest.raises(InputError, match=message):
        solver.prepare({"main.py": f"print('Score =', {text})"}, length=length)


def test_a_limit_that_controls_nothing_is_refused(solver):
    solver.inputs[1:] = []
    with pytest.raises(InputError, match=r"time limit at main\.py:1 makes a run take 30 s"):
        solver.prepare({"main.py": "print('Score =', <<seconds=20.0>>)"}, length=30.0)


def test_without_a_run_time_the_limit_stays_and_fits_in_the_timeout(solver):
    assert solver.prepare({"main.py": "print('Score =', <<millis=100000>>)"}).timeout == 310
    assert solver.score() == 100000


def test_without_a_length_only_a_task_with_one_scales_the_limits(solver):
    text = 'print("Score =", <<t0=1.0>> * <<seconds=2.0>> + <<millis=400>>)'
    assert solver.prepare({"main.py": text}).own_length == ("run_time", 2.0)
    assert solver.score(length=0.5) == 100.5
    assert solver.score() == solver.score(submitted=True) == 402
