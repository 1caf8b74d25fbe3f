import numpy as np

from cases import Case, Expect, scaled


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(1_000_003, scale)
    anomalies, eccentricities = 2 * np.pi * rng.random(n), 0.8 * rng.random(n)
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
    )
