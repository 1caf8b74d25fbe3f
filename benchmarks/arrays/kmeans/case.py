"""Ten steps of Lloyd's algorithm: 32 centres for 262,144 points in 32 dimensions."""

import jax
import jax.numpy as jnp
import numba
import numpy as np

TOLERANCE = 1e-3
CHUNKS = 64


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    # The clusters are apart, so that rounding decides no point's centre.
    true = 3 * rng.standard_normal((32, 32), dtype=np.float32)
    points = true[rng.integers(32, size=1 << 18)] + rng.standard_normal((1 << 18, 32), np.float32)
    start = true + rng.standard_normal(true.shape, dtype=np.float32)
    return {"points": points, "centres": start, "steps": np.array(10, np.int32)}


def with_numpy(points: np.ndarray, centres: np.ndarray, steps: np.ndarray) -> np.ndarray:
    ids = np.arange(len(centres))[:, None]
    for _ in range(steps):
        scores = points @ (-2 * centres.T)
        scores += (centres * centres).sum(axis=1)
        members = (scores.argmin(axis=1) == ids).astype(points.dtype)
        centres = members @ points / np.maximum(members.sum(axis=1), 1)[:, None]
    return centres


@numba.njit(parallel=True, fastmath=True)
def with_numba(points: np.ndarray, centres: np.ndarray, steps: np.ndarray) -> np.ndarray:
    n, (k, dims) = len(points), centres.shape
    for _ in range(steps.item()):
        sums, counts = np.zeros((CHUNKS, k, dims), np.float32), np.zeros((CHUNKS, k), np.float32)
        for chunk in numba.prange(CHUNKS):
            for i in range(chunk * n // CHUNKS, (chunk + 1) * n // CHUNKS):
                nearest, least = 0, np.float32(3e38)
                for c in range(k):
                    distance = np.float32(0)
                    for d in range(dims):
                        distance += (points[i, d] - centres[c, d]) ** 2
                    if distance < least:
                        nearest, least = c, distance
                counts[chunk, nearest] += 1
                for d in range(dims):
                    sums[chunk, nearest, d] += points[i, d]
        centres = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), np.float32(1)).reshape(k, 1)
    return centres


@jax.jit
def with_jax(points: jax.Array, centres: jax.Array, steps: jax.Array) -> jax.Array:
    def step(_: jax.Array, centres: jax.Array) -> jax.Array:
        nearest = jnp.argmin((centres * centres).sum(axis=1) - 2 * points @ centres.T, axis=1)
        sums = jax.ops.segment_sum(points, nearest, len(centres))
        return sums / jnp.maximum(jnp.bincount(nearest, length=len(centres)), 1)[:, None]

    return jax.lax.fori_loop(0, steps, step, centres)
