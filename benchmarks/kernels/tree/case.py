import numpy as np

from cases import Arithmetic, Case, Expect, sample, scaled

LEVELS, RADIUS = 13, 0.01
LEAVES = 2**LEVELS


def build_tree(points: np.ndarray) -> np.ndarray:
    """Splits at the median, along x and y by turns."""
    for level in range(LEVELS):
        groups = points.reshape(2**level, -1, 2)
        order = groups[:, :, level % 2].argsort(1)
        points = np.take_along_axis(groups, order[:, :, None], 1).reshape(-1, 2)
    by_level = (points.reshape(2**level, -1, 2) for level in range(LEVELS + 1))
    boxes = [np.hstack([groups.min(1), groups.max(1)]) for groups in by_level]
    return np.vstack([np.zeros((1, 4), np.float32), *boxes])


def mean_visits(boxes: np.ndarray, centres: np.ndarray) -> float:
    """The root, and both children of each inner node that is near."""
    inner, p = boxes[1:LEAVES], centres[:, None]
    gap = np.maximum(np.maximum(inner[:, :2] - p, p - inner[:, 2:]), 0)
    return 1 + 2 * (np.linalg.norm(gap, axis=2) <= RADIUS).sum(1).mean()


def build(scale: float, rng: np.random.Generator) -> Case:
    size = scaled(768, scale**0.5)
    points = rng.random((LEAVES, 2), np.float32)
    at = sample(rng, size * size, 1000)
    centres = (np.stack([at % size, at // size], axis=1) + 0.5) / size
    want = (np.linalg.norm(centres[:, None] - points, axis=2) <= RADIUS).sum(1)
    boxes = build_tree(points)
    return Case(
        args={
            "boxes": boxes,
            "counts": np.full(size * size, LEAVES, np.uint32),
            "leaves": np.uint32(LEAVES),
            "size": np.uint32(size),
            "radius": np.float32(RADIUS),
        },
        threads=(size, size),
        group=(8, 8),
        expect={"counts": Expect(want, at, outliers=0.002)},
        arithmetic=Arithmetic(11, multiplies=2) * (size * size * mean_visits(boxes, centres[:100])),
    )
