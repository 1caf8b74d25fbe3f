import numpy as np

from cases import Arithmetic, Case, Expect, scaled

GROUP = 256


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(3_000_000, scale, multiple=GROUP)
    values = rng.integers(0, 1000, (n, 4), np.uint32)
    return Case(
        args={"values": values, "totals": np.zeros_like(values), "n": np.uint32(n)},
        threads=(n,),
        group=(GROUP,),
        expect={"totals": Expect(values.reshape(-1, 4 * GROUP).cumsum(1))},
        arithmetic=Arithmetic(4) * n,
    )
