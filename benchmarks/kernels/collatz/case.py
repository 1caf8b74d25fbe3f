import numpy as np

from cases import Arithmetic, Case, Expect, sample, scaled

LARGEST = 100_000  # No sequence from below this leaves 32 bits.


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(1_000_003, scale)
    starts = rng.integers(1, LARGEST, n, np.uint32)
    at = sample(rng, n, 20_000)
    x, lengths = starts[at], np.zeros(len(at), np.uint32)
    while (going := x > 1).any():
        x = np.where(going, np.where(x % 2, 3 * x + 1, x // 2), x)
        lengths += going
    return Case(
        args={"starts": starts, "lengths": np.full(n, 2**31, np.uint32), "n": np.uint32(n)},
        threads=(n,),
        group=(64,),
        expect={"lengths": Expect(lengths, at)},
        arithmetic=Arithmetic(6) * (n * lengths.mean()),
    )
