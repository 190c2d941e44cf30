"""The gain that short runs promise at full length, and the chance that they mislead.

    gain ~ (1 - p) N(mean, std^2) + p N(-size, size^2),    size = 1.5 sqrt(mean^2 + std^2)

The first part holds if the optimum moves smoothly with the length. In the second, long runs differ
in a way that no short run shows. Pairs of full-length runs update the first part, and p.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from scipy.special import expit, logit

_FIRST_DOUBT = 0.15  # p before any full-length run; chosen by hand
_MISLED_SIZE = 1.5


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
    doubt
        The p above.
    """

    smooth: Normal
    noise: float
    relative: bool
    doubt: float = _FIRST_DOUBT

    @property
    def _misled(self) -> Normal:
        size = _MISLED_SIZE * math.hypot(*self.smooth)
        return Normal(-size, size)

    def after(self, gains: Sequence[float]) -> "Promise":
        """Return the promise, given the gains in some pairs of full-length runs."""
        if not gains:
            return self
        seen, error = fmean(gains), self.noise * math.sqrt(2 / len(gains))

        def log_likelihood(part: Normal) -> float:
            both = math.hypot(part.std, error)
            return -math.log(both) - ((seen - part.mean) / both) ** 2 / 2

        evidence = log_likelihood(self._misled) - log_likelihood(self.smooth)
        mean, std = self.smooth
        if seen > mean:  # However surprising, that is no sign of being misled.
            evidence = min(evidence, 0.0)
        both = math.hypot(std, error)
        smooth = Normal(mean + (seen - mean) * (std / both) ** 2, std * error / both)
        return replace(self, smooth=smooth, doubt=float(expit(logit(self.doubt) + evidence)))

    @property
    def overall(self) -> Normal:
        """The mean and the standard deviation of the whole mixture."""
        p, good, bad = self.doubt, self.smooth, self._misled
        variance = (1 - p) * good.std**2 + p * bad.std**2
        variance += p * (1 - p) * (good.mean - bad.mean) ** 2
        return Normal((1 - p) * good.mean + p * bad.mean, math.sqrt(variance))
