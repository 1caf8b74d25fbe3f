"""Textures that stay on a device, with their shapes as NumPy would have them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self

from raddle import _native, _values
from raddle._errors import ArgumentError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

Kind = Literal["1d", "1d array", "2d", "2d array", "3d", "cube", "cube array"]
Levels = int | Literal["all"]

# Which of depth, height and width each kind has.
AXES: dict[str, tuple[int, ...]] = {"1d": (2,), "1d array": (0, 2), "2d": (1, 2)}
AXES |= dict.fromkeys(["2d array", "3d", "cube", "cube array"], (0, 1, 2))
USUAL: dict[int, Kind] = {1: "1d", 2: "2d", 3: "3d"}


class Texture(_native.Texels):
    """Texels that stay on the device that last used them. They start as a copy of an array.

    The array has the axes of its `kind`, and then any channels. By default a last axis of up to
    four is the channels if there are three axes or more, and the kind is "1d", "2d" or "3d".
    Without a `format`, texels are stored as they are given, and integers of one or two bytes stand
    for fractions. Any further mip `levels` are made by averaging.
    """

    __module__ = "raddle"
    kind: Kind

    def __new__(
        cls,
        array: ArrayLike,
        format: str | None = None,
        *,
        kind: Kind | None = None,
        levels: Levels = 1,
    ) -> Self:
        texels = _values.on_host(array)
        has_channels = texels.ndim > 2 and texels.shape[-1] <= 4
        kind = kind or USUAL.get(texels.ndim - has_channels, "3d")
        return cls._over(cls._copy_of(_with_all_axes(texels, kind), format, kind), kind, levels)

    @classmethod
    def zeros(
        cls, shape: Sequence[int], format: str, *, kind: Kind | None = None, levels: Levels = 1
    ) -> Self:
        """A texture of zeros. `shape` is as (height, width), with no channels."""
        kind = kind or USUAL.get(len(shape), "3d")
        return cls._over(cls._zeros(_spread(shape, kind), format, kind), kind, levels)

    @classmethod
    def _over(cls, first: _native.Texels, kind: Kind, levels: Levels) -> Self:
        if levels != "all" and levels < 1:
            raise ArgumentError(f'`levels` is a count or "all", not {levels!r}')
        self = super().__new__(cls, first, None if levels == "all" else levels)
        self.kind = kind
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the first level, with no channels."""
        return tuple(self._shape()[axis] for axis in AXES[self.kind])

    def level(self, level: int) -> Self:
        """One mip level, as a texture that shares its memory."""
        return self._over(self._level(level), self.kind, 1)

    def numpy(self) -> NDArray[Any]:
        """A copy of the first level. A single channel has no axis."""
        texels = self._numpy()
        channels = texels.shape[-1]
        return texels.reshape(self.shape if channels == 1 else (*self.shape, channels))

    def copy_from(self, array: ArrayLike) -> None:
        """Replaces the first level, and leaves any others as they are."""
        texels = _with_all_axes(_values.on_host(array), self.kind)
        if texels.shape[:3] != self._shape():
            raise ArgumentError(f"`array` must have the texture's shape, {self.shape}")
        self._copy_from(texels)

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = [self.level(level).numpy() for level in range(self.levels)]
        return _restore, (arrays, self.format, self.kind)

    def __repr__(self) -> str:
        return f"<raddle.Texture: {self.kind}, {self.format}, {self.shape}, {self.levels} level(s)>"


def _spread(shape: Sequence[int], kind: str) -> list[int]:
    """The depth, height and width."""
    if kind not in AXES:
        raise ArgumentError(f"`kind` is one of {list(AXES)}, not {kind!r}")
    if len(shape) != len(AXES[kind]) or min(shape) < 0:
        raise ArgumentError(f"a {kind} texture has {len(AXES[kind])} axes, not the shape {shape}")
    sizes = dict(zip(AXES[kind], shape, strict=True))
    return [sizes.get(axis, 1) for axis in range(3)]


def _with_all_axes(texels: NDArray[Any], kind: str) -> NDArray[Any]:
    *shape, channels = (
        (*texels.shape, 1) if texels.ndim <= len(AXES.get(kind, ())) else texels.shape
    )
    return texels.reshape(*_spread(tuple(shape), kind), channels)


def _restore(arrays: list[NDArray[Any]], format: str, kind: Kind) -> Texture:
    texture = Texture(arrays[0], format, kind=kind, levels=len(arrays))
    for level in range(1, len(arrays)):
        texture.level(level).copy_from(arrays[level])
    return texture
