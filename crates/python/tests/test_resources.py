"""Buffers and textures, which stay on a device between launches."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raddle
from programs import SAXPY, SOFTMAX


def test_a_buffer_holds_a_copy_and_shows_copies() -> None:
    array = np.arange(12, dtype=np.int16).reshape(3, 4).T
    buffer = raddle.Buffer(array)
    expected, array[:] = array.copy(), 0
    assert (buffer.shape, buffer.dtype, buffer.nbytes, len(buffer)) == ((4, 3), array.dtype, 24, 4)
    for shown in [buffer.numpy(), np.array(buffer), np.from_dlpack(buffer)]:
        assert_array_equal(shown, expected, strict=True)
    assert_array_equal(pickle.loads(pickle.dumps(buffer)), expected)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(buffer)[0] = 1
    buffer.copy_from(array)
    assert not buffer.numpy().any()
    with pytest.raises(raddle.ArgumentError):
        buffer.copy_from(expected.T)


def test_zeros_take_a_parameters_dtype() -> None:
    assert raddle.Buffer.zeros(5, np.dtype((np.float32, 3))).shape == (5, 3)
    assert raddle.Buffer([1, 2], np.uint8).numpy().tobytes() == b"\1\2"
    with pytest.raises(raddle.ArgumentError, match="`shape`"):
        raddle.Buffer.zeros(-1)


def test_a_pipeline_keeps_its_buffers(device: raddle.Device) -> None:
    module = raddle.compile(
        SOFTMAX + SAXPY + "float log2x(float x) { return log2(x); }", device=device
    )
    x, y = raddle.Buffer(np.ones(8, np.float32)), raddle.Buffer.zeros(8)
    for _ in range(5):
        module.saxpy(2, x, y)
    assert_array_equal(y, 10)
    result = module.log2x(module.softmax(y))
    assert isinstance(result, raddle.Buffer)
    assert_allclose(result.numpy(), -3, rtol=1e-5)


def test_groups_come_from_a_buffer(device: raddle.Device) -> None:
    source = """
        RWStructuredBuffer<uint> sizes, total;
        [numthreads(1, 1, 1)] void plan() { for (int i = 0; i < 4; i++) sizes[i] = i + 2; }
        [numthreads(2, 1, 1)] void count() { InterlockedAdd(total[0], 1); }
    """
    module, sizes = raddle.compile(source, device=device), raddle.Buffer.zeros(4, np.uint32)
    module.plan(sizes=sizes, groups=1)
    for groups, threads in [(sizes, 2 * 2 * 3 * 4), ((sizes, 4), 2 * 3 * 4 * 5)]:
        total = np.zeros(1, np.uint32)
        module.count(total=total, groups=groups)
        assert total[0] == threads
    for bad in [(sizes, 8), raddle.Buffer.zeros(3, np.float32)]:
        with pytest.raises(raddle.ArgumentError, match="`groups`"):
            module.count(total=total, groups=bad)


IMAGES = """
Texture2D<float4> source;
RWTexture2D<float4> target;
SamplerState smooth;
Texture3D<float> volume;

[numthreads(8, 8, 1)]
void invert(uint3 id : SV_DispatchThreadID) { target[id.xy] = 1 - source[id.xy]; }

[numthreads(1, 1, 1)]
void sample(uniform float2 at) { target[int2(0, 0)] = source.SampleLevel(smooth, at, 0); }

[numthreads(1, 1, 1)]
void voxel() { target[int2(0, 0)] = volume[int3(3, 2, 1)]; }
"""


@pytest.fixture(scope="module")
def images(device: raddle.Device) -> raddle.Module:
    return raddle.compile(IMAGES, device=device)


@pytest.mark.parametrize("channels", [3, 4])
def test_arrays_are_textures(images: raddle.Module, channels: int) -> None:
    source = np.random.default_rng(0).integers(0, 256, (9, 20, channels), np.uint8)
    target = np.zeros_like(source)
    images.invert(source=source, target=target)
    assert_array_equal(target, 255 - source)


def test_a_sampler_takes_words_or_a_dict(images: raddle.Module) -> None:
    source, target = np.array([[0, 8]], np.float32), np.zeros((1, 1, 4), np.float32)
    for smooth, expected in [(None, 8), ("point wrap", 0), ({"address": "wrap"}, 2)]:
        images.sample((1.125, 0.5), source=source, target=target, smooth=smooth)
        assert target[0, 0, 0] == expected


def test_a_texture_has_a_format_and_levels(images: raddle.Module) -> None:
    texels = np.random.default_rng(0).integers(0, 8, (4, 8, 4)).astype(np.float32)
    texture = raddle.Texture(texels, "rgba16float", levels="all")
    assert (texture.shape, texture.format, texture.levels) == ((4, 8), "rgba16float", 4)
    assert_array_equal(texture.level(1).numpy(), texels.reshape(2, 2, 4, 2, 4).mean((1, 3)))
    images.invert(source=texture.level(0), target=texture.level(1))
    copy = pickle.loads(pickle.dumps(texture))
    assert_array_equal(copy.level(1).numpy(), 1 - texels[:2, :4])
    with pytest.raises(IndexError):
        texture.level(4)


def test_a_volume_is_told_from_layers(images: raddle.Module) -> None:
    voxels = np.arange(30, dtype=np.float32).reshape(2, 3, 5)
    target = raddle.Texture.zeros((1, 1), "rgba32float")
    images.voxel(volume=raddle.Texture(voxels), target=target)
    assert target.numpy().tolist() == [[[28] * 4]]
    assert_array_equal(raddle.Texture(voxels).numpy(), voxels)
    with pytest.raises(raddle.ArgumentError, match="`volume`"):
        images.voxel(volume=raddle.Texture(voxels, kind="2d array"), target=target)
