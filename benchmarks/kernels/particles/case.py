import numpy as np

from cases import Arithmetic, Case, Expect, scaled

STEP = 0.02
PARTICLE = np.dtype([("position", "f4", 3), ("age", "f4"), ("velocity", "f4", 3), ("drag", "f4")])


def build(scale: float, rng: np.random.Generator) -> Case:
    n = scaled(2_000_000, scale, multiple=64)
    fields = rng.random((n, 8), np.float32)
    fields[:, 4:7] = 10 * fields[:, 4:7] - 5
    want = fields.copy()
    position, velocity = want[:, :3], want[:, 4:7]
    velocity *= 1 - STEP * want[:, 7:] * np.linalg.norm(velocity, axis=1, keepdims=True)
    velocity[:, 1] -= STEP * 9.8
    position += STEP * velocity
    velocity[position[:, 1] < 0, 1] *= -0.5
    position[:, 1] = np.abs(position[:, 1])
    want[:, 3] += STEP
    return Case(
        args={
            "particles": fields.view(PARTICLE).ravel(),
            "step": np.float32(STEP),
            "n": np.uint32(n),
        },
        threads=(n,),
        group=(64,),
        expect={"particles": Expect(want, atol=1e-5, outliers=1e-5)},
        updated=("particles",),
        arithmetic=Arithmetic(15, multiplies=11, roots=1) * n,
    )
