import numpy as np

from cases import Arithmetic, Case, Expect, scaled

RUN = 512


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(4_000_000, scale, multiple=RUN)
    keys = rng.integers(0, 2**32, n, np.uint32)
    return Case(
        args={"keys": keys, "n": np.uint32(n)},
        threads=(n,),
        group=(RUN,),
        expect={"keys": Expect(np.sort(keys.reshape(-1, RUN)))},
        updated=("keys",),
        # A `min` or a `max` at each step of the network.
        arithmetic=Arithmetic(45) * n,
    )
