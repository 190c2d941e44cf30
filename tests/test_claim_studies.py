"""The studies behind docs/claims.md."""

import math
from itertools import permutations, product

import numpy as np
import pytest

from benchmarks import claims
from solvers import anneal, load_problem
from tests.boltzmann import boltzmann_distance
from tuner.config.target import read_target
from tuner.core.parameters import defaults_of
from tuner.core.runs import Case, Task
from tuner.jobs.compare.loading import load_lineup

STUDIES = sorted(claims.STUDIES.glob("*.toml"))
PLAIN, CORRECTED = {"mix_corrected": 0}, {"mix_plain": 0}


def test_every_claim_has_a_study():
    assert {path.name[0] for path in STUDIES} == set("1235678")


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_a_study_loads_and_each_of_its_strategies_runs(path):
    found = read_target(path, (), {"iterations": 2000})
    if found.settings.strategies:
        objective = load_lineup(found)
        sides = [strategy.tagged for strategy in objective.strategies]
        asked = {name for pair in claims.CONTRASTS[path.name[0]] for name in pair}
        assert set(found.settings.strategies) <= asked
    else:
        objective, *sides = found.load()
    for parameters in sides:
        outcome = objective.run(Task(defaults_of(parameters), Case(objective.instances[0], 1)))
        assert outcome.ok, outcome.reason
        assert outcome.score > 0


@pytest.mark.parametrize("name", ["two_opt", "bisection", "parts", "discs"])
def test_the_deltas_add_up_to_the_cost(name):
    problem = load_problem(claims.STUDIES / f"{name}.py")
    result = anneal(problem, problem.generate(0), iterations=50_000)
    assert result.trace.column("accepted").sum(axis=0).all()
    assert result.drift == pytest.approx(0, abs=1e-8)


def test_the_hastings_factor_makes_two_opt_sample_the_boltzmann_distribution():
    problem = load_problem(claims.STUDIES / "two_opt.py")
    instance = problem.generate(0, {"size": 6, "neighbours": 3})
    tours = [(0, *rest) for rest in permutations(range(1, 6)) if rest <= rest[::-1]]
    costs = {tour: problem.evaluate(instance, tour) for tour in tours}

    def identify(state):
        rest = tuple(problem.solution(state)[1:].tolist())
        return (0, *min(rest, rest[::-1]))

    heat = np.std(list(costs.values()))
    plain, corrected = (
        boltzmann_distance(problem, problem.start(instance, 0), mix, heat, costs, identify)
        for mix in (PLAIN, CORRECTED)
    )
    assert corrected < 0.035 < 0.07 < plain


def test_the_hastings_factor_makes_boundary_moves_sample_the_boltzmann_distribution():
    problem = load_problem(claims.STUDIES / "bisection.py")
    instance = problem.generate(0, {"size": 8, "imbalance": 100})
    splits = list(product((0, 1), repeat=8))
    costs = {split: problem.evaluate(instance, np.array(split)) for split in splits}

    def identify(state):
        return tuple(state.blocks.tolist())

    plain, corrected = (
        boltzmann_distance(problem, problem.start(instance, 0), mix, 2.0, costs, identify)
        for mix in (PLAIN, CORRECTED)
    )
    assert corrected < 0.05 < 0.07 < plain


def test_an_answer_is_the_gain_over_repeats_with_its_interval():
    # Gibbs costs 0.90, 0.91 and 0.89 of Metropolis: 10% less, give or take 4.3 * 1% / sqrt(3).
    records = [
        {"mean_log_cost": {"metropolis": 0.0, "gibbs": math.log(r)}} for r in (0.9, 0.91, 0.89)
    ]
    [line] = claims.answers("5", records)
    assert "+10.00% (+7.48% to +12.45%)  better" in line
