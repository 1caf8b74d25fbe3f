import numpy as np

from cases import Arithmetic, Case, Expect, scaled, unwritten

WEIGHTS = np.array([1, 4, 6, 4, 1]) / 16


def build(scale: float, rng: np.random.Generator) -> Case:
    width, height = scaled(3000, scale**0.5), scaled(2000, scale**0.5)
    source = rng.random((height, width), np.float32)
    padded = np.pad(source, 2, "edge")
    across = np.array([w * padded[:, i : i + width] for i, w in enumerate(WEIGHTS)]).sum(0)
    want = np.array([w * across[j : j + height] for j, w in enumerate(WEIGHTS)]).sum(0)
    return Case(
        args={
            "source": source.ravel(),
            "blurred": unwritten(width * height),
            "width": np.int32(width),
            "height": np.int32(height),
        },
        threads=(width, height),
        group=(16, 16),
        expect={"blurred": Expect(want, atol=2e-6)},
        arithmetic=Arithmetic(25, multiplies=25) * (width * height),
    )
