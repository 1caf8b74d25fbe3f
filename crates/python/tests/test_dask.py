"""Functions over Dask arrays, on threads and on a cluster of worker processes."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import raddle
from programs import ROOT, SOFTMAX

SOURCE = """
import arrays;

Texture3D<float> src;
RWTexture3D<float> dst;
uniform int radius;
uniform int3 corner;

[numthreads(32, 2, 1)]
void noise(int3 id : SV_DispatchThreadID)
{
    let at = uint3(id + corner);
    dst[id] = ((at.x * 7919 + at.y * 104729 + at.z * 1299709) * 2654435761u) >> 24;
}

// Past the edge it reads zeros.
[numthreads(32, 2, 1)]
void cross(int3 id : SV_DispatchThreadID)
{
    int3 x = int3(radius, 0, 0), y = int3(0, radius, 0), z = int3(0, 0, radius);
    dst[id] = src[id - x] + 2 * src[id + x] + 3 * src[id - y] + 4 * src[id + y]
        + 5 * src[id - z] + 6 * src[id + z];
}

[numthreads(64, 1, 1)]
void both(uint3 id : SV_DispatchThreadID, RWStructuredBuffer<float> x, RWStructuredBuffer<int2> at,
          uniform int depth)
{
    x[id.x] *= 2;
    at[id.x] = int2(depth, id.x + corner.x);
}

export NDArray<float, 1> differences(NDArray<float, 1> x)
{
    return tabulate(x.size(), (int i) => x[i + 1] - x[i]);
}

export float total(NDArray<float, 1> x) { return sum(x); }

