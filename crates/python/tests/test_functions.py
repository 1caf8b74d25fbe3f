"""Exported functions, plain functions over arrays, and Diderot programs."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raddle
from programs import ROOT, SOFTMAX

PLAIN = """
struct Ray { float3 origin; float3 direction; };
uniform float gain = 1;

float mix(float a, float b, float t = 0.5) { return gain * (a + (b - a) * t); }
float3 along(Ray ray, float t) { return ray.origin + t * ray.direction; }
Ray upward(float3 origin) { return { origin, float3(0, 1, 0) }; }
bool positive(int x) { return x > 0; }
int divide(int a, int b, out int rest) { rest = a % b; return a / b; }
float which(float x) { return 1; }
float which(int x) { return 2; }
"""


@pytest.fixture(scope="module")
def plain(device: raddle.Device) -> raddle.Module:
    return raddle.compile(PLAIN, device=device)


def floats(*shape: int) -> Any:
    return np.random.default_rng(len(shape)).integers(-9, 9, shape).astype(np.float32)


def test_an_exported_function_returns_an_array(device: raddle.Device) -> None:
    x = floats(2000)[::2]
    result = raddle.compile(SOFTMAX, device=device).softmax(x)
    assert (type(result), result.dtype, result.flags.writeable) == (np.ndarray, np.float32, True)
    assert_allclose(result, np.exp(x) / np.exp(x).sum(), rtol=1e-5)


def test_an_entry_points_parameters_have_their_defaults() -> None:
    module = raddle.compile("""
        export int sum(int a, int2 b = int2(20, 300)) { return a + b.x + b.y; }
        [numthreads(1, 1, 1)] void set(RWStructuredBuffer<float> y, uniform float to = 5) { y[0] = to; }
    """)
    module.set(y := floats(1))
    assert (module.sum(1), module.sum(1, (2, 3)), y[0]) == (321, 6, 5)


def test_results_are_not_reused_by_later_calls() -> None:
    softmax = raddle.compile(SOFTMAX).softmax
    results = [softmax([0] * length) for length in [4, 2, 4, 1]]
    assert [it.tolist() for it in results] == [[0.25] * 4, [0.5] * 2, [0.25] * 4, [1]]
    assert not np.shares_memory(results[0], results[2])


def test_several_results_are_a_tuple_and_a_struct_of_arrays_a_dict() -> None:
    module = raddle.compile("""
        import arrays;
        struct Parts { NDArray<int, 1> odd; NDArray<int, 1> even; };
        export Parts split(NDArray<int, 1> x, out int total) {
            total = sum(x);
            return { filter(x, x % 2 == 1), filter(x, x % 2 == 0) };
        }
        export NDArray<float, 2> flip(NDArray<float, 2> x) { return transpose(x); }
        export void nothing() {}
    """)
    parts, total = module.split(np.arange(5, dtype=np.int32))
    assert {name: it.tolist() for name, it in parts.items()} == {"odd": [1, 3], "even": [0, 2, 4]}
    assert (total, type(total)) == (10, np.int32)
    assert_array_equal(module.flip(floats(3, 5).T), floats(3, 5))
    assert module.nothing() is None
    with pytest.raises(raddle.ArgumentError, match=r"`x`.*2 axes"):
        module.flip(floats(3))


@pytest.mark.parametrize(
    "shapes",
    [
        [(100,), (100,), ()],
        [(4, 1), (5,), (3, 1, 1)],
        [(0, 3), (3,), ()],
        [(2, 1, 2, 1, 2), (3, 1), (1,)],
    ],
)
def test_a_plain_function_broadcasts(plain: raddle.Module, shapes: list[tuple[int, ...]]) -> None:
    a, b, t = (floats(*shape) for shape in shapes)
    assert_array_equal(plain.mix(a, b[..., ::-1], t), a + (b[..., ::-1] - a) * t, strict=True)


def test_numbers_give_a_number_and_defaults_apply(plain: raddle.Module) -> None:
    assert repr(plain.mix(1, 3)) == repr(np.float32(2))
    assert plain.mix(b=3, a=1, t=2, gain=10) == 50
    assert plain.mix([[0], [2]], [2, 4]).tolist() == [[1, 2], [2, 3]]


def test_arrays_are_cast_within_their_kind(plain: raddle.Module) -> None:
    assert_array_equal(plain.mix(np.linspace(0, 2, 3), np.arange(3)), np.arange(3, dtype="f4"))
    assert_array_equal(plain.positive(np.arange(-1, 2)), np.arange(-1, 2) > 0, strict=True)
    with pytest.raises(raddle.ArgumentError, match="`x`"):
        plain.positive(floats(3))


def test_shapes_that_do_not_broadcast_are_named(plain: raddle.Module) -> None:
    with pytest.raises(ValueError, match=r"`b`"):
        plain.mix(floats(3), floats(4))


def test_vectors_and_structs_are_elements(plain: raddle.Module) -> None:
    origins, t = floats(5, 3), floats(2, 1)
    rays = plain.upward(origins)
    assert_array_equal(rays["origin"], origins)
    expected = origins + t[..., None] * [0, 1, 0]
    assert_array_equal(plain.along(rays, t), expected)
    assert_array_equal(plain.along({"origin": origins, "direction": (0, 1, 0)}, t), expected)
    assert plain.along({"origin": (1, 1, 1), "direction": (1, 2, 3)}, 2).tolist() == [3, 5, 7]


def test_out_parameters_are_returned(plain: raddle.Module) -> None:
    a = np.arange(20, dtype=np.int32)
    assert_array_equal(plain.divide(a, 3), np.divmod(a, 3))


def test_an_overload_is_chosen_by_dtype(plain: raddle.Module) -> None:
    assert [plain.which(np.zeros(1, kind))[0] for kind in ["f4", "i4"]] == [1, 2]


def test_out_is_written_and_returned(plain: raddle.Module) -> None:
    a, whole = floats(10), np.zeros(20, np.float32)
    out = whole[::2]
    assert plain.mix(a, 2, out=out) is out
    assert_array_equal(whole[::2], (a + 2) / 2)
    with pytest.raises(raddle.ArgumentError, match="`out`|`result`"):
        plain.mix(a, 2, out=np.zeros(3, np.float32))
    both = (np.zeros(2, np.int32), np.zeros(2, np.int32))
    plain.divide([7, 8], 3, out=both)
    assert [it.tolist() for it in both] == [[2, 2], [1, 2]]


def test_out_may_overlap_an_input_as_in_numpy(plain: raddle.Module) -> None:
    a = floats(5000)
    expected = (a[:-1] + a[::-1][1:]) / 2
    plain.mix(a[:-1], a[::-1][1:], out=a[1:])
    assert_array_equal(a[1:], expected)


PROBE = """#version 2.0
input image(2)[] picture ("the samples");
input real scale = 1;
field#0(2)[] F = tent ⊛ picture;

