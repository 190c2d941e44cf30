"""A Python function as an objective: its identity, its isolation and its calls."""

import functools
import os
import pickle
import random
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from solvers.common.errors import InputError
from tuner.core.runs import Case, Config, Direction, LengthUnit, Outcome, RunLength, Status, Task
from tuner.objectives.function.objective import FunctionObjective
from tuner.objectives.function.signature import default_params, integer_names

ROOT = Path(__file__).parents[2]
HELPER = """
import functools
BIAS = 1
UNUSED = 5
@functools.cache
def fib(n):
    return n + BIAS if n < 2 else fib(n - 1) + fib(n - 2)
"""
SOLVER = """
import dataclasses, enum, functools, typing
from random import random, randint
from numpy.random import rand
import numpy as np
import helper
TABLE = np.arange(5000)
class Kind(enum.Enum):
    A = 1
class Pair(typing.NamedTuple):
    x: int
@dataclasses.dataclass(frozen=True)
class Item:
    size: int
    @functools.cached_property
    def double(self):
        return self.size * 2
WORDS = {"a", "b", "c", Item(7), ("d", "e")}
ITEM = Item(3)
def make(offset):
    def solver(instance, seed, x=1.5):
        from late import LATE
        assert isinstance(instance, Item)
        total = helper.fib(5) + np.sum(TABLE) + ITEM.double + len(WORDS) + Kind.A.value + LATE
        return total + Pair(4).x + offset + x + instance.double + random() + rand() + randint(0, 9)
    return solver
solver = make(10)
instances = [Item(1)]
"""
JITTED = """
import helper, numba, pandas
from numba.experimental import jitclass
FRAME = pandas.DataFrame({"a": range(500), "b": ["x"] * 500})
@jitclass([("n", numba.int64)])
class Box:
    def __init__(self, n):
        self.n = n
@numba.njit("int64(int64)")
def whole(x):
    return x + helper.BIAS
@numba.njit
def inner(x):
    if x == 0:
        return 0
    return Box(x).n + whole(x) + inner(x - 1)
def solver(instance, seed):
    return inner(seed) + FRAME["a"].sum()
instances = []
"""
DRIVER = """
import pickle, subprocess, sys
from tuner.core.runs import *
from tuner.objectives.function.objective import FunctionObjective
def prepared():
    objective = FunctionObjective(solver, instances, direction="minimize", length=None)
    return objective, objective.prepare({}).identity
objective, identity = prepared()
task = Task(Config({}), Case("0", 3))
outcome = objective.run(task)
assert outcome.ok, outcome
assert prepared()[1] == identity
print(identity, outcome.score)
if len(sys.argv) > 1:
    for name in ("helper.py", "late.py"):
        open(name, "w").write("raise SystemExit")
    worker = "import pickle, sys; o, t = pickle.load(sys.stdin.buffer); o.warm_up(); r = o.run(t)"
    worker += "; print(r.score or r, sorted({'numba', 'optuna', 'pandas'} & {*sys.modules}))"
    sys.stdout.flush()
    subprocess.run([sys.executable, "-c", worker], input=pickle.dumps((objective, task)))
"""


def script(folder, source, *arguments, hash_seed="0"):
    folder.mkdir()
    files = {"main.py": source + DRIVER, "helper.py": HELPER, "late.py": "LATE = 100"}
    for name, text in files.items():
        (folder / name).write_text(text)
    env = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONHASHSEED": hash_seed}
    command = [sys.executable, "main.py", *arguments]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def prepared():
    made = []

    def prepare(function, instances=(), params=None, length=None, features=None):
        objective = FunctionObjective(
            function, instances, direction=Direction.MINIMIZE, length=length, features=features
        )
        made.append(objective)
        return objective, objective.prepare(params or {}).identity

    yield prepare
    for objective in made:
        objective.close()


def task(instance="0", seed=1, length=None, **params):
    return Task(Config(params, length=length), Case(instance, seed))


@pytest.mark.parametrize(("source", "imported"), [(SOLVER, []), (JITTED, ["numba", "pandas"])])
def test_another_process_has_the_same_identity_and_workers_ignore_edits(tmp_path, source, imported):
    here, in_worker = script(tmp_path / "a", source, "worker")
    moved = "# A comment\n\n" + source.replace(":\n", ":\n# More\n\n")
    assert script(tmp_path / "b", moved, hash_seed="7") == [here]
    assert in_worker == f"{here.split()[-1]} {imported}"


@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        ("x=1.5", "x=2.5", True),
        ("make(10)", "make(11)", True),
        ("+ offset", "- offset", True),
        ("size * 2", "size * 3", True),
        ("A = 1", "A = 2", True),
        ('"c"', '"z"', True),
        ("ITEM = ", "TABLE[2500] = 0; ITEM = ", True),
        ("BIAS = 1", "BIAS = 2", True),
        ("LATE = 100", "LATE = 101", True),
        ("UNUSED = 5", "UNUSED = 6", False),
        ("        from late", '        "Words."\n        from late', False),
    ],
)
def test_an_edit_changes_the_identity(prepared, tmp_path, monkeypatch, old, new, is_changed):
    def identity(folder, edit):
        folder.mkdir()
        (folder / "helper.py").write_text(edit(HELPER))
        (folder / "late.py").write_text(edit("LATE = 100"))
        monkeypatch.syspath_prepend(folder)
        scope = {"__name__": "__main__"}
        exec(edit(SOLVER), scope)
        found = prepared(scope["solver"])[1]["solver"]
        del sys.modules["helper"], sys.modules["late"]
        return found

    edited = identity(tmp_path / "b", lambda text: text.replace(old, new))
    assert (identity(tmp_path / "a", str) != edited) == is_changed


