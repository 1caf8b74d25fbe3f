"""Turns what the extension module does not take as it is into what it does, and results back."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from raddle import _native
from raddle._errors import ArgumentError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from raddle._function import Function, Parameter

CUDA_DEVICES = (2, 13)
LEGACY_DEFAULT_STREAM = 1
# Their arrays never change, which only the newer form of DLPack could say.
IMMUTABLE_LIBRARIES = ("jax", "jaxlib", "tensorflow")


class Image(NamedTuple):
    """The samples of a Diderot image, and where they lie.

    The last axis in space is x. `directions` has the step along each axis, starting with x.
    """

    samples: Any
    origin: Any = None
    directions: Any = None


def parts(function: Function, name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """An argument, or else its members by their paths, if those are arrays of their own."""
    parameter, path = function._parameter(name), function._unescaped(name)
    takes_array = parameter is not None and parameter.is_array
    if isinstance(value, Image):
        yield from parts(function, name, value.samples)
        placed = {f"{path}.origin": value.origin, f"{path}.directions": value.directions}
        yield from ((key, _plain(key, it)) for key, it in placed.items() if it is not None)
    elif isinstance(value, Mapping) and parameter and takes_array and _is_record(parameter):
        yield name, _frozen(_records(name, parameter.dtype, value))
    elif isinstance(value, Mapping) and not all(map(_is_setting, value.values())):
        for key, member in value.items():
            yield from parts(function, f"{path}.{key}", member)
    elif isinstance(value, list | tuple) and any(f"{path}[" in it for it in function.parameters):
        for index, item in enumerate(value):
            yield from parts(function, f"{path}[{index}]", item)
    elif isinstance(value, Mapping | list | tuple | range):
        yield name, _plain(name, value)
    elif isinstance(value, os.PathLike):
        yield name, _native.File(value)
    elif isinstance(value, int | float | str | _native.Buffer | _native.Texels):
        yield name, value
    else:
        yield name, array(name, value)


def _is_record(parameter: Parameter) -> bool:
    return parameter.dtype is not None and parameter.dtype.names is not None


def _is_setting(value: Any) -> bool:
    """Whether it is plainly no resource, as a member of a sampler's settings is."""
    items = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(item, int | float | str) for item in items)


def _plain(name: str, value: Any, room: int = 100) -> Any:
    """As dicts, lists and numbers."""
    if room == 0:
        raise ArgumentError(f"`{name}` nests more deeply than any type")
    if isinstance(value, Mapping):
        return {key: _plain(name, member, room - 1) for key, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(name, item, room - 1) for item in value]
    return _plain(name, value.tolist(), room - 1) if hasattr(value, "tolist") else value


def _records(name: str, dtype: Any, columns: Mapping[str, Any]) -> Any:
    """An array of structs from an array or a value for each field, which are broadcast."""
    import numpy as np

    if set(columns) != set(dtype.names):
        raise ArgumentError(f"`{name}` has the fields {list(dtype.names)}, not {list(columns)}")
    fields = {
        key: _records(f"{name}.{key}", dtype[key], it)
        if isinstance(it, Mapping) and dtype[key].names
        else on_host(it)
        for key, it in columns.items()
    }
    try:
        grids = (it.shape[: it.ndim - dtype[key].ndim] for key, it in fields.items())
        records = np.zeros(np.broadcast_shapes(*grids), dtype)
        for key, field in fields.items():
            # NumPy would keep signed integers, which a list gives, from an unsigned field.
            is_whole = field.dtype.kind in "iu" and dtype[key].base.kind in "iu"
            np.copyto(records[key], field, "unsafe" if is_whole else "same_kind")
            if is_whole and (records[key] != field).any():
                raise ValueError(f"`{key}` holds a number that is no {dtype[key].base}")
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"cannot bind `{name}`: {error}") from None
    return records


def on_host(value: Any, dtype: Any = None) -> NDArray[Any]:
    """Anything as a NumPy array in this machine's byte order."""
    import numpy as np

    only_lends = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    array = np.asarray(np.from_dlpack(value) if only_lends else value, dtype)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def array(name: str, value: Any) -> Any:
    """A NumPy array or a DLPack tensor. It is read-only unless it is `value`'s own memory."""
    import numpy as np

    try:
        if isinstance(value, np.ndarray) and value.dtype.isnative:
            return value
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | np.generic):
            return _tensor(value)
        if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
            return _frozen(on_host(value))
        try:
            memory = memoryview(value)
        except TypeError:
            raise TypeError("it is not a number, an array or a list") from None
        return array(name, np.asarray(memory))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(
            f"cannot bind `{name}` to this {type(value).__name__}: {error}"
        ) from None


def _frozen(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def _tensor(value: Any) -> _native.Tensor:
    # Raddle launches on that stream, so the producer makes it wait for the work that is under way.
    stream = LEGACY_DEFAULT_STREAM if value.__dlpack_device__()[0] in CUDA_DEVICES else None
    try:
        capsule = value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = value.__dlpack__(stream=stream)
    return _native.Tensor(capsule, _library_name(type(value)) in IMMUTABLE_LIBRARIES)


def _library_name(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def importer(values: Any) -> Callable[[Any], Any] | None:
    """`from_dlpack` of the library that the first array of any but NumPy and Raddle is from."""
    for value in values:
        if hasattr(value, "__dlpack__"):
            exporters = (kind for kind in type(value).__mro__ if "__dlpack__" in vars(kind))
            if (name := _library_name(next(exporters, type(value)))) not in ("numpy", "raddle"):
                standard = hasattr(value, "__array_namespace__")
                library = value.__array_namespace__() if standard else sys.modules.get(name)
                return getattr(library, "from_dlpack", None)
    return None


def imported(result: Any, from_dlpack: Callable[[Any], Any]) -> Any:
    """A result with each array that DLPack can describe handed to another library."""
    if isinstance(result, dict):
        return {name: imported(part, from_dlpack) for name, part in result.items()}
    if isinstance(result, list | tuple):
        return type(result)(imported(part, from_dlpack) for part in result)
    is_array = result is not None and result.shape and not result.dtype.names
    return from_dlpack(result) if is_array else result


def nested(outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Outputs with a dict for each struct, which comes as `result.odd` and `result.even`."""
    whole: dict[str, Any] = {}
    for path, value in outputs.items():
        *steps, last = path.split(".")
        functools.reduce(lambda level, step: level.setdefault(step, {}), steps, whole)[last] = value
    return whole


def with_sequences(outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Diderot's outputs, with a list of arrays for each that is a dynamic sequence."""
    import numpy as np

    joined = {}
    for name, value in outputs.items():
        if name.endswith("-len"):
            stem = name.removesuffix("-len")
            elements = np.asarray(outputs[f"{stem}-data"])
            extents = np.asarray(value).reshape(-1, 2).tolist()
            joined[stem] = [elements[first : first + length] for first, length in extents]
        elif not name.endswith("-data"):
            joined[name] = value
    return joined
