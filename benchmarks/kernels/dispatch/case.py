import numpy as np

from cases import Arithmetic, Case, Expect, sample, scaled, unwritten

LENGTH = 16


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(4_000_037, scale)
    values, recipes = rng.random(n, np.float32), rng.integers(0, 2**32, n, np.uint32)
    at = sample(rng, n, 50_000)
    x = values[at].astype(np.float64)
    for i in range(LENGTH):
        curves = [x * x * (3 - 2 * x), 3 * x / (x + 2), 0.2 + 0.6 * x, 0.05 + 0.9 * x]
        x = np.choose((recipes[at] >> (2 * i) & 3).astype(int), curves)
    return Case(
        args={
            "values": values,
            "recipes": recipes,
            "results": unwritten(n),
            "length": np.uint32(LENGTH),
            "n": np.uint32(n),
        },
        threads=(n,),
        group=(256,),
        expect={"results": Expect(x, at, atol=1e-4)},
        # The mean of the four curves, and two to choose one.
        arithmetic=Arithmetic(5, multiplies=1.5, divisions=0.25) * (n * LENGTH),
    )
