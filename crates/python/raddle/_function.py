"""A program's function, and all of a call that the extension module leaves to Python."""

from __future__ import annotations

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from raddle import _native, _values
from raddle._errors import ArgumentError, Error

if TYPE_CHECKING:
    import inspect

    import numpy as np

    from raddle._module import Origin


class Parameter(NamedTuple):
    """Something that a function takes, or gives."""

    name: str
    type_name: str
    # That of the value, or of one element. For a `float3` it has an axis of its own.
    dtype: np.dtype[Any] | None
    is_array: bool = False
    # The axes of an array of its elements, if its type fixes them.
    rank: int | None = None
    is_written: bool = False
    is_positional: bool = False
    default: str | None = None
    description: str = ""


class Block(NamedTuple):
    """The part of a Dask array that a call is given, with its halo. Axes are in NumPy's order."""

    shape: tuple[int, ...]
    # Where its first element lies in the whole. That is negative in a halo past the edge.
    offset: tuple[int, ...]


class InstanceDoc:
    """A `__doc__` by which `help` describes an instance, and not only its class."""

    def __new__(cls, own: str | None) -> Any:
        return super().__new__(cls)

    def __init__(self, own: str | None) -> None:
        self.own = own

    def __get__(self, instance: Any, owner: type) -> str | None:
        return self.own if instance is None else instance._describe()


@_native.with_vectorcall
class Function(_native.Callable):
    """A kernel, an exported or plain function, a script, or a Diderot program.

    A kernel takes `threads=` or `groups=`, as (x, y, z), and writes into its arguments. A plain
    function is broadcast over arrays, and takes `out=`. Diderot takes `max_steps=`.
    """

    __module__ = "raddle"
    __doc__ = InstanceDoc(__doc__)
    __name__: str
    _origin: Origin

    def __new__(cls, origin: Origin, name: str) -> Self:
        self = super().__new__(cls, origin.source, name)
        self._origin, self.__name__ = origin, name
        return self

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        """What it takes, by name: its own parameters, and the global ones that it reaches."""
        return {it.name: it for it in (Parameter(**fields) for fields in self._parameters())}

    @functools.cached_property
    def outputs(self) -> dict[str, Parameter]:
        """What it returns, by name."""
        return {it.name: it for it in (Parameter(**fields) for fields in self._outputs())}

    def map_blocks(self, /, *arguments: Any, **named: Any) -> Any:
        """As `map_overlap`, with no halo."""
        return self.map_overlap(*arguments, depth=0, **named)

    def map_overlap(
        self,
        /,
        *arguments: Any,
        depth: int | Sequence[int] | Mapping[int, int],
        boundary: Any = "none",
        **named: Any,
    ) -> Any:
        """Applies it lazily to each block of some Dask arrays, and returns Dask arrays.

        A block has a halo of `depth` elements, on every axis or by axis. Past the edge of the whole
        array there is none, unless `boundary` is "reflect", "periodic", "nearest" or a number.
        A kernel returns the arrays that it writes, which start as zeros unless they are given.
        An argument that is callable is given each `Block`, and returns the value for it.
        """
        from raddle._dask import apply

        return apply(self, self._by_name(arguments, named), depth, boundary)

    def _by_name(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        by_place = dict(zip(self._positional(len(arguments)), arguments, strict=True))
        if twice := by_place.keys() & named.keys():
            raise ArgumentError(f"`{min(twice)}` is given a value twice")
        return by_place | named

    def _parameter(self, keyword: str) -> Parameter | None:
        """An overloaded function's positional arguments go by their numbers."""
        if keyword.isdigit():
            return next(iter(list(self.parameters.values())[int(keyword) :]), None)
        return self.parameters.get(self._unescaped(keyword))

    def _adapt_and_call(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """The rest of a call with an argument that the extension module does not take as it is."""
        named = self._by_name(arguments, named)
        if (dask := sys.modules.get("dask.array")) and any(
            isinstance(value, dask.Array) for value in named.values()
        ):
            if self.kind == "plain":
                return self.map_blocks(**named)
            raise ArgumentError(
                f"`{self.__name__}` would see only one block of a Dask array at a time; if that "
                "is meant, use its `map_blocks` or `map_overlap`"
            )
        adapted: dict[str, Any] = {}
        for name, value in named.items():
            if name == "out" and self.kind == "plain":
                adapted.update(self._destinations(value))
            elif name in self._options or value is None:
                adapted[name] = value
            else:
                adapted.update(_values.parts(self, name, value))
        result = self._call_adapted(adapted)
        if self.kind == "plain" and named.get("out") is not None:
            return named["out"]
        from_dlpack = _values.importer(named.values())
        return _values.imported(result, from_dlpack) if from_dlpack else result

    def _destinations(self, out: Any) -> dict[str, Any]:
        if out is None:
            return {}
        names, arrays = list(self.outputs), out if isinstance(out, tuple) else (out,)
        if len(arrays) != len(names):
            raise ArgumentError(f"`out` takes {len(names)} array(s), for {names}")
        return {
            name: it if isinstance(it, _native.Buffer) else _values.array("out", it)
            for name, it in zip(names, arrays, strict=True)
        }

    def _gather(self, outputs: dict[str, Any]) -> Any:
        """What a call returns, unless that is nothing or just `result`."""
        if self.kind == "diderot":
            return _values.with_sequences(outputs)
        values = list(_values.nested(outputs).values())
        return values[0] if len(values) == 1 else tuple(values)

    @property
    def __signature__(self) -> inspect.Signature:
        from raddle._help import signature

        return signature(self)

    def _describe(self) -> str:
        from raddle._help import describe

        try:
            return describe(self)
        except Error as error:
            return f"{self.__name__}(...)\n{error}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.__name__, *self._origin.key)

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return self.__name__, *self._origin.key

    def __repr__(self) -> str:
        return f"<raddle.Function {self.__name__}: {self.kind}, on {self._origin.device.kind}>"


def _restore(name: str, *key: Any) -> Function:
    from raddle._module import restore

    return restore(*key)[name]
