"""100 Jacobi steps of Laplace's equation on a 2,048 x 2,048 grid whose edges are fixed."""

import jax
import numba
import numpy as np

TOLERANCE = 1e-5
QUARTER = np.float32(0.25)


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {"u": rng.random((2048, 2048), dtype=np.float32), "steps": np.array(100, np.int32)}


def with_numpy(u: np.ndarray, steps: np.ndarray) -> np.ndarray:
    u, v = u.copy(), u.copy()
    for _ in range(steps):
        inner = np.add(u[:-2, 1:-1], u[2:, 1:-1], out=v[1:-1, 1:-1])
        inner += u[1:-1, :-2]
        inner += u[1:-1, 2:]
        inner *= QUARTER
        u, v = v, u
    return u


@numba.njit(parallel=True, fastmath=True)
def sweep(u: np.ndarray, v: np.ndarray) -> None:
    for i in numba.prange(len(u) - 2):
        above, here, below, out = u[i], u[i + 1], u[i + 2], v[i + 1]
        for j in range(len(here) - 2):
            out[j + 1] = QUARTER * (above[j + 1] + below[j + 1] + here[j] + here[j + 2])


def with_numba(u: np.ndarray, steps: np.ndarray) -> np.ndarray:
    u, v = u.copy(), u.copy()
    for _ in range(steps):
        sweep(u, v)
        u, v = v, u
    return u


@jax.jit
def with_jax(u: jax.Array, steps: jax.Array) -> jax.Array:
    def step(_: jax.Array, u: jax.Array) -> jax.Array:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(QUARTER * around)

    return jax.lax.fori_loop(0, steps, step, u)
