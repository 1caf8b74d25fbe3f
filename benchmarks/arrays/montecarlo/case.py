"""The integral of exp(-x^2 - y^2) over the unit square, from 33 million hashed samples."""

from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np

TOLERANCE = 1e-4
SAMPLES = 1 << 25
BLOCK = 1 << 15
A, B, SHIFT = map(np.uint32, [0x7FEB352D, 0x846CA68B, 16])
SCALE = np.float32(2.0**-24)


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        "seed": np.array(rng.integers(1 << 30), np.uint32),
        "count": np.array(SAMPLES, np.int32),
    }


def samples(xp: ModuleType, counters: Any) -> Any:
    def uniform(h: Any) -> Any:
        h = (h ^ (h >> 16)) * A
        h = (h ^ (h >> 15)) * B
        return ((h ^ (h >> 16)) >> 8).view(np.int32).astype(np.float32) * SCALE

    x, y = uniform(2 * counters), uniform(2 * counters + 1)
    return xp.exp(-x * x - y * y)


def with_numpy(seed: np.ndarray, count: np.ndarray) -> np.ndarray:
    # In blocks, so that the temporaries stay in the cache.
    counters = np.arange(BLOCK, dtype=np.uint32) + seed
    blocks = range(0, count, BLOCK)
    return np.array(sum(float(samples(np, counters + start).sum()) for start in blocks) / count)


@numba.njit(inline="always")
def uniform(h: np.uint32) -> np.float32:
    h = np.uint32(np.uint32(h ^ (h >> SHIFT)) * A)
    h = np.uint32(np.uint32(h ^ (h >> np.uint32(15))) * B)
    return np.float32(np.int32(np.uint32(h ^ (h >> SHIFT)) >> np.uint32(8))) * SCALE


@numba.njit(parallel=True, fastmath=True)
def with_numba(seed: np.ndarray, count: np.ndarray) -> float:
    total, first = 0.0, seed.item()
    for i in numba.prange(count.item()):
        x, y = uniform(np.uint32(2 * (first + i))), uniform(np.uint32(2 * (first + i) + 1))
        total += np.exp(-x * x - y * y)
    return total / count.item()


@jax.jit
def with_jax(seed: jax.Array, count: jax.Array) -> jax.Array:
    # JAX must know a size when it compiles.
    return samples(jnp, jnp.arange(SAMPLES, dtype=np.uint32) + seed).sum() / count
