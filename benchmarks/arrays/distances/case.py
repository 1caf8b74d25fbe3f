"""The Euclidean distance from each of 4,096 points to each of 4,096 others, in 16 dimensions."""

import jax
import jax.numpy as jnp
import numba
import numpy as np

TOLERANCE = 1e-4


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {name: rng.standard_normal((4096, 16), dtype=np.float32) for name in "ab"}


def with_numpy(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = a @ (-2 * b.T)
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


@numba.njit(parallel=True, fastmath=True)
def fill(a: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for i in numba.prange(len(a)):
        row = out[i]
        row[:] = 0
        for d in range(a.shape[1]):
            own, others = a[i, d], columns[d]
            for j in range(len(row)):
                row[j] += (own - others[j]) ** 2
        for j in range(len(row)):
            row[j] = np.sqrt(row[j])


def with_numba(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.empty((len(a), len(b)), a.dtype)
    fill(a, np.ascontiguousarray(b.T), out)
    return out


@jax.jit
def with_jax(a: jax.Array, b: jax.Array) -> jax.Array:
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    return jnp.sqrt(jnp.maximum(squares, 0))
