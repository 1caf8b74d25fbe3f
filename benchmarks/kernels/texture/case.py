import numpy as np

from cases import Arithmetic, Case, Expect, sample, scaled

TAPS = 6
PIXEL = np.dtype([("rgba", "u1", 4)])


def bilinear(texels: np.ndarray, uv: np.ndarray) -> np.ndarray:
    size = np.array(texels.shape[1::-1])
    at = uv * size - 0.5
    f, total = at - np.floor(at), np.zeros((len(uv), 4))
    for corner in (0, 0), (0, 1), (1, 0), (1, 1):
        x, y = np.clip(np.floor(at).astype(int) + corner, 0, size - 1).T
        total += texels[y, x] * np.where(corner, f, 1 - f).prod(1, keepdims=True)
    return total


def build(scale: float, rng: np.random.Generator) -> Case:
    width, height = scaled(1280, scale**0.5), scaled(720, scale**0.5)
    source = rng.integers(0, 256, (height, width, 4), np.uint8)
    at = sample(rng, width * height, 50_000)
    p = (np.stack([at % width, at // width], axis=1) + 0.5) / [width, height] - 0.5
    p *= 0.9 + 0.4 * (p * p).sum(1, keepdims=True)
    want = np.mean([bilinear(source, 0.5 + p * (1 - 0.01 * tap)) for tap in range(TAPS)], axis=0)
    return Case(
        args={
            "source": source,
            "pixels": np.zeros(width * height, PIXEL),
            "width": np.uint32(width),
            "height": np.uint32(height),
        },
        threads=(width, height),
        group=(16, 16),
        # A texture unit may filter in fixed point, as lavapipe's does.
        expect={"pixels": Expect(want, at, atol=2)},
        # A sample takes 18 to place and weigh, and 3 for each of its 16 bytes.
        arithmetic=Arithmetic(66, multiplies=23) * (width * height * TAPS),
    )
