"""A plain function as the solver, through the public calls and on real workers."""

import math
import os
import random
import subprocess
import sys
import threading
from fractions import Fraction

import pytest

import tuner
from solvers import InputError
from tests.data import ROOT

X = {"x": {"default": 0.2, "low": 0.0, "high": 1.0}}
USUAL = {"direction": "minimize", "jobs": 1, "out": False}
SIZES = range(10, 40)
LOCK = threading.Lock()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bowl(best=0.7, level=1):
    """Return a closure with its optimum at x = `best`. Its scores are multiplied by `level`."""

    def solver(size, seed, x):
        return level * size * (1 + (x - best) ** 2) * random.gauss(1, 0.005)

    return solver


def test_a_closure_is_tuned_and_out_false_writes_nothing(tmp_path):
    result = tuner.tune(bowl(0.6), SIZES, params=X, runs=80, **USUAL | {"jobs": 2})
    assert result.verdict == "improved"
    assert result.params["x"] == pytest.approx(0.6, abs=0.1)
    assert (result.folder, list(tmp_path.iterdir())) == (None, [])


def test_a_lambda_runs_in_another_process():
    result = tuner.tune(lambda instance, seed, x: os.getpid(), params=X, runs=3, **USUAL)
    assert list(result.runs["status"]) == ["ok"] * 3
    assert os.getpid() not in set(result.runs["score"])


def test_instances_may_be_any_objects_and_each_run_gets_its_own_copy():
    class Box:
        def __init__(self, *items):
            self.items = list(items)

    def solver(box, seed, x):
        return float(box.items.pop())

    boxes = [Box(Fraction(1, 2)), Box(3), Box("7")]
    runs = tuner.tune(solver, boxes, params=X, runs=40, **USUAL).runs
    assert set(runs["status"]) == {"ok"}
    assert sorted(runs.groupby("instance")["score"].unique().map(list)) == [[0.5], [3], [7]]


def test_a_mapping_names_the_instances():
    instances = {"small": {"size": 2}, "large": {"size": 9}}
    runs = tuner.tune(lambda i, seed, x: i["size"], instances, params=X, runs=30, **USUAL).runs
    assert set(zip(runs["instance"], runs["score"], strict=True)) == {("small", 2), ("large", 9)}


def test_an_exception_is_a_failed_run():
    def solver(size, seed, x):
        if x > 0.6:
            raise ValueError("x is too large")
        return size * (2 - x)

    result = tuner.tune(solver, SIZES, params=X, runs=60, **USUAL)
    failed = result.runs.query("status != 'ok'")
    assert (len(result.runs), set(failed["status"])) == (60, {"crash"})
    assert failed.index.equals(result.runs.query("x > 0.6").index)
    assert set(failed["reason"]) == {"ValueError: x is too large"}
    assert failed["stderr"].str.contains("in solver").all()
    assert result.params["x"] <= 0.6


def test_an_unchanged_function_resumes_and_an_edited_one_is_a_new_study(tmp_path):
    def tune(body, runs):
        names, said = {}, []
        exec(f"def solver(size, seed, x):\n    {body}", names)
        options = USUAL | {"out": "out", "runs": runs, "on_message": said.append}
        return list(tuner.tune(names["solver"], [5], params=X, **options).runs["score"]), said

    assert tune("return size", 2) == ([5, 5], [])
    assert tune("return size  # a comment", 3) == ([5, 5, 5], ["Resuming after 2 runs."])
    scores, [message] = tune("return size + 1", 3)
    assert scores == [6, 6, 6]
    assert message.startswith("Changed: solver.")
    assert list(tuner.report(tmp_path / "out/earlier/1").runs["score"]) == [5, 5, 5]


def test_keyword_defaults_are_the_parameters():
    def solver(size, seed, width=2.0, depth=3, greedy=False, label="kept"):
        assert (type(depth), type(greedy), label) == (int, bool, "kept")
        return size * (2 - greedy + math.log(width / 4) ** 2) * random.gauss(1, 0.005)

    result = tuner.tune(solver, SIZES, runs=100, **USUAL)
    assert result.defaults == {"width": 2.0, "depth": 3, "greedy": False}
    assert set(result.runs["status"]) == {"ok"}
    assert result.params["greedy"] is True
    assert result.params["width"] == pytest.approx(4, rel=0.25)


