"""Launching kernels: the kinds of argument, their layouts in memory, and the size of a launch."""

import array
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raddle
from programs import SAXPY

Floats = np.ndarray[Any, np.dtype[np.float32]]


def count(length: int) -> Floats:
    return np.arange(length, dtype=np.float32)


def unaligned(values: Floats) -> Floats:
    moved = np.zeros(values.nbytes + 1, np.uint8)[1:].view(np.float32)
    moved[:] = values
    return moved


def field(values: Floats) -> Floats:
    records = np.zeros(len(values), [("tag", np.uint8), ("value", np.float32)])
    records["value"] = values
    return records["value"]


LAYOUTS: dict[str, Callable[[Floats], Floats]] = {
    "plain": np.copy,
    "strided": lambda values: values.repeat(3)[::3],
    "reversed": lambda values: values[::-1].copy()[::-1],
    "transposed": lambda values: np.asfortranarray(values.reshape(10, 10)),
    "unaligned": unaligned,
    "field": field,
}


@pytest.fixture(scope="module")
def saxpy(device: raddle.Device) -> raddle.Function:
    return raddle.compile(SAXPY, device=device).saxpy


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(saxpy: raddle.Function, layout: str) -> None:
    x, y = LAYOUTS[layout](count(100)), LAYOUTS[layout](count(100) + 1)
    assert saxpy(a=2, x=x, y=y, threads=100) is None
    assert_array_equal(y.ravel(), 3 * count(100) + 1)


def test_nothing_beside_a_slice_is_written(saxpy: raddle.Function) -> None:
    y = np.zeros(20, np.float32)
    saxpy(1, count(64) + 1, y[3:7])
    saxpy(1, count(64) + 1, y[10:16:2])
    assert y.tolist() == [0, 0, 0, 1, 2, 3, 4, 0, 0, 0, 1, 0, 2, 0, 3, 0, 0, 0, 0, 0]


def test_later_launches_of_a_small_kernel_take_their_own_arguments() -> None:
    source = """
        struct Line { float slope; float2 through; };
        uniform Line line; RWStructuredBuffer<float> y;
        [numthreads(4, 1, 1)] void f(uint3 id : SV_DispatchThreadID) {
            y[id.x] = line.slope * (id.x - line.through.x) + line.through.y;
        }
    """
    f = raddle.compile(source).f
    for slope, length in enumerate([3, 5, 100_000, 0, 7]):
        f(line={"slope": slope, "through": (1, 2)}, y=(y := count(length)))
        assert_array_equal(y, slope * (count(length) - 1) + 2)
    with pytest.raises(raddle.ArgumentError, match="through"):
        f(line={"slope": 1}, y=y)


def test_an_empty_array_is_fine(saxpy: raddle.Function) -> None:
    y = count(3)
    saxpy(1, count(0), y)
    saxpy(1, y, count(0))
    assert_array_equal(y, count(3))


class Convertible:
    def __array__(self, dtype: Any = None, copy: Any = None) -> Floats:
        return count(3)


READ_ONLY: dict[str, Callable[[], Any]] = {
    "flag": lambda: np.frombuffer(count(3).tobytes(), np.float32),
    "broadcast": lambda: np.broadcast_to(count(3), (1, 3)),
    "big-endian": lambda: count(3).astype(">f4"),
    "list": lambda: [0, 1.0, np.float32(2)],
    "range": lambda: range(3),
    "convertible": Convertible,
}


@pytest.mark.parametrize("kind", READ_ONLY)
def test_what_cannot_be_written_is_only_read(saxpy: raddle.Function, kind: str) -> None:
    y = np.zeros(3, np.float32)
    saxpy(1, READ_ONLY[kind](), y)
    assert_array_equal(y, count(3))
    with pytest.raises(raddle.ArgumentError, match="`y`"):
        saxpy(1, y, READ_ONLY[kind]())


def test_an_output_that_overlaps_itself_is_refused(saxpy: raddle.Function) -> None:
    with pytest.raises(raddle.ArgumentError, match="`y`"):
        saxpy(1, count(4), np.lib.stride_tricks.as_strided(count(1), (4,), (0,)))


def test_one_array_can_be_input_and_output(saxpy: raddle.Function) -> None:
    y = count(100)
    saxpy(2, y, y)
    assert_array_equal(y, 3 * count(100))


