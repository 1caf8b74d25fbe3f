import numpy as np

from cases import Arithmetic, Case, Expect, scaled

SIZE = 50_000


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(1_500_007, scale)
    table, keys = np.sort(rng.random(SIZE, np.float32)), rng.random(n, np.float32)
    return Case(
        args={
            "table": table,
            "keys": keys,
            "places": np.full(n, 2**31, np.uint32),
            "size": np.uint32(SIZE),
            "n": np.uint32(n),
        },
        threads=(n,),
        group=(256,),
        expect={"places": Expect(np.searchsorted(table, keys))},
        arithmetic=Arithmetic(4) * (n * np.log2(SIZE)),
    )
