"""Devices and modules: from source to an object whose attributes are the program's functions."""

import functools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, Unpack

from raddle import _native
from raddle._errors import ArgumentError, CompileWarning
from raddle._function import Function, InstanceDoc

LANGUAGES = ("slang", "hlsl", "diderot")

StrPath = str | os.PathLike[str]


class Device:
    """Where programs run: `"cpu"`, `"cuda"`, `"wgpu"`, or `"check"`, which reports faults.

    `workers` is the number of threads of `cpu`, and `cpu` is LLVM's name for the processor to
    compile for. `allow` lists the kinds of fault that are not to be reported. Devices with the
    same settings share their threads, or their GPU.
    """

    __module__ = "raddle"

    def __init__(
        self,
        kind: str = "cpu",
        workers: int | None = None,
        cpu: str | None = None,
        allow: str | Iterable[str] = (),
    ) -> None:
        self.kind = kind
        self._settings = (kind, workers, cpu, (allow,) if isinstance(allow, str) else tuple(allow))
        self._native = _open_device(*self._settings)

    def describe(self) -> str:
        """A line about the hardware, and the compiler for it."""
        return self._native.describe()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._settings == other._settings

    def __hash__(self) -> int:
        return hash(self._settings)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self._settings

    def __repr__(self) -> str:
        named = zip(["workers", "cpu", "allow"], self._settings[1:], strict=True)
        settings = "".join(f", {name}={value!r}" for name, value in named if value)
        return f"raddle.Device({self.kind!r}{settings})"


_open_device = functools.cache(_native.Device)


class Options(TypedDict, total=False):
    """The keywords of `load` and `compile`."""

    device: str | Device
    defines: Mapping[str, str | float | None]
    include_paths: StrPath | Iterable[StrPath]
    matrix_layout: Literal["row", "column"]
    conform: Iterable[tuple[str, str] | tuple[str, str, int]]
    specialize: str | Iterable[str]
    array_lengths: Mapping[str, int]
    double: bool
    fast_math: bool
    asserts: bool
    cache: bool


class Origin:
    """A program on a device. It pickles as its sources, and a process loads those only once."""

    def __init__(self, source: _native.Source, path: str, is_cached: bool, device: Device) -> None:
        self.source, self.path, self.is_cached, self.device = source, path, is_cached, device

    @functools.cached_property
    def key(self) -> tuple[bytes, str, bool, Device]:
        return self.source.to_bytes(), self.path, self.is_cached, self.device


class Module:
    """A program, whose functions are its attributes and its items. See `load` and `compile`.

    Calling the module calls its only entry point, or runs it if it is a script or Diderot.
    """

    __module__ = "raddle"
    __doc__ = InstanceDoc(__doc__)

    def __init__(self, origin: Origin) -> None:
        self.__origin = origin
        self.__functions = {name: Function(origin, name) for name in origin.source.functions()}
        vars(self).update(self.__functions)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Function: ...

    def __getitem__(self, name: str) -> Function:
        return self.__functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__functions)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self.__only(*arguments, **named)

    @functools.cached_property
    def __only(self) -> Function:
        for kind in ["diderot", "script", "kernel", "exported", "plain"]:
            match [function for function in self.__functions.values() if function.kind == kind]:
                case [only]:
                    return only
                case [_, *_] as several:
                    names = ", ".join(f"`{function.__name__}`" for function in several)
                    raise ArgumentError(f"the module has several entry points; call one: {names}")
        raise ArgumentError("the module has no function to call")

    def _describe(self) -> str:
        return "\n\n".join(str(function.__doc__) for function in self.__functions.values())

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, self.__origin.key

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return self.__origin.key

    def __repr__(self) -> str:
        origin = self.__origin
        return f"<raddle.Module {origin.path!r} on {origin.device.kind}: {', '.join(self)}>"


@functools.lru_cache(maxsize=64)
def restore(data: bytes, path: str, is_cached: bool, device: Device) -> Module:
    source = _native.Source.from_bytes(data, is_cached, device._native)
    return Module(Origin(source, path, is_cached, device))


def load(path: StrPath, **options: Unpack[Options]) -> Module:
    """Reads and checks a `.slang`, `.hlsl` or `.diderot` file. A function compiles on first use.

    device         `"cpu"` by default; see `Device`.
    defines        Preprocessor definitions, or the values of Diderot's `const`s.
    include_paths  Where `#include` and `import` look, after the file's own folder.
    matrix_layout  `"row"` or `"column"`. By default, rows for Slang and columns for HLSL.
    conform        `(type, interface)` or `(type, interface, id)`, for dynamic dispatch.
    specialize     The generic arguments of entry points.
    array_lengths  By name, the lengths of arrays of resources that are declared with `[]`.
    double         Gives Diderot 64-bit reals.
    fast_math      Trades exact floats for speed.
    asserts        `False` leaves out `assert` and alignment checks.
    cache          `False` neither reads nor writes the compile cache.
    """
    return _open(os.fspath(path), None, options)


def compile(
    source: str,
    *,
    language: Literal["slang", "hlsl", "diderot"] = "slang",
    name: str = "source",
    **options: Unpack[Options],
) -> Module:
    """As `load`, for a file called `name` in the working directory that holds `source`."""
    if language not in LANGUAGES:
        raise ArgumentError(f"`language` is one of {LANGUAGES}, not {language!r}")
    return _open(f"{name}.{language}", source, options)


def _open(path: str, text: str | None, options: Options) -> Module:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(Options.__annotations__)
        raise ArgumentError(f"there is no option `{unknown[0]}`; there are {known}")
    chosen = options.get("device", "cpu")
    device = chosen if isinstance(chosen, Device) else Device(chosen)
    defines, is_cached = options.get("defines", {}), options.get("cache", True)
    if not isinstance(defines, Mapping):
        raise ArgumentError(f"`defines` is a dict of names and values, not {defines!r}")
    source = _native.Source(
        path,
        text,
        is_cached,
        device._native,
        {
            "defines": [(name, _spelled(value)) for name, value in defines.items()],
            "include_paths": _listed(options.get("include_paths", ())),
            "matrix_layout": options.get("matrix_layout"),
            "conform": [(*parts, None)[:3] for parts in options.get("conform", ())],
            "specialize": _listed(options.get("specialize", ())),
            "array_lengths": list(options.get("array_lengths", {}).items()),
            "double": options.get("double", False),
            "fast_math": options.get("fast_math", False),
            "asserts": options.get("asserts", True),
        },
    )
    if said := source.warnings():
        warnings.warn(f"\n{said}", CompileWarning, stacklevel=3)
    return Module(Origin(source, path, is_cached, device))


def _spelled(value: str | float | None) -> str:
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)


def _listed(some: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [some] if isinstance(some, str | os.PathLike) else list(some)
