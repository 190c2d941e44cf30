"""What every built-in problem owes the loop and its users."""

from types import SimpleNamespace

import numpy as np
import pytest

from solvers import anneal, load_problem
from solvers.kernel.loop import ACCEPTED, GAIN
from solvers.kernel.state import writable_arrays
from solvers.kernel.walk import Walk
from solvers.problems.loading import BUILT_IN

TSP_SIMPLE_MOVES = ("mix_two_opt", "mix_or_opt", "mix_three_opt", "mix_swap")
PARTITION_SIMPLE_MOVES = dict.fromkeys(("mix_single", "mix_swap", "mix_cluster"), 1)
CASES = {
    "tsp": ("tsp", {"size": 40, "T0": 1.5} | dict.fromkeys(TSP_SIMPLE_MOVES, 20)),
    "partition": ("partition", {"size": 120, "start_share": 0} | PARTITION_SIMPLE_MOVES),
    "partition-k5": (
        "partition",
        {"size": 120, "k": 5, "imbalance": 10, "T0": 0.3} | PARTITION_SIMPLE_MOVES,
    ),
    "santa": ("santa", {"days": 14}),
}


def test_every_built_in_problem_is_covered():
    assert {name for name, _ in CASES.values()} == set(BUILT_IN)


@pytest.fixture(params=CASES, scope="module")
def case(request):
    name, options = CASES[request.param]
    problem = load_problem(name)
    instance = problem.generate(1, options)

    def run(seed=0, iterations=30_000, instance=instance, **params):
        return anneal(problem, instance, options | params, iterations=iterations, seed=seed)

    return SimpleNamespace(problem=problem, options=options, instance=instance, run=run)


def single_tries(case, level, progress, count=1500):
    """Try each move in turn. Yield its name, the walk, and its delta or None if it was rejected.

    The first item, with no name, is the state before any try. `level` is in default T0s.
    """
    problem = case.problem
    walk = Walk(problem, problem.start(case.instance, 0, case.options), seed=0)
    temperature = level * problem.defaults["T0"] * problem.scale(case.instance)
    yield None, walk, None
    for _ in range(count):
        for number, name in enumerate(problem.moves):
            chunk = walk.steady(np.full(1, number, np.uint8), temperature, 1, progress)
            tally = walk.run_untracked(chunk)[number]
            yield name, walk, -tally[GAIN] if tally[ACCEPTED] else None


@pytest.mark.parametrize(("level", "progress"), [(100, 0.0), (1, 0.5), (0.02, 0.99)])
def test_deltas_equal_recounts_and_rejections_change_nothing(case, level, progress):
    cost, arrays, accepted, rejected = None, None, set(), set()
    for move, walk, delta in single_tries(case, level, progress):
        cost_before, arrays_before = cost, arrays
        cost = walk.recount()
        arrays = {
            name: array.tobytes()
            for name, array in writable_arrays(walk.state).items()
            if not name.rpartition(".")[2].startswith("scratch")
        }
        if delta is not None:
            accepted.add(move)
            rounding = 1e-9 * max(abs(cost), abs(cost_before))
            assert delta == pytest.approx(cost - cost_before, abs=rounding), move
        elif move:
            rejected.add(move)
            assert [name for name in arrays if arrays[name] != arrays_before[name]] == [], move
    assert level <= 1 or accepted == set(case.problem.moves)
    assert level >= 1 or rejected == set(case.problem.moves)


def test_a_default_run_accepts_every_move_and_improves_on_its_start(case):
    result = case.run(iterations=200_000)
    assert result.trace.column("accepted").sum(axis=0).all()
    assert result.cost < case.problem.cost(case.problem.start(case.instance, 0, case.options))


@pytest.mark.parametrize("iterations", [1, 100, 30_000])
@pytest.mark.parametrize(
    "params",
    [{}, {"T0": 0}, {"T0": None}, {"T0": 1e5, "paramA": 0}, {"rule": "gibbs", "fade": 0.1}],
)
def test_the_solution_is_feasible_and_costs_what_is_reported(case, iterations, params):
    result = case.run(iterations=iterations, **params)
    assert case.problem.evaluate(case.instance, result.solution) == pytest.approx(
        result.cost, 1e-12
    )
    assert abs(result.drift) <= 1e-7 * result.cost


def test_solution_files_round_trip(case, tmp_path):
    solution, path = case.run().solution, tmp_path / "solution"
    path.write_text(case.problem.format_solution(case.instance, solution))
    assert np.array_equal(case.problem.read_solution(path, case.instance), solution)


def test_generators_and_runs_are_seeded(case):
    def history(instance_seed, run_seed):
        result = case.run(run_seed, instance=case.problem.generate(instance_seed, case.options))
        return result.solution.tolist(), result.trace.tally.tolist()

    assert history(3, 0) == history(3, 0)
    assert history(4, 0) != history(3, 0) != history(3, 1)


def test_the_drawing_shows_the_solution(case):
    first, last = (
        case.problem.draw(case.instance, case.run(iterations=iterations).solution)
        for iterations in (1, 200_000)
    )
    assert last.caption
    assert all(len(layer.x) == len(layer.y) for layer in last.layers)
    before, after = (np.concatenate([layer.y for layer in d.layers]) for d in (first, last))
    assert np.isfinite(after).any()
    assert not np.array_equal(before, after, equal_nan=True)