def test_interleaved_arrays_are_both_written(device: raddle.Device) -> None:
    source = """
        RWStructuredBuffer<float> a, b;
        [numthreads(4, 1, 1)] void f(uint i : SV_GroupIndex) { a[i] = 1; b[i] = 2; }
    """
    both = np.zeros(8, np.float32)
    raddle.compile(source, device=device).f(a=both[::2], b=both[1::2])
    assert both.tolist() == [1, 2] * 4


def test_overlapping_slices_are_one_memory() -> None:
    source = """
        StructuredBuffer<float> a; RWStructuredBuffer<float> b;
        [numthreads(1, 1, 1)] void f() { for (int i = 0; i < 7; i++) b[i] = 2 * a[i]; }
    """
    both = np.ones(8, np.float32)
    raddle.compile(source).f(a=both[:-1], b=both[1:], threads=1)
    assert_array_equal(both, 2 ** count(8))


def test_the_buffer_protocol_is_written_in_place(saxpy: raddle.Function) -> None:
    y = array.array("f", [1, 1])
    saxpy(2, array.array("f", [3, 4]), y)
    assert list(y) == [7, 9]


def test_bytes_and_paths_are_inputs(saxpy: raddle.Function, tmp_path: Path) -> None:
    np.save(tmp_path / "x.npy", count(3))
    y = np.zeros(3, np.float32)
    saxpy(1, tmp_path / "x.npy", y)
    raw = "ByteAddressBuffer b; RWStructuredBuffer<float> y; [numthreads(1, 1, 1)] void f() {"
    raddle.compile(raw + "y[0] = b.Load(0); }").f(b=b"\1\1\0\0", y=y, threads=1)
    assert y.tolist() == [257, 1, 2]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": np.zeros(3)}, "`x`.*float32.*float64"),
        ({"x": np.zeros(3, np.complex64)}, "`x`.*complex64"),
        ({"x": np.array(["a"])}, "`x`"),
        ({"x": np.array([None])}, "`x`.*object"),
        ({"x": object()}, "`x`.*object"),
        ({"x": [1, object()]}, "`x`"),
        ({"x": None}, "`x`"),
        ({"a": "two"}, "`a`"),
        ({"a": 10**400}, "`a`"),
        ({"a": (1, 2)}, "`a`"),
        ({"a": count(3)}, "`a`"),
        ({"xx": 1}, "`xx`"),
        ({"threads": -1}, "`threads`"),
        ({"threads": 1.5}, "`threads`"),
        ({"threads": ()}, "`threads`"),
        ({"groups": (1, 1, 1, 1)}, "`groups`"),
        ({"groups": 1, "threads": 1}, "`threads`.*`groups`"),
        ({"threads": 1 << 40}, "too large"),
    ],
)
def test_an_error_names_the_parameter(changes: dict[str, Any], message: str) -> None:
    with pytest.raises(raddle.ArgumentError, match=message):
        raddle.compile(SAXPY).saxpy(**{"a": 1, "x": count(3), "y": count(3), **changes})


def test_positional_arguments_are_counted() -> None:
    saxpy, y = raddle.compile(SAXPY).saxpy, count(3)
    with pytest.raises(TypeError, match="`a` is given a value twice"):
        saxpy(1, y, y, a=2)
    with pytest.raises(TypeError, match=r"3 positional.*not 4"):
        saxpy(1, y, y, 2)
    with pytest.raises(TypeError, match="`y`"):
        saxpy(1, y)


def test_a_list_that_holds_itself_is_refused() -> None:
    endless: list[Any] = []
    endless.append(endless)
    with pytest.raises(raddle.ArgumentError, match="`x`"):
        raddle.compile(SAXPY).saxpy(1, endless, count(1))


def test_a_call_keeps_no_reference() -> None:
    saxpy, x, y = raddle.compile(SAXPY).saxpy, count(3).astype(">f4"), count(3)
    saxpy(1, x, y)
    before = [sys.getrefcount(it) for it in (saxpy, x, y, y.dtype)]
    for _ in range(10):
        saxpy(1, x, y)
        saxpy(a=1, x=y, y=y)
    assert [sys.getrefcount(it) for it in (saxpy, x, y, y.dtype)] == before


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ({}, [8, 2, 1]),
        ({"threads": 9}, [12, 2, 1]),
        ({"threads": (5, 3)}, [8, 4, 1]),
        ({"threads": np.array([1, 1, 3])}, [4, 2, 3]),
        ({"groups": [3, 2, np.int64(5)]}, [12, 4, 5]),
        ({"groups": 0, "threads": None}, [0, 0, 0]),
    ],
)
def test_the_size_of_a_launch(size: dict[str, Any], expected: list[int]) -> None:
    source = """
        RWStructuredBuffer<uint> most;
        [numthreads(4, 2, 1)] void f(uint3 id : SV_DispatchThreadID) {
            for (int axis = 0; axis < 3; axis++) InterlockedMax(most[axis], id[axis] + 1);
        }
    """
    most = np.zeros(5, np.uint32)
    raddle.compile(source).f(most=most, **size)
    assert most[:3].tolist() == expected