strand probe (int i, int j) {
    output real value = 0;
    output vec2 place = [j + 0.5, i];
    update { value = scale * F(place); stabilize; }
}

create_array { probe(i, j) | i in 0..1, j in 0..2 }
"""


def test_a_diderot_program_returns_its_outputs(device: raddle.Device) -> None:
    program = raddle.compile(PROBE, language="diderot", device=device)
    picture = np.arange(20, dtype=np.uint8).reshape(4, 5)
    outputs = program(picture=picture, scale=2)
    assert_allclose(outputs["value"], picture[:2, :3] + picture[:2, 1:4], atol=1e-5)
    assert outputs["place"][1, 2].tolist() == [2.5, 1]
    assert "the samples" in str(program.__doc__)


def test_an_image_can_be_placed_or_come_from_a_file(tmp_path: Path) -> None:
    program = raddle.compile(PROBE, language="diderot", double=True)
    ramp = np.tile(np.arange(8.0), (8, 1))
    placed = program(picture=raddle.Image(ramp, origin=(-1, 0), directions=np.eye(2) / 2))
    assert_array_equal(placed["value"][0], np.array([3.0, 5, 7]), strict=True)
    np.save(tmp_path / "ramp.npy", ramp)
    for path in [tmp_path / "ramp.npy", str(tmp_path / "ramp.npy")]:
        assert program(picture=path)["value"][0].tolist() == [0.5, 1.5, 2.5]


def test_sequences_and_a_limit_on_steps() -> None:
    source = """#version 2.0
        input real[] starts;
        strand walk (real x) {
            output real[] path = {};
            update { path = path @ x; if (length(path) >= x) stabilize; }
        }
        create_array { walk(starts[i]) | i in 0..length(starts)-1 }
    """
    program = raddle.compile(source, language="diderot")
    assert [it.tolist() for it in program(starts=[1, 3])["path"]] == [[1], [3, 3, 3]]
    stopped = program(starts=np.array([1, 3]), max_steps=2)
    assert [it.tolist() for it in stopped["path"]] == [[1], [3, 3]]


def test_a_diderot_program_loads_the_file_that_it_names() -> None:
    outputs = raddle.load(ROOT / "examples/diderot/flow.diderot")(max_steps=1)
    assert all(it.size for it in outputs.values())
