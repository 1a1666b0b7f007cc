"""Images as the rows of a problem, without ever holding them all as floats."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Rows

Bytes: TypeAlias = NDArray[np.uint8]
Shape: TypeAlias = tuple[int, ...]  # of one row: (inputs,), or (height, width, channels)

WHITE = 255
MID_GREY = WHITE / 2  # the brightness that becomes the input 0
COARSE_SIDE = 32  # larger images are reduced before their principal components are taken


@dataclass(frozen=True)
class Pixels:
    """Some images of a store (images, height, width, channels), which may be a memory map.

    `positions` says which. Indexing gives rows (images, height · width · channels) with values from −1 to 1.
    With a `step`, each value is the mean of a block of that many pixels a side.

    Examples
    --------
    >>> store = np.array([[[[0], [255]]]], np.uint8)
    >>> Pixels.from_images(store)[:]
    array([[-1.,  1.]])
    """

    store: Bytes
    positions: Ints
    step: int = 1

    @classmethod
    def from_images(cls, store: Bytes) -> "Pixels":
        """Take all the images of a store."""
        return cls(store, np.arange(len(store)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Floats:
        positions = self.positions[index]
        if self.step == 1:
            values_per_image = math.prod(self.store.shape[1:])
            rows = self.store[positions].reshape(len(positions), values_per_image) / MID_GREY
        else:
            rows = np.stack([self._block_means(self.store[position]) for position in positions]) / MID_GREY
        rows -= 1
        return np.asarray(rows, np.float64)

    def within(self, side: int) -> "Pixels":
        """Return the same images at no more than `side` blocks a side."""
        longest_side = max(self.store.shape[1:3])
        return Pixels(self.store, self.positions, math.ceil(longest_side / side))

    def _block_means(self, image: Bytes) -> Floats:
        """Reduce one image to a flat row. The last block along each side may be smaller than the others."""
        height, width, _ = image.shape
        tops = np.arange(0, height, self.step)
        lefts = np.arange(0, width, self.step)
        block_heights = np.diff(tops, append=height)
        block_widths = np.diff(lefts, append=width)
        strips = np.add.reduceat(image.astype(np.float64), tops, axis=0) / block_heights[:, None, None]
        means = np.add.reduceat(strips, lefts, axis=1) / block_widths[:, None]
        return np.asarray(means.ravel())


def shape_of(rows: Rows) -> Shape:
    """Return the shape of one row as it is stored."""
    if isinstance(rows, Pixels):
        return tuple(rows.store.shape[1:])
    return tuple(rows[:0].shape[1:])


def as_rows(values: NDArray[Any]) -> Floats | Pixels:
    """Turn a validated array into the rows of a table, or into images with an axis of channels."""
    if values.ndim == 2:
        return np.asarray(values, np.float64)
    has_channels_first = values.ndim == 4 and values.shape[1] < min(values.shape[2:])
    if values.dtype != np.uint8 or values.ndim > 4 or has_channels_first:
        raise ValueError(
            f"images must be uint8, of the shape (images, height, width) or (images, height, width, channels); got "
            f"{values.dtype} of the shape {values.shape}"
        )
    return Pixels.from_images(values if values.ndim == 4 else values[..., None])


def as_images(rows: Floats, shape: Shape) -> Bytes:
    """Turn rows with values from −1 to 1 into images of that shape again."""
    brightness = np.clip((rows + 1) * MID_GREY, 0, WHITE).round()
    return np.asarray(brightness, np.uint8).reshape(len(rows), *shape)


def subset(rows: Rows, positions: Ints) -> Rows:
    """Return some of the rows. Images stay in their store."""
    if isinstance(rows, Pixels):
        return replace(rows, positions=rows.positions[positions])
    return rows[positions]
