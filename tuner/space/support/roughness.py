"""What the smooth model has missed along one axis, as its residuals show it.

The residual of run i, in cell c(i) and block b(i), is

    r_i = f_c(i) + offset_b(i) + noise_i,    f ~ N(0, a^2 sigma^2 K),    noise_i ~ N(0, sigma^2).

Neither the kernel K nor the size a is known, so a few of each are averaged by Bayes' rule; a = 0
says that nothing was missed. Let Z be the cells' indicators less their block means, and K = L L'.
If (e, U) are the eigenvalues and eigenvectors of L' Z'Z L, let P = L U, g = P' Z' r and
s = a^2 / (1 + a^2 e). Then

    mean of f = P (s g),    covariance = sigma^2 P diag(s) P',
    ln evidence = -(sum of ln(1 + a^2 e) + n ln(r'r - sum of s g^2)) / 2,

where n is the runs less the blocks, and sigma is integrated out. Each run counts with its weight.
"""

import numpy as np
from scipy.special import softmax

from tuner.search.axes import Array
from tuner.search.losses import quantile_by_block
from tuner.space.support import constants
from tuner.space.support.cells import Cells, Indices, Remainders
from tuner.space.support.residuals import centred

_TINY = 1e-12


class Roughness:
    """The posterior of f. The module's docstring gives the formulas.

    Parameters
    ----------
    column, cells
        The axis's place in a row, and the cells along it.
    rows, blocks, weights
        Of the successful runs. Blocks are numbered from 0, with none left out.
    smooth_prior
        The prior probability that a = 0.
    """

    def __init__(
        self,
        column: int,
        cells: Cells | Remainders,
        rows: Array,
        blocks: Indices,
        weights: Array,
        smooth_prior: float,
    ) -> None:
        self._column, self._cells, self._blocks, self._weights = column, cells, blocks, weights
        self._of_runs, kernels = cells(rows[:, column]), np.array(cells.kernels())
        count = kernels.shape[1]
        in_blocks = np.zeros((blocks.max() + 1, count))
        np.add.at(in_blocks, (blocks, self._of_runs), weights)
        shares = in_blocks / in_blocks.sum(axis=1, keepdims=True)
        gram = np.diag(in_blocks.sum(axis=0)) - in_blocks.T @ shares  # Z'Z
        roots = np.linalg.cholesky(kernels + 1e-9 * np.eye(count))
        values, vectors = np.linalg.eigh(roots.transpose(0, 2, 1) @ gram @ roots)
        self._bases = roots @ vectors  # P, shape (kernels, cells, cells)
        squares = np.square(constants.ROUGH_SIZES)[:, None, None]
        growth = 1 + squares * np.maximum(values, 0)
        self._shrinkage = squares / growth  # s, shape (sizes, kernels, cells)
        prior = np.where(squares[:, 0] > 0, (1 - smooth_prior) / (len(squares) - 1), smooth_prior)
        self._log_weights = np.log(prior) - np.log(growth).sum(axis=2) / 2
        self._mean, self._covariance = np.zeros(count), np.zeros((count, count))

    def refit(self, residuals: Array, noise: float) -> Array:
        """Take the centred residuals that all the present fits leave, and return the new ones."""
        own = residuals + centred(self._mean[self._of_runs], self._blocks, self._weights)
        weighted = self._weights * own
        sums = np.bincount(self._of_runs, weighted, len(self._mean)) @ self._bases  # g
        left = np.maximum(own @ weighted - (self._shrinkage * sums**2).sum(axis=2), _TINY)
        freedom = len(own) - self._blocks.max() - 1
        chances = softmax(self._log_weights - freedom / 2 * np.log(left))

        means = np.einsum("kcm,skm->skc", self._bases, self._shrinkage * sums)
        self._mean = np.einsum("sk,skc->c", chances, means)
        apart = ((means - self._mean) * np.sqrt(chances)[..., None]).reshape(-1, len(self._mean))
        variances = noise**2 * np.einsum("sk,skm->km", chances, self._shrinkage)
        within = (self._bases * variances[:, None]) @ self._bases.transpose(0, 2, 1)
        self._covariance = within.sum(axis=0) + apart.T @ apart
        return own - centred(self._mean[self._of_runs], self._blocks, self._weights)

    @property
    def at_runs(self) -> Array:
        """The mean of f at each run."""
        return self._mean[self._of_runs]

    def excess(self, rows: Array, reference: Array) -> tuple[Array, Array]:
        """Return the mean and the variance of f(row) - f(reference), each of shape (points,)."""
        cells, own = self._cells(rows[:, self._column]), self._cells(reference[[self._column]])[0]
        covariance = self._covariance
        variance = covariance[cells, cells] + covariance[own, own] - 2 * covariance[cells, own]
        return self._mean[cells] - self._mean[own], np.maximum(variance, 0)


def local_misfit(cells: Cells, positions: Array, residuals: Array, noise: float) -> Array:
    """Return the square of each cell's median residual, less what noise explains.

    The fits give little weight to a run with a large loss, and none to a wild one. Here each counts
    the same, so this sees a cliff that the fits have passed over.
    """
    places, squares = cells(positions), np.zeros(len(cells.centres))
    by_chance = (constants.MISFIT_Z * noise) ** 2 / np.bincount(places)[places]
    squares[places] = np.maximum(quantile_by_block(residuals, places, 0.5) ** 2 - by_chance, 0)
    return squares
