import numpy as np

from cases import Case, Expect, scaled, unwritten


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(3000, scale**0.5, multiple=16)
    source = rng.random((n, n), np.float32)
    return Case(
        args={"source": source.ravel(), "transposed": unwritten(n * n), "n": np.uint32(n)},
        threads=(n, n),
        group=(16, 16),
        expect={"transposed": Expect(source.T)},
    )
