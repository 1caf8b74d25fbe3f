"""The tests run against the installed package, with a compile cache of their own."""

from collections.abc import Iterator

import pytest

import raddle


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADDLE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(params=["cpu", "check", "wgpu", "cuda"], scope="session")
def device(request: pytest.FixtureRequest) -> raddle.Device:
    try:
        # Whole groups reach past the ends of these tests' small arrays.
        return raddle.Device(request.param, allow="bounds")
    except raddle.DeviceError as error:
        pytest.skip(str(error))