def test_files_count_by_content(prepared, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("1")
    objective, before = prepared(lambda i, s: int(i.read_text()), [path])
    assert objective.run(task(str(path))).score == 1
    path.write_text("22")
    assert prepared(lambda i, s: 0, [path])[1]["instances"] != before["instances"]
    with pytest.raises(InputError):
        objective.portable()


def test_a_run_cannot_change_the_instance(prepared):
    def spoil(instance, seed):
        total = sum(part[0] for part in instance)
        for part in instance:
            part[0] = 100
        return total

    instance = [[1], np.ones(3), np.ones(100_000), np.ones(100_000)[::2]]
    objective, _ = prepared(spoil, {"a": instance})
    remote = pickle.loads(pickle.dumps(objective.portable()[0]))
    assert [objective.run(task("a")).score for _ in range(2)] == [4, 4]
    objective.close()
    remote.prepare({})
    assert [remote.run(task("a")).score for _ in range(2)] == [4, 4]
    remote.close()
    assert [part[0] for part in instance] == [1, 1, 1, 1]


def test_global_generators_are_seeded_and_restored(prepared):
    objective, _ = prepared(lambda i, s: random.random() + np.random.rand())
    random.seed(5)
    np.random.seed(5)
    score = objective.run(task(seed=2)).score
    assert score == random.Random(2).random() + np.random.RandomState(2).rand()
    assert random.random() == random.Random(5).random()
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_what_cannot_be_pickled_is_named_but_runs_here(prepared):
    guard, calls = threading.Lock(), []
    objective, _ = prepared(lambda i, s: calls.append(guard) or 1)
    assert objective.run(task()).ok and calls == [guard]
    with pytest.raises(InputError, match="`guard` holds a lock"):
        pickle.dumps(objective)
    with pytest.raises(InputError, match=r"instance 1 .* lock"):
        prepared(lambda i, s: 0, [1, [guard]])


@pytest.mark.parametrize(
    ("function", "status", "words"),
    [
        (lambda i, s: np.float32(2), Status.OK, ""),
        (lambda i, s: None, Status.NO_SCORE, "None"),
        (lambda i, s: (1, 2), Status.NO_SCORE, "tuple"),
        (lambda i, s: float("nan"), Status.NO_SCORE, "nan"),
        (lambda i, s: 10**400, Status.NO_SCORE, "too large"),
        (lambda i, s: "3", Status.NO_SCORE, "not a number"),
        (lambda i, s: 1 / 0, Status.CRASH, "ZeroDivisionError: division by zero"),
        (lambda i, s: sys.exit(3), Status.CRASH, "SystemExit: 3"),
        (lambda i, s: Outcome("infeasible", 1), Status.INFEASIBLE, "infeasible"),
    ],
)
def test_results_become_outcomes(prepared, function, status, words):
    outcome = prepared(function)[0].run(task())
    assert outcome.status is status and words in outcome.reason
    assert (outcome.score is None) == (status is not Status.OK)


def test_the_length_reaches_the_function_and_the_replay(prepared):
    def solver(instance, seed, x, scale, ITERATIONS):
        return instance + x * len(range(ITERATIONS)) * scale

    length = RunLength(LengthUnit.MOVES, 10.0)
    partial = functools.partial(solver, scale=2)
    objective, _ = prepared(partial, [5], {"x": 1}, length)
    assert objective.run(task(x=1)).score == 25
    assert objective.run(task(x=1, length=length._replace(amount=3.0))).score == 11
    assert objective.replay(task(x=1)).endswith("solver(instances[0], 1, x=1, ITERATIONS=10)")


@pytest.mark.parametrize(
    ("function", "params", "seconds", "words"),
    [
        (lambda i: 0, {}, None, "first two arguments"),
        (lambda i, T0, T1: 0, {"T0": 1, "T1": 1}, None, "T0 cannot be a parameter"),
        (lambda i, s, T0: 0, {"TO": 1}, None, "did you mean 'T0'"),
        (lambda i, s, T0: 0, {}, None, "add it to params"),
        (lambda i, s, time_limit: 0, {}, None, "set the option run_time"),
        (lambda i, s, iterations=1: 0, {}, 1, "add an argument named run_time"),
        (lambda i, s, **k: 0, {"run_time": 1}, 1, "remove it from params"),
    ],
)
def test_a_wrong_signature_is_explained(prepared, function, params, seconds, words):
    with pytest.raises(InputError, match=words):
        prepared(function, (), params, seconds and RunLength(LengthUnit.SECONDS, seconds))


def test_features_come_from_a_function_or_from_runs(prepared):
    objective, identity = prepared(max, [[1, 2]], features=lambda i: {"n": len(i)})
    assert objective.features("0") == {"n": 2}
    assert prepared(max, [[1, 2]], features=lambda i: {"n": 2})[1] != identity
    objective, _ = prepared(
        lambda i, s: Outcome("ok", 1, features=i), [{"n": 3}, {}], features=["n"]
    )
    assert objective.features("0") is None
    assert objective.run(task("0")).features == {"n": 3}
    assert objective.run(task("1")).status is Status.NO_FEATURE


def test_parameters_are_read_from_the_signature():
    def solver(i, seed: int, n: int, T0=9, k=3, r: float = 2, on=True, mix_a=1, iterations=5, s=""):
        return 0

    assert integer_names(solver) == {"n"}
    assert default_params(solver) == {
        "T0": {"default": 9.0},
        "k": {"default": 3, "type": "int"},
        "r": {"default": 2.0},
        "on": {"default": True, "choices": [False, True]},
        "mix_a": {"default": 1.0},
    }
