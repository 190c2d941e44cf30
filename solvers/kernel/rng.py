"""Random numbers for jitted code: splitmix64 (Steele, Lea and Flood, 2014) in a one-word array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.compile.jit import jit
from solvers.compile.numba_internals import seed_generators

Rng = NDArray[np.uint64]


def new_rng(seed: int, stream: int = 0) -> Rng:
    """Return a generator. Nearby seeds, and the streams of one seed, are unrelated."""
    return np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64).view(np.uint64)


def seed_numba_generators(seed: int) -> list[NDArray[np.uint32]]:
    """Seed this thread's jitted `np.random` and `random`, and return live views of their states.

    A move that draws from them is then as reproducible, and replayable, as one that uses `rng`.
    """
    numpy_seed, python_seed = (int(new_rng(seed, stream)[0]) >> 32 for stream in (2, 3))
    return seed_generators(numpy_seed, python_seed)


@jit
def bits(rng: Rng) -> Any:
    """Return 64 random bits."""
    word = rng[0] + np.uint64(0x9E3779B97F4A7C15)
    rng[0] = word
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@jit
def below(rng: Rng, n: Any) -> Any:
    """Return an integer in [0, n), for n below 2**32."""
    return np.int64(((bits(rng) >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32))


@jit
def uniform(rng: Rng) -> float:
    """Return a number in [0, 1)."""
    return float(np.int64(bits(rng) >> np.uint64(11))) * 2.0**-53


# Set here, because a docstring in the function would change fingerprints; see `solvers.kernel`.
below.__doc__ = """Draw an integer from 0 to ``n - 1``.

Parameters
----------
rng : ndarray of uint64, shape (1,)
    The move's own argument. It is advanced in place.
n : int
    Less than 2**32.

Returns
-------
int
"""
uniform.__doc__ = """Draw a real number from [0, 1).

Parameters
----------
rng : ndarray of uint64, shape (1,)
    The move's own argument. It is advanced in place.

Returns
-------
float
"""
