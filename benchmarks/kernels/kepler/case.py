import numpy as np

from cases import Arithmetic, Case, Expect, scaled


def mean_steps(anomalies: np.ndarray, e: np.ndarray) -> float:
    means = anomalies - e * np.sin(anomalies)
    guess, going, steps = means, np.ones(len(e), bool), 0.0
    for _ in range(20):
        steps += going.mean()
        change = (guess - e * np.sin(guess) - means) / (1 - e * np.cos(guess))
        guess, going = guess - change, going & (np.abs(change) >= 1e-12)
    return steps


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(1_000_003, scale)
    anomalies, eccentricities = 2 * np.pi * rng.random(n), 0.8 * rng.random(n)
    steps = mean_steps(anomalies[:10_000], eccentricities[:10_000])
    return Case(
        args={
            "means": anomalies - eccentricities * np.sin(anomalies),
            "eccentricities": eccentricities,
            "anomalies": np.full(n, np.nan),
            "n": np.uint32(n),
        },
        threads=(n,),
        group=(128,),
        expect={"anomalies": Expect(anomalies, atol=1e-11)},
        # A sine and cosine together are taken as 22. A double counts as two.
        arithmetic=Arithmetic(27, multiplies=23, divisions=1) * (2 * n * steps),
    )