def test_reserved_names_take_an_underscore() -> None:
    source = """
        uniform int lambda, threads, kept_; RWStructuredBuffer<int> r;
        [numthreads(1, 1, 1)] void f() { r[0] = 100 * lambda + 10 * threads + kept_; }
    """
    f, r = raddle.compile(source).f, np.zeros(1, np.int32)
    f(lambda_=1, threads_=2, kept_=3, r=r, threads=1)
    assert r[0] == 123
    with pytest.raises(raddle.ArgumentError, match="`threads_`"):
        f(lambda_=1, kept_=3, r=r, threads=1)


PARTICLES = """
struct Particle { float3 position; bool alive; half2 spin; double mass; };
struct Step { float3 wind; float2x2 turn; float time; };
RWStructuredBuffer<Particle> particles;
uniform Step step;

[numthreads(8, 1, 1)]
void move(uint3 id : SV_DispatchThreadID)
{
    if (particles[id.x].alive)
        particles[id.x].position += step.wind * step.time + step.turn[0][1];
}
"""
STEP: dict[str, Any] = {"wind": (1, 2, 3), "turn": [[0, 10], [20, 30]], "time": 2}
STEP_FIELDS = [("wind", "f4", 3), ("turn", "f4", (2, 2)), ("time", "f4")]


@pytest.mark.parametrize(
    "step",
    [
        STEP,
        {"wind": np.arange(1.0, 4), "turn": np.arange(4).reshape(2, 2) * 10, "time": np.int8(2)},
        np.array(tuple(STEP.values()), STEP_FIELDS),
        np.array([tuple(STEP.values())], STEP_FIELDS)[0],
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_structured_dtypes_and_dicts_feed_structs(step: Any, packed: bool) -> None:
    move = raddle.compile(PARTICLES).move
    own = [("position", "f4", 3), ("alive", "?"), ("spin", "f2", 2), ("mass", "f8")]
    particles = np.zeros(2, own if packed else move.parameters["particles"].dtype)
    particles["alive"][1], particles["mass"] = True, 5
    move(particles=particles, step=step)
    assert particles["position"].tolist() == [[0, 0, 0], [12, 14, 16]]
    assert particles["mass"].tolist() == [5, 5]


def test_a_dict_can_hold_resources_and_pointers(device: raddle.Device) -> None:
    source = """
        struct Light { float power; float* colour; };
        struct Scene { StructuredBuffer<Light2> lights; Light sun; RWStructuredBuffer<float> sums[2]; };
        struct Light2 { float2 place; };
        ParameterBlock<Scene> scene;
        [numthreads(1, 1, 1)] void f() {
            scene.sums[0][0] = scene.lights[1].place.y;
            scene.sums[1][0] = scene.sun.power * scene.sun.colour[2];
        }
    """
    sums = [count(1), count(1)]
    lights = [{"place": (1, 2)}, {"place": np.array([3, 4])}]
    scene = {"lights": lights, "sun": {"power": 5, "colour": count(3)}, "sums": sums}
    raddle.compile(source, device=device).f(scene=scene)
    assert [it[0] for it in sums] == [4, 10]


def test_uniforms_keep_their_whole_range() -> None:
    source = """
        cbuffer Values { uint64_t most; int64_t least; float2 odd; bool yes; };
        RWStructuredBuffer<uint64_t> r;
        [numthreads(1, 1, 1)] void f() {
            r[0] = most; r[1] = least; r[2] = isinf(odd.x) && isnan(odd.y) && yes;
        }
    """
    f, r = raddle.compile(source).f, np.zeros(3, np.uint64)
    f(most=2**64 - 1, least=-(2**63), odd=(np.inf, np.nan), yes=np.True_, r=r, threads=1)
    assert r.tolist() == [2**64 - 1, 2**63, 1]
    assert list(f.parameters) == ["most", "least", "odd", "yes", "r"]
