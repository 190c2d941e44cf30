"""The gain that short runs promise at full length, and the chance that they mislead.

    gain ~ (1 - p) N(mean, std^2) + p N(-|mean|, std^2 + (1.5 mean)^2)

The first part holds if the optimum moves smoothly with the length. In the second, long runs differ
in a way that no short run shows. Pairs of full-length runs update both parts, and p.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

_MISLEADING = 0.2  # p before any full-length run; chosen by hand
_MISLED_SPREAD = 1.5


class Normal(NamedTuple):
    mean: float
    std: float


@dataclass(frozen=True)
class Promise:
    """A gain over the defaults: in ln(score) if `relative`, and otherwise in the score's units.

    Attributes
    ----------
    smooth
        The gain, if the optimum moves smoothly.
    noise
        The standard deviation of one run of full length.
    measured
        The gains in pairs of full-length runs.
    """

    smooth: Normal
    noise: float
    relative: bool
    measured: Sequence[float] = ()

    def _parts(self) -> tuple[float, Normal, Normal]:
        """Return p and both parts, after the measured gains."""
        mean, std = self.smooth
        parts = [self.smooth, Normal(-abs(mean), math.hypot(std, _MISLED_SPREAD * mean))]
        if not self.measured:
            return _MISLEADING, parts[0], parts[1]
        seen, error = fmean(self.measured), self.noise * math.sqrt(2 / len(self.measured))
        fits = []
        for number, (mean, std) in enumerate(parts):
            both = math.hypot(std, error)
            fits.append(-math.log(both) - ((seen - mean) / both) ** 2 / 2)
            parts[number] = Normal(mean + (seen - mean) * (std / both) ** 2, std * error / both)
        odds = _MISLEADING / (1 - _MISLEADING) * math.exp(min(fits[1] - fits[0], 50))
        return odds / (1 + odds), parts[0], parts[1]

    @property
    def misleads(self) -> bool:
        """Whether the measured gains more likely come from the second part."""
        return self._parts()[0] > 0.5

    @property
    def overall(self) -> Normal:
        """The mean and the standard deviation of the whole mixture."""
        p, good, bad = self._parts()
        variance = (1 - p) * good.std**2 + p * bad.std**2
        variance += p * (1 - p) * (good.mean - bad.mean) ** 2
        return Normal((1 - p) * good.mean + p * bad.mean, math.sqrt(variance))
