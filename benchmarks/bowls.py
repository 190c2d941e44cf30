"""Simulated solvers with many parameters, whose best values are known.

Each parameter has the default 1. In x = ln(parameters), the best values are normal about the
defaults with a std of 0.5, and the loss is scaled so that the defaults lose two stds of a run.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
KINDS = {
    "rotated": "a rotated bowl, with curvatures that fall as 1/k",
    "few": "a bowl in four of the parameters; the others do nothing",
    "rough": "separate curves, each flat on one side and steep on the other, with ripples",
    "narrow": "a rotated bowl three times as narrow, whose loss levels off at 30 stds",
}
NOISE, DEFAULTS_LOSE, OFFSET_STD = 0.01, 2.0, 0.5


@dataclass(frozen=True)
class Bowl:
    kind: str
    size: int
    seed: int

    @cached_property
    def _shape(self) -> tuple[Array, Array, Array, Array]:
        rng = np.random.default_rng([self.seed, self.size, list(KINDS).index(self.kind)])
        curvatures = rng.permutation(1 / np.arange(1, self.size + 1))
        if self.kind == "few":
            curvatures = rng.permutation(np.arange(self.size) < 4) * 1.0
        rotation = np.linalg.qr(rng.normal(size=(self.size, self.size)))[0]
        best = rng.normal(0, OFFSET_STD, self.size)
        return best, curvatures, rotation, rng.choice([-1.0, 1.0], self.size)

    def _unscaled(self, x: Array) -> float:
        best, curvatures, rotation, sides = self._shape
        error = (3 * x if self.kind == "narrow" else x) - best
        if self.kind == "rough":
            steep = 1.5 * sides * error
            return float(curvatures @ (np.expm1(steep) - steep + 0.1 * (1 - np.cos(9 * error))))
        return float(curvatures @ (error if self.kind == "few" else rotation @ error) ** 2)

    @cached_property
    def _scale(self) -> float:
        return DEFAULTS_LOSE / self._unscaled(np.zeros(self.size))

    def loss(self, x: Array) -> float:
        """Return the mean loss, in stds of a run."""
        loss = self._scale * self._unscaled(x)
        return 30 * float(np.tanh(loss / 30)) if self.kind == "narrow" else loss

    def cost(self, x: Array, rng: np.random.Generator) -> float:
        """Return one run's cost, on an instance whose best mean cost is 1."""
        return 1 + NOISE * (self.loss(x) + rng.normal())

    def share_won(self, x: Array) -> float:
        """Return the percentage of the possible gain."""
        return 100 * (1 - self.loss(x) / DEFAULTS_LOSE)
