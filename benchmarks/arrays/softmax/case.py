"""The softmax of 16 million floats."""

import jax
import numba
import numpy as np

TOLERANCE = 1e-4


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {"x": rng.standard_normal(1 << 24, dtype=np.float32)}


def with_numpy(x: np.ndarray) -> np.ndarray:
    e = x - x.max()
    np.exp(e, out=e)
    e /= e.sum()
    return e


@numba.njit(parallel=True, fastmath=True)
def with_numba(x: np.ndarray) -> np.ndarray:
    most = x[0]
    for i in numba.prange(len(x)):
        most = max(most, x[i])
    e, total = np.empty_like(x), 0.0
    for i in numba.prange(len(x)):
        e[i] = np.exp(x[i] - most)
        total += e[i]
    scale = np.float32(1 / total)
    for i in numba.prange(len(x)):
        e[i] *= scale
    return e


@jax.jit
def with_jax(x: jax.Array) -> jax.Array:
    return jax.nn.softmax(x)
