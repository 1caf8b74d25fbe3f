"""Other libraries' arrays. Those libraries that are not installed are skipped."""

import ctypes
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raddle
from programs import ROOT, SAXPY, SOFTMAX, python


class Lent:
    """Shows nothing of a NumPy array but its DLPack."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


class Legacy(Lent):
    def __dlpack__(self, stream: int | None = None) -> Any:  # type: ignore[override]
        return self.array.__dlpack__()


class Copied(Lent):
    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(copy=True, **options)


class OnGpu(Lent):
    """Claims that an array of this shape and type is at an address in CUDA's memory."""

    number = 0

    def __init__(self, array: Any, address: int = 256) -> None:
        super().__init__(array)
        self.address = address

    def __dlpack__(self, stream: int | None = None) -> Any:  # type: ignore[override]
        assert stream == 1
        capsule = self.array.__dlpack__()
        ctypes.c_uint64.from_buffer(tensor_words(capsule)).value = self.address
        tensor_words(capsule)[2:4] = self.__dlpack_device__()
        return capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.number


def tensor_words(capsule: Any) -> Any:
    """The first words of a legacy capsule's tensor: two of the address, the device, the rank."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    return (ctypes.c_int32 * 5).from_address(address)


class Driver:
    """Uses CUDA as another library would."""

    def __init__(self) -> None:
        self.library, context = ctypes.CDLL("libcuda.so"), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: Any) -> None:
        assert self.library[name](*arguments) == 0

    def zeros(self, count: int) -> OnGpu:
        words, address = np.zeros(count, np.uint32), ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(words.nbytes))
        self.call("cuMemcpyHtoD_v2", address, words.ctypes, ctypes.c_size_t(words.nbytes))
        return OnGpu(words, address.value)

    def read(self, address: int, count: int) -> set[int]:
        words = np.zeros(count, np.uint32)
        size = ctypes.c_size_t(words.nbytes)
        self.call("cuMemcpyDtoH_v2", words.ctypes, ctypes.c_uint64(address), size)
        return set(words.tolist())


@pytest.fixture(scope="module")
def module() -> raddle.Module:
    return raddle.compile(SOFTMAX + SAXPY + "bool big(float x) { return x > 1; }")


@pytest.mark.parametrize("lent", [Lent, Legacy])
def test_a_tensor_is_written_in_place_and_given_back(module: raddle.Module, lent: Any) -> None:
    x, y = np.arange(3, dtype=np.float32), np.zeros(6, np.float32)
    references = sys.getrefcount(x)
    module.saxpy(2, lent(x), lent(y[::-2]))
    assert y.tolist() == [0, 4, 0, 2, 0, 0]
    assert sys.getrefcount(x) == references


def test_a_read_only_or_copied_tensor_is_not_written(module: raddle.Module) -> None:
    y = np.zeros(1, np.float32)
    for tensor in [Lent(np.broadcast_to(y + 1, 1)), Copied(y + 1)]:
        module.saxpy(1, tensor, y)
        with pytest.raises(raddle.ArgumentError, match="`y`"):
            module.saxpy(1, y, tensor)
    assert y[0] == 2


def test_a_tensor_that_does_not_suit_is_named(module: raddle.Module) -> None:
    y = np.zeros(1, np.float32)
    second = OnGpu(y)
    second.number = 1
    for tensor, why in [(Lent(y * 1j), "dtype"), (OnGpu(y), "(CUDA|GPU|cuda)"), (second, "GPU 1")]:
        with pytest.raises(raddle.ArgumentError, match=f"`x`.*{why}"):
            module.saxpy(1, tensor, y)


def test_cuda_memory_passes_both_ways_with_no_copy(tmp_path: Path) -> None:
    build = ["cargo", "build", "--quiet", "-p", "raddle-ptxsim", "--message-format", "json"]
    *_, built, _ = subprocess.check_output(build, cwd=ROOT).splitlines()
    library = next(name for name in json.loads(built)["filenames"] if name.endswith(".so"))
    (tmp_path / "libcuda.so").symlink_to(library)
    source = ROOT / "crates/cli/tests/cuda/fill.slang"
    script = f"""
        import ctypes
        from test_dlpack import Driver, Lent, tensor_words
        fill, driver = raddle.load({str(source)!r}, device="cuda", cache=False), Driver()
        out, offsets = driver.zeros(101), driver.zeros(102)
        fill(out=out, offsets=offsets, value=7)
        assert driver.read(out.address, 101) == {{7}}

        kept = raddle.Buffer.zeros(103, np.uint32)
        fill(out=kept, offsets=offsets, value=8)
        assert kept.__dlpack_device__() == (2, 0)
        capsule = kept.__dlpack__(stream=1)
        fill(out=Lent(kept), offsets=offsets, value=9)
        del kept
        assert tensor_words(capsule)[2:] == [2, 0, 1]
        address = ctypes.c_void_p.from_buffer(tensor_words(capsule)).value
        assert driver.read(address, 103) == {{9}}
    """
    calls = python(script, LD_LIBRARY_PATH=str(tmp_path), PTXSIM_TRACE="1").stderr
    # The script's own copies are the only ones of its arrays.
    events = ["launch", "download", "upload 404", "upload 408"]
    assert [calls.count(event) for event in events] == [3, 2, 1, 1]


def test_torch(module: raddle.Module) -> None:
    torch = pytest.importorskip("torch")
    x, y = torch.arange(6.0).reshape(2, 3), torch.zeros(3, 2)
    module.saxpy(torch.tensor(2.0), x, y.T, threads=torch.tensor([6]))
    assert torch.equal(y.T, 2 * x)
    assert torch.allclose(module.softmax(x[1]), torch.softmax(x[1], 0))
    assert torch.equal(module.big(torch.nn.Parameter(x, requires_grad=False)), x > 1)
    assert_array_equal(raddle.Buffer(x), x)
    for unfit, why in [(x.clone().requires_grad_(), "detach"), (x.bfloat16(), "dtype")]:
        with pytest.raises(raddle.ArgumentError, match=f"`x`.*{why}"):
            module.big(unfit)


def test_jax() -> None:
    # JAX's threads make any later `fork` unsafe, so it has a process of its own.
    if not find_spec("jax"):
        pytest.skip("JAX is not installed")
    script = """
        import jax, pytest
        module = raddle.compile(programs.SOFTMAX + programs.SAXPY)
        x, y = jax.numpy.arange(4.0), np.zeros(4, np.float32)
        result = module.softmax(x)
        assert isinstance(result, jax.Array) and np.allclose(result, jax.nn.softmax(x))
        module.saxpy(2, x, y)
        assert y.tolist() == [0, 2, 4, 6]
        with pytest.raises(raddle.ArgumentError, match="`y`"):
            module.saxpy(2, y, x)
        print(x)
    """
    assert python(script, JAX_PLATFORMS="cpu").stdout == "[0. 1. 2. 3.]\n"