float3 shade(float3 colour, float light, out bool bright) { bright = light > 100; return colour * light; }
double halve(double x) { return x / 2; }
int halve(int x) { return x / 2; }
"""


@pytest.fixture(scope="module")
def module() -> raddle.Module:
    return raddle.compile(SOURCE)


def floats(*shape: int) -> Any:
    return np.random.default_rng(0).integers(0, 256, shape).astype(np.float32)


def crossed(volume: Any, radius: int, **padding: Any) -> Any:
    """What the kernel `cross` computes."""
    padded, inside = np.pad(volume, radius, **padding), (slice(radius, -radius),) * 3
    shifts = [(sign * radius, axis) for axis in [2, 1, 0] for sign in [1, -1]]
    return sum(weight * np.roll(padded, *shift)[inside] for weight, shift in enumerate(shifts, 1))


@pytest.mark.parametrize(
    ("boundary", "padding"),
    [
        ("none", {}),
        (7, {"constant_values": 7}),
        ("reflect", {"mode": "symmetric"}),
        ("periodic", {"mode": "wrap"}),
        ("nearest", {"mode": "edge"}),
    ],
)
def test_a_stencil_gets_halos(module: raddle.Module, boundary: Any, padding: Any) -> None:
    volume = floats(9, 10, 11)
    # The last chunk of the first axis is thinner than the halo.
    src = da.from_array(volume, (4, 5, 8))
    result = module.cross.map_overlap(src=src, radius=2, depth=2, boundary=boundary)
    assert (result.shape, result.dtype) == (volume.shape, np.float32)
    assert_array_equal(result.compute(), crossed(volume, 2, **padding))


def test_channels_are_never_split_and_an_output_keeps_its_dtype() -> None:
    blur = raddle.load(ROOT / "examples/blur.slang").blur
    photo = floats(40, 50, 4).astype(np.uint8)
    blur(source=photo, blurred=(expected := np.zeros_like(photo)))
    source = da.from_array(photo, (20, 17, 1))
    result = blur.map_overlap(source=source, blurred=da.zeros_like(source), depth=(8, 8))
    assert_array_equal(result.compute(), expected, strict=True)


def test_written_arrays_are_returned_and_blocks_know_their_place(module: raddle.Module) -> None:
    x = floats(100)
    lazy = da.from_array(x, 30).persist()
    doubled, at = module.both.map_overlap(
        lazy, depth_=9, corner=lambda block: (block.offset[0], 0, 0), depth={-1: 3}, boundary=0
    )
    assert_array_equal(doubled.compute(), 2 * x)
    assert at.compute().tolist() == [[9, index] for index in range(100)]
    assert_array_equal(lazy.compute(), floats(100))


def test_an_exported_function_gets_halos(module: raddle.Module) -> None:
    x = floats(100)
    result = module.differences.map_overlap(da.from_array(x, 30), depth=1)
    assert_array_equal(result.compute(), np.diff(x, append=0))


def test_a_plain_function_broadcasts_lazily(module: raddle.Module) -> None:
    colours, light = floats(7, 3), floats(5, 1)
    shaded, bright = module.shade(da.from_array(colours, (2, 2)), light)
    assert isinstance(shaded, da.Array)
    assert_array_equal(shaded.compute(), colours * light[..., None], strict=True)
    assert_array_equal(bright.compute(), np.broadcast_to(light > 100, (5, 7)), strict=True)
    for dtype, expected in [("f8", 1.5), ("i4", 1)]:
        halved = module.halve(da.full(4, 3, dtype=dtype, chunks=3))
        assert (halved.dtype, halved.compute().tolist()) == (dtype, [expected] * 4)


def test_dasks_own_map_blocks_takes_a_function() -> None:
    softmax = raddle.compile(SOFTMAX).softmax
    result = da.map_blocks(softmax, da.zeros(6, chunks=(4,), dtype="f4"), dtype="f4")
    assert result.compute().tolist() == [0.25] * 4 + [0.5] * 2


def test_graphs_differ_just_when_their_work_does() -> None:
    def name(factor: int, y: float) -> str:
        f = raddle.compile(
            "float f(float x, float y) { return K * x + y; }", defines={"K": factor}
        ).f
        return f(da.ones(3, dtype="f4"), y).name

    assert name(1, 1) == name(1, 1)
    assert len({name(1, 1), name(2, 1), name(1, 2)}) == 3


def test_misuse_is_named(module: raddle.Module) -> None:
    src, line = da.zeros((4, 4, 4), dtype="f4"), da.zeros(4, dtype="f4")
    misuses: list[tuple[Callable[[], Any], str]] = [
        (lambda: module.cross(src=src, dst=src, radius=1), "map_overlap"),
        (lambda: module.cross.map_blocks(src=src, dst=floats(4, 4, 4), radius=1), "`dst`"),
        (lambda: module.cross.map_blocks(src=src, dst=src[1:], radius=1), "`dst` has"),
        (lambda: module.cross.map_blocks(src=line, radius=1), "`src`"),
        (lambda: module.cross.map_blocks(src=src, radius=line), "`radius`"),
        (lambda: module.cross.map_blocks(src=src).compute(), "`radius`"),
        (lambda: module.cross.map_overlap(src=src, radius=1, depth=(1, 1)), "`depth`"),
        (lambda: module.cross.map_overlap(src=src, radius=1, depth=5), "`depth`"),
        (lambda: module.cross.map_overlap(src=src, radius=1, depth=1, boundary="?"), "`boundary`"),
        (lambda: module.differences.map_blocks(line[line > 0]), "`x`.*unknown"),
        (lambda: module.total.map_blocks(line).compute(), "`result` has the shape"),
    ]
    for call, message in misuses:
        with pytest.raises(raddle.ArgumentError, match=message):
            call()


WORKER_BYTES = 450 << 20
VOLUME = (1024, 512, 512)


@pytest.fixture
def client(tmp_path: Path) -> Iterator[Client]:
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        processes=True,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    )
    with cluster, Client(cluster) as client:
        yield client


def test_a_volume_larger_than_the_cluster_survives_a_killed_worker(
    client: Client, module: raddle.Module
) -> None:
    volume, expected = np.empty(VOLUME, np.float32), np.empty(VOLUME, np.float32)
    assert volume.nbytes > 2 * WORKER_BYTES
    module.noise(dst=volume, corner=(0, 0, 0))
    module.cross(src=volume, dst=expected, radius=2)
    del volume

    blank = da.zeros(VOLUME, dtype="f4", chunks=(32, 256, 256))
    lazy = module.noise.map_blocks(dst=blank, corner=lambda block: block.offset[::-1])
    result = module.cross.map_overlap(src=lazy, radius=2, depth=2).persist()

    victim = min(client.run(os.getpid).values())
    blocks = client.futures_of(result)
    while sum(block.done() for block in blocks) < len(blocks) // 8:
        time.sleep(0.01)
    os.kill(victim, signal.SIGKILL)
    assert not all(block.done() for block in blocks)

    for start in range(0, VOLUME[0], 32):
        assert np.array_equal(result[start : start + 32].compute(), expected[start : start + 32])
    assert victim not in client.run(os.getpid).values()


def test_a_worker_compiles_once_and_reports_findings(client: Client) -> None:
    def compile_time(function: raddle.Function) -> tuple[int, float]:
        function(np.zeros(2, np.float32))
        return os.getpid(), function.compile_time

    softmax = raddle.compile(SOFTMAX, cache=False).softmax
    times = set(
        client.gather([client.submit(compile_time, softmax, pure=False) for _ in range(24)])
    )
    assert len(times) == len(dict(times)) == 2
    assert softmax.compile_time == 0

    differences = raddle.compile(SOURCE, device="check").differences
    with pytest.raises(raddle.CheckError, match=r"x\[i \+ 1\]"):
        differences.map_blocks(da.zeros(4, dtype="f4")).compute()