def test_features_give_a_formula():
    def solver(cities, seed, T0):
        return (50 + math.log(T0 * 30 / len(cities)) ** 2) * random.gauss(1, 0.002)

    instances = [[0] * round(10 * 1.08**number) for number in range(60)]
    options = {"params": {"T0": 1.0}, "features": lambda cities: {"N": len(cities)}, **USUAL}
    result = tuner.tune(solver, instances, runs=300, **options)
    assert result.formulas.by_parameter["T0"].slopes["N"] == pytest.approx(1, abs=0.15)


def test_two_functions_are_each_tuned_and_then_ranked():
    functions = {"old": bowl(0.3), "new": bowl(0.8, level=0.9)}
    result = tuner.compare(functions, SIZES, params=X, runs=140, **USUAL)
    assert (result.leader, list(result.comparison["strategy"])) == ("new", ["new", "old"])
    assert result.tuned["old"]["x"] == pytest.approx(0.3, abs=0.1)
    assert result.params["x"] == pytest.approx(0.8, abs=0.1)


def test_a_strategy_may_be_a_table_or_another_function():
    strategies = {"fixed": {"set": {"x": 0.1}}, "free": {}, "other": bowl(level=0.8)}
    result = tuner.compare(bowl(), SIZES, strategies=strategies, params=X, runs=150, **USUAL)
    assert list(result.comparison["strategy"]) == ["other", "free", "fixed"]
    assert set(result.runs.query("strategy == 'fixed'")["x"]) == {0.1}


def test_a_sweep_gives_the_function_its_iterations(tmp_path):
    def solver(size, seed, T0, iterations):
        excess = 0.05 * math.log(T0 / math.sqrt(iterations)) ** 2
        return size * (1 + excess) * iterations**-0.1 * random.gauss(1, 0.002)

    options = USUAL | {"params": {"T0": 20.0}, "out": "out"}
    result = tuner.sweep(solver, SIZES, iterations=[100, 400, 1600], runs=240, **options)
    assert list(result.table["iterations"]) == [100, 400, 1600]
    assert list(result.table["best_T0"]) == pytest.approx([10, 20, 40], rel=0.25)
    assert result.trend.factor.mean == pytest.approx(math.sqrt(2), abs=0.1)
    assert tuner.report(tmp_path / "out").table.equals(result.table)


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import tuner\n"
        "print('started')\n"
        "FACTOR = 3\n"
        "def scaled(size): return FACTOR * size\n"
        "def solver(size, seed, x=0.5): return scaled(size)\n"
        "result = tuner.tune(solver, [2], direction='minimize', runs=3, jobs=2)\n"
        "print(result.runs['score'].tolist())\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "script.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("started\n[6.0, 6.0, 6.0]\n", "")
    assert (tmp_path / "reports/solver/best.json").exists()


def plain(size, seed, width=1.0, iterations=10):
    return size


def locking(size, seed, width=1.0, iterations=10):
    with LOCK:
        return size


JOBS = {
    "tune": (tuner.tune, {}),
    "compare": (tuner.compare, {"strategies": {"a": {}, "b": {"end_mix": False}}}),
    "sweep": (tuner.sweep, {"iterations": [10, 40]}),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("solver", "mistake", "message"),
    [
        (plain, {"direction": None}, 'plain: .*direction="minimize" or "maximize"'),
        (plain, {"params": {"widht": 2.0}}, "plain: .*'widht'.*did you mean 'width'"),
        (locking, {}, "locking cannot be sent to the workers: `LOCK` holds a lock"),
    ],
    ids=["no direction", "misspelt parameter", "unpicklable global"],
)
def test_a_mistake_is_named_and_leaves_no_files(job, solver, mistake, message, tmp_path):
    call, options = JOBS[job]
    with pytest.raises(InputError, match=message):
        call(solver, SIZES, runs=100, **USUAL | {"out": "out"} | options | mistake)
    assert list(tmp_path.iterdir()) == []
