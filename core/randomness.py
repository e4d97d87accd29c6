"""Counter-based random numbers: a draw depends on its key and its counter, and on nothing before it."""

import numpy as np

from core.compiling import helper, integer, kernel


@helper
def mix(key: int, counter: int) -> int:
    """A non-negative 63-bit hash, from the SplitMix64 finaliser (Steele et al., 2014)."""
    z = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return integer((z ^ (z >> np.uint64(31))) >> np.uint64(1))


@helper
def uniform(key: int, counter: int) -> float:
    return (mix(key, counter) >> 10) / 2.0**53


@kernel
def fill_uniform(keys: np.ndarray, counter: int, out: np.ndarray) -> None:
    for i in range(len(keys)):
        out[i] = uniform(keys[i], counter)
