"""The surrogate against an exact Gaussian process, written in function space."""

import numpy as np
import pytest
from scipy.linalg import null_space

from tuner.search import constants
from tuner.search.axes import Axis, SearchSpace
from tuner.search.basis import Basis
from tuner.search.linear_model import BayesianLinearModel
from tuner.search.losses import losses
from tuner.search.posterior import Observation
from tuner.search.surrogate import Surrogate

RUNS = 60
BLOCKS = np.arange(RUNS) % 7


def exact_differences(mean, kernel, noise_variances, values):
    """Return the posterior mean and std of f(x) - f(last x) at the points after the runs.

    `mean` and `kernel` are the prior at the runs and then those points. The blocks' offsets are
    unknown, so the data are the contrasts: the combinations of runs in which offsets cancel.
    """
    contrasts = null_space(np.eye(BLOCKS.max() + 1)[BLOCKS].T).T
    seen, new = slice(RUNS), slice(RUNS, None)
    data = contrasts @ (kernel[seen, seen] + np.diag(noise_variances)) @ contrasts.T
    cross = kernel[new, seen] @ contrasts.T
    means = mean[new] + cross @ np.linalg.solve(data, contrasts @ (values - mean[seen]))
    covariance = kernel[new, new] - cross @ np.linalg.solve(data, cross.T)
    variances = np.diag(covariance) - 2 * covariance[-1] + covariance[-1, -1]
    return (means - means[-1])[:-1], np.sqrt(variances[:-1])


def fitted(axes, by_size=False):
    """Return a surrogate, its linear model and basis, the losses, their weights, and all rows."""
    rng = np.random.default_rng(0)
    space = SearchSpace(axes)
    rows = space.snap(rng.random((RUNS + 25, len(axes))))
    shape = np.sin(4 * rows[:RUNS, 0]) + rows[:RUNS, 0] * rows[:RUNS, -1]
    costs = 2.0**BLOCKS * (20 + shape + 0.3 * rng.normal(size=RUNS))
    runs = map(Observation, map(space.from_unit, rows[:RUNS]), costs, BLOCKS)
    surrogate = Surrogate(space, list(runs), by_size)

    seen, basis = losses(costs, BLOCKS), Basis(space, RUNS)
    weights = seen.levels / seen.levels.mean() if by_size else np.ones(RUNS)
    curvatures = np.full(len(axes), constants.PRIOR_CURVATURE)
    model = BayesianLinearModel(basis, rows[:RUNS], seen.warped, BLOCKS, curvatures, weights)
    return surrogate, model, basis, seen.warped, weights, rows


def matern(x):
    distance = np.sqrt(5) * np.abs(x[:, None] - x) / constants.LENGTH_SCALE
    return (1 + distance + distance**2 / 3) * np.exp(-distance)


def difference_variances(kernel):
    return np.diag(kernel)[:, None] + np.diag(kernel) - 2 * kernel


def curve_kernel(runs):
    """Return the basis's variances of differences, the exact ones, and the factor between them."""
    x = np.linspace(0, 1, 65)
    curves = Basis(SearchSpace([Axis("x")]), runs)(x[:, None])[:, :-1]
    ours, exact = difference_variances(curves @ curves.T), difference_variances(matern(x))
    return ours, exact, ours.sum() / exact.sum()


@pytest.mark.parametrize("by_size", [False, True])
def test_the_posterior_is_that_of_the_gaussian_process_with_the_same_kernel(by_size):
    axes = [Axis("x"), Axis("kind", choices=("a", "b", "c")), Axis("y", 1, 100, log=True)]
    surrogate, model, basis, values, weights, rows = fitted(axes, by_size)
    features = basis(rows)
    kernel = features * model.prior_std**2 @ features.T
    noise_variances = model.noise_std**2 / weights
    mean, std = exact_differences(features @ model.prior_mean, kernel, noise_variances, values)

    our_mean, our_std = surrogate.excess(rows[RUNS:-1], rows[-1])
    assert our_mean == pytest.approx(mean, abs=1e-9)
    assert our_std == pytest.approx(std, abs=1e-9)

    draws = surrogate.draws(rows[RUNS:], np.random.default_rng(1), 20_000)
    assert (draws[:-1] - draws[-1]).std(axis=1) == pytest.approx(std, rel=0.03)


@pytest.mark.parametrize(("runs", "tolerance"), [(60, 0.005), (20_000, 0.0001)])
def test_the_truncated_basis_is_close_to_the_matern_kernel(runs, tolerance):
    ours, exact, factor = curve_kernel(runs)
    assert np.abs(ours / factor - exact).max() < tolerance * exact.max()


def test_the_posterior_is_close_to_that_of_the_exact_matern_kernel():
    surrogate, model, _, values, weights, rows = fitted([Axis("x")])
    x = rows[:, 0]
    squares = (x - 0.5) ** 2
    kernel = curve_kernel(RUNS)[2] * model.prior_std[0] ** 2 * matern(x)
    kernel += model.prior_std[-1] ** 2 * np.outer(squares, squares)
    prior_mean = constants.PRIOR_CURVATURE * squares
    mean, std = exact_differences(prior_mean, kernel, model.noise_std**2 / weights, values)

    our_mean, our_std = surrogate.excess(rows[RUNS:-1], rows[-1])
    assert np.abs(our_mean - mean).max() < 0.1 * model.noise_std
    assert np.abs(our_std - std).max() < 0.1 * model.noise_std
