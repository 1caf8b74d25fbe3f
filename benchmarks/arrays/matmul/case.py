"""The product of two 1,536 x 1,536 matrices. Each peer hands it to a BLAS, as its users would."""

import jax
import numba
import numpy as np

TOLERANCE = 1e-4


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {name: rng.standard_normal((1536, 1536), dtype=np.float32) for name in "ab"}


def with_numpy(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a @ b


@numba.njit
def with_numba(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a @ b


@jax.jit
def with_jax(a: jax.Array, b: jax.Array) -> jax.Array:
    return a @ b
