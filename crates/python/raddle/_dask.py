"""Applies a function to Dask arrays block by block.

The *grid* is the axes that elements lie along, which the arrays share. Any later axes of an array
are its element's own, such as the four of a `float4`, and are never split.
"""

import itertools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap

from raddle._errors import ArgumentError
from raddle._function import Block, Function, Parameter

BOUNDARIES = ("none", "reflect", "periodic", "nearest")

Chunks = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Output:
    name: str
    dtype: np.dtype[Any]
    element: tuple[int, ...]


@dataclass(frozen=True)
class Task:
    """One block's work. It is called with the arrays' blocks, and then a span for each axis."""

    function: Function
    names: tuple[str, ...]
    others: dict[str, Any]
    outputs: tuple[Output, ...]

    def __call__(self, *parts: Any) -> Any:
        spans = [part.reshape(4).tolist() for part in parts[len(self.names) :]]
        shape = tuple(before + size + after for _, before, size, after in spans)
        block = Block(shape, tuple(start - before for start, before, _, _ in spans))
        named = _resolved(self.others, block)
        named.update(zip(self.names, parts, strict=False))
        inside = tuple(slice(before, before + size) for _, before, size, _ in spans)
        results = []
        for output, result in zip(self.outputs, self._run(named, block), strict=True):
            if result.shape != shape + output.element:
                raise ArgumentError(
                    f"`{output.name}` has the shape {result.shape} for a block of {shape}; for a "
                    "function that changes the shape, use `dask.array.map_blocks`"
                )
            # A view would keep the halo in memory.
            results.append(np.ascontiguousarray(result[inside]))
        return results[0] if len(results) == 1 else tuple(results)

    def _run(self, named: dict[str, Any], block: Block) -> list[Any]:
        if self.function.kind != "kernel":
            return _leaves(self.function(**named))
        keys = [self.function._escaped(output.name) for output in self.outputs]
        for key, output in zip(keys, self.outputs, strict=True):
            # Other tasks may read a block, and a lost worker's are run again, so none is written.
            fresh = key not in named
            shape = block.shape + output.element
            named[key] = np.zeros(shape, output.dtype) if fresh else np.array(named[key], order="C")
        self.function(**named)
        return [named[key] for key in keys]


def _resolved(named: dict[str, Any], block: Block) -> dict[str, Any]:
    return {name: value(block) if callable(value) else value for name, value in named.items()}


def _leaves(result: Any) -> list[Any]:
    if result is None:
        return []
    if isinstance(result, dict | tuple):
        parts = result.values() if isinstance(result, dict) else result
        return [leaf for part in parts for leaf in _leaves(part)]
    return [np.asarray(result)]


def apply(function: Function, named: dict[str, Any], depth: Any, boundary: Any) -> Any:
    arrays, ranks = _arrays(function, named)
    others = {name: value for name, value in named.items() if name not in arrays}
    if not (outputs := _outputs(function, others, arrays, ranks)):
        raise ArgumentError(f"`{function.__name__}` gives no array")
    arrays, chunks = _aligned(function, arrays, ranks)
    depths = _by_axis("depth", depth, len(chunks), 0)
    boundaries = _by_axis("boundary", boundary, len(chunks), "none")
    chunks = tuple(_roomy(axis, sizes, depths[axis]) for axis, sizes in enumerate(chunks))

    grid = tuple(f"g{axis}" for axis in range(len(chunks)))
    spans = [_spans(*facts) for facts in zip(chunks, depths, boundaries, strict=True)]
    operands: list[Any] = []
    for name, array in arrays.items():
        own = array.shape[len(grid) :]
        array = array.rechunk(chunks + tuple((size,) for size in own))
        if any(depths):
            array = overlap(array, dict(enumerate(depths)), dict(enumerate(boundaries)))
        operands += [array, grid + tuple(f"{name} {axis}" for axis in range(len(own)))]
    for index, span in zip(grid, spans, strict=True):
        operands += [span, (index,)]

    task = Task(function, tuple(arrays), others, outputs)
    if len(outputs) == 1:
        results = [_blockwise(task, operands, grid, chunks, outputs[0])]
    else:
        together = _blockwise(task, operands, grid, chunks, Output("all", np.dtype(object), ()))
        results = [
            _blockwise(operator.getitem, [together, grid, at, None], grid, chunks, output)
            for at, output in enumerate(outputs)
        ]
    if function.kind == "kernel":
        return results[0] if len(results) == 1 else tuple(results)
    return function._gather({it.name: result for it, result in zip(outputs, results, strict=True)})


def _blockwise(
    work: Any, operands: list[Any], grid: tuple[str, ...], chunks: Chunks, output: Output
) -> da.Array:
    own = {f"e{axis}": size for axis, size in enumerate(output.element)}
    return da.blockwise(
        work,
        grid + tuple(own),
        *operands,
        token=f"raddle-{output.name}",
        new_axes=own,
        adjust_chunks=dict(zip(grid, chunks, strict=True)),
        align_arrays=False,
        concatenate=True,
        meta=np.empty((0,) * (len(grid) + len(own)), output.dtype),
    )


