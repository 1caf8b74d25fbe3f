"""The price of 8 million European calls, with a polynomial for the normal distribution."""

from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np

TOLERANCE = 1e-4
RATE, VOLATILITY = np.float32(0.02), np.float32(0.3)
HALF, ONE, P, DENSITY = map(np.float32, [0.5, 1, 0.2316419, 0.39894228])
SERIES = [0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429]
B1, B2, B3, B4, B5 = map(np.float32, SERIES)


def inputs(rng: np.random.Generator) -> dict[str, np.ndarray]:
    ranges = {"spot": (5, 30), "strike": (1, 100), "years": (0.25, 10)}
    return {name: rng.uniform(*ends, 1 << 23).astype(np.float32) for name, ends in ranges.items()}


def prices(xp: ModuleType, spot: Any, strike: Any, years: Any) -> Any:
    def normal(d: Any) -> Any:
        k = ONE / (ONE + P * xp.abs(d))
        tail = DENSITY * xp.exp(-HALF * d * d) * k * (B1 + k * (B2 + k * (B3 + k * (B4 + k * B5))))
        return xp.where(d > 0, ONE - tail, tail)

    spread = VOLATILITY * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (RATE + HALF * VOLATILITY * VOLATILITY) * years) / spread
    return spot * normal(d1) - strike * xp.exp(-RATE * years) * normal(d1 - spread)


def with_numpy(spot: np.ndarray, strike: np.ndarray, years: np.ndarray) -> np.ndarray:
    # In blocks, so that the temporaries stay in the cache.
    out = np.empty_like(spot)
    for start in range(0, len(spot), 1 << 14):
        block = slice(start, start + (1 << 14))
        out[block] = prices(np, spot[block], strike[block], years[block])
    return out


@numba.njit(fastmath=True, error_model="numpy", inline="always")
def normal(d: np.float32) -> np.float32:
    k = ONE / (ONE + P * abs(d))
    tail = DENSITY * np.exp(-HALF * d * d) * k * (B1 + k * (B2 + k * (B3 + k * (B4 + k * B5))))
    return ONE - tail if d > 0 else tail


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def with_numba(spot: np.ndarray, strike: np.ndarray, years: np.ndarray) -> np.ndarray:
    out = np.empty_like(spot)
    for i in numba.prange(len(spot)):
        spread, drift = VOLATILITY * np.sqrt(years[i]), RATE + HALF * VOLATILITY * VOLATILITY
        d1 = (np.log(spot[i] / strike[i]) + drift * years[i]) / spread
        out[i] = spot[i] * normal(d1) - strike[i] * np.exp(-RATE * years[i]) * normal(d1 - spread)
    return out


@jax.jit
def with_jax(spot: jax.Array, strike: jax.Array, years: jax.Array) -> jax.Array:
    return prices(jnp, spot, strike, years)
