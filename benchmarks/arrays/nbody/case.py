"""Four steps of 4,096 bodies under softened gravity, each body pulled by every other."""

import jax
import jax.numpy as jnp
import numba
import numpy as np

TOLERANCE = 1e-4
DT, SOFTENING = np.float32(0.05), np.float32(0.01)
BLOCK = 16


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    return {
        "position": rng.standard_normal((4096, 3), dtype=np.float32),
        "velocity": rng.standard_normal((4096, 3), dtype=np.float32) / 10,
        "mass": rng.random(4096, dtype=np.float32) / 1000,
        "steps": np.array(4, np.int32),
    }


def with_numpy(
    position: np.ndarray, velocity: np.ndarray, mass: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    x, v = position.T.copy(), velocity.T.copy()
    for _ in range(steps):
        # In blocks of bodies, so that the temporaries stay in the cache.
        for start in range(0, len(mass), BLOCK):
            offset = x[:, None, :] - x[:, start : start + BLOCK, None]
            square = np.einsum("dij,dij->ij", offset, offset) + SOFTENING
            pull = mass / (square * np.sqrt(square))
            v[:, start : start + BLOCK] += DT * np.einsum("dij,ij->di", offset, pull)
        x += DT * v
    return x.T


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def kick(position: np.ndarray, velocity: np.ndarray, mass: np.ndarray) -> None:
    x, y, z = position[0], position[1], position[2]
    for i in numba.prange(len(mass)):
        ax = ay = az = np.float32(0)
        for j in range(len(mass)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            square = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = mass[j] / (square * np.sqrt(square))
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        velocity[0, i] += DT * ax
        velocity[1, i] += DT * ay
        velocity[2, i] += DT * az


def with_numba(
    position: np.ndarray, velocity: np.ndarray, mass: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    x, v = position.T.copy(), velocity.T.copy()
    for _ in range(steps):
        kick(x, v, mass)
        x += DT * v
    return x.T


@jax.jit
def with_jax(
    position: jax.Array, velocity: jax.Array, mass: jax.Array, steps: jax.Array
) -> jax.Array:
    def step(_: jax.Array, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        x, v = state

        def acceleration(own: jax.Array) -> jax.Array:
            dx, dy, dz = (x[axis] - own[axis] for axis in range(3))
            pull = mass * jax.lax.rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING) ** 3
            return jnp.stack([(d * pull).sum() for d in (dx, dy, dz)])

        v += DT * jax.lax.map(acceleration, x.T, batch_size=4 * BLOCK).T
        return x + DT * v, v

    return jax.lax.fori_loop(0, steps, step, (position.T, velocity.T))[0].T
