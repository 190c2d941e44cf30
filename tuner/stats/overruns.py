"""Whether one arm clearly takes longer than it may, in spite of the noise in measured times."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, stdtrit

# A run overruns if it passes what is allowed by this share and by these seconds.
_MARGIN, _MARGIN_SECONDS = 0.05, 0.002
_FAR_MARGIN, _FAR_MARGIN_SECONDS = 0.5, 0.05
_FAR_OVERRUNS = 2
_SIGN_TEST_LEVEL, _MEAN_TEST_LEVEL = 0.04, 0.01


def clearly_overruns(times: Sequence[tuple[float, float]], free_seconds: float) -> bool:
    """Return whether an arm overruns in most pairs, on average, or by far in a few.

    Parameters
    ----------
    times
        For each pair, the arm's seconds and the baseline's.
    free_seconds
        A run may take this long, or as long as the baseline's run, whichever is longer.
    """
    count = len(times)
    if count < 2:
        return False
    own, other = np.array(times).T

    def excess(seconds: np.ndarray, of: np.ndarray, share: float, extra: float) -> np.ndarray:
        return seconds - (np.maximum(of, free_seconds) * (1 + share) + extra)

    over = excess(own, other, _MARGIN, _MARGIN_SECONDS)
    in_most = bdtr(int((over <= 0).sum()), count, 0.5) <= _SIGN_TEST_LEVEL
    error = over.std(ddof=1) / math.sqrt(count)
    on_average = over.mean() > stdtrit(count - 1, 1 - _MEAN_TEST_LEVEL) * error
    far, far_other = (
        (excess(one, two, _FAR_MARGIN, _FAR_MARGIN_SECONDS) > 0).sum()
        for one, two in ((own, other), (other, own))
    )
    by_far = far >= _FAR_OVERRUNS * (1 + 2 * far_other) + far_other
    return bool(in_most or on_average or by_far)