def _arrays(function: Function, named: dict[str, Any]) -> tuple[dict[str, Any], dict[str, int]]:
    """The arguments that are split into blocks, and how many axes of each are the grid's."""
    if not any(isinstance(value, da.Array) for value in named.values()):
        raise ArgumentError(f"`{function.__name__}` is given no Dask array to take the blocks of")
    if function.kind == "plain" and named.get("out") is not None:
        raise ArgumentError("`out` cannot be given with Dask arrays, whose results are new ones")
    arrays, ranks = {}, {}
    for name, value in named.items():
        parameter = function._parameter(name)
        is_broadcast = function.kind == "plain" and parameter and parameter.is_array
        if isinstance(value, da.Array) or (is_broadcast and isinstance(value, np.ndarray | list)):
            if parameter is None or not parameter.is_array:
                raise ArgumentError(f"`{name}` is no parameter that takes an array's blocks")
            if any(np.isnan(size) for size in np.shape(value)):
                raise ArgumentError(
                    f"`{name}` has chunks of unknown size: use `compute_chunk_sizes`"
                )
            arrays[name] = da.asarray(value if hasattr(value, "dtype") else np.array(value))
            ranks[name] = _grid_rank(parameter, arrays[name])
        elif parameter and parameter.is_written:
            raise ArgumentError(f"`{name}` is written, so it must be a Dask array or be left out")
    return arrays, ranks


def _grid_rank(parameter: Parameter, array: da.Array) -> int:
    element = () if array.dtype.names or parameter.dtype is None else parameter.dtype.shape
    rank = array.ndim - len(element) if parameter.rank is None else parameter.rank
    if not 0 <= rank <= array.ndim or (parameter.rank is None and array.shape[rank:] != element):
        raise ArgumentError(
            f"`{parameter.name}`, of type `{parameter.type_name}`, cannot take the blocks of an "
            f"array of shape {array.shape}"
        )
    return rank


def _outputs(
    function: Function, others: dict[str, Any], arrays: dict[str, Any], ranks: dict[str, int]
) -> tuple[Output, ...]:
    if function.kind == "plain":
        # The dtypes choose the overload, so it is asked, with no elements.
        empty = {
            key: np.empty((0, *it.shape[ranks[key] :]), it.dtype) for key, it in arrays.items()
        }
        origin = (0,) * max(ranks.values())
        results = _leaves(function(**_resolved(others, Block(origin, origin)), **empty))
        named = zip(function.outputs, results, strict=True)
        return tuple(Output(name, it.dtype, it.shape[1:]) for name, it in named)
    is_kernel, outputs = function.kind == "kernel", []
    written = [it for it in function.parameters.values() if it.is_written]
    for parameter in written if is_kernel else function.outputs.values():
        if is_kernel and (key := function._escaped(parameter.name)) in arrays:
            given = arrays[key]
            outputs.append(Output(parameter.name, given.dtype, given.shape[ranks[key] :]))
        elif parameter.dtype is not None and parameter.default is None:
            outputs.append(Output(parameter.name, parameter.dtype.base, parameter.dtype.shape))
    return tuple(outputs)


def _aligned(
    function: Function, arrays: dict[str, Any], ranks: dict[str, int]
) -> tuple[dict[str, Any], Chunks]:
    """The arrays on one grid, and its chunks: on each axis, those of the array with the most."""
    grids = {name: array.shape[: ranks[name]] for name, array in arrays.items()}
    try:
        shape = np.broadcast_shapes(*grids.values())
        fit = function.kind == "plain" or all(grid == shape for grid in grids.values())
    except ValueError:
        fit = False
    if not fit:
        shapes = ", ".join(f"`{name}` has {grid}" for name, grid in grids.items())
        raise ArgumentError(f"the shapes of the arrays do not agree: {shapes}")
    spread = {
        name: da.broadcast_to(array, shape + array.shape[ranks[name] :])
        for name, array in arrays.items()
    }
    axes = zip(*(array.chunks[: len(shape)] for array in spread.values()), strict=True)
    return spread, tuple(max(choices, key=len) for choices in axes)


def _by_axis(name: str, given: Any, rank: int, default: Any) -> list[Any]:
    if isinstance(given, Mapping) and all(-rank <= axis < rank for axis in given):
        return [given.get(axis, given.get(axis - rank, default)) for axis in range(rank)]
    if isinstance(given, str) or not isinstance(given, Mapping | Sequence):
        return [given] * rank
    if isinstance(given, Mapping) or len(given) != rank:
        raise ArgumentError(f"`{name}` is {given}, but the blocks have {rank} axes")
    return list(given)


def _roomy(axis: int, sizes: tuple[int, ...], depth: Any) -> tuple[int, ...]:
    """The chunks of an axis, joined so that a halo comes from one neighbour."""
    if not isinstance(depth, int | np.integer) or not 0 <= depth <= sum(sizes):
        raise ArgumentError(f"`depth` is from 0 to {sum(sizes)} on axis {axis}, not {depth!r}")
    return ensure_minimum_chunksize(int(depth), sizes)


def _spans(sizes: tuple[int, ...], depth: int, boundary: Any) -> da.Array:
    """For each block along an axis: its start, the halo before, its size and the halo after."""
    starts = itertools.accumulate(sizes, initial=0)
    spans = np.array(
        [[start, depth, size, depth] for start, size in zip(starts, sizes, strict=False)]
    )
    if isinstance(boundary, str) and boundary not in BOUNDARIES:
        raise ArgumentError(f"`boundary` is a number or one of {BOUNDARIES}, not {boundary!r}")
    if boundary == "none":
        spans[0, 1] = spans[-1, 3] = 0
    return da.from_array(spans.ravel(), chunks=4)
