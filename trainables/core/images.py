"""Images as the coded rows of a problem, without ever holding them all as floats."""

import math
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Floats, Ints, Rows

Bytes: TypeAlias = NDArray[np.uint8]
Shape: TypeAlias = tuple[int, ...]  # of one row: (inputs,), or (height, width, channels)
HALF = 127.5


@dataclass(frozen=True)
class Pixels:
    """Some images of a store (images, height, width, channels), which may be a memory map.

    Indexing gives rows (images, height · width · channels) with values from −1 to 1. With a `step`, each value
    is the mean of a block of that many pixels a side.
    """

    store: Bytes
    positions: Ints
    step: int = 1

    @classmethod
    def from_images(cls, store: Bytes) -> "Pixels":
        return cls(store, np.arange(len(store)))

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Floats:
        positions = self.positions[index]
        if self.step == 1:
            rows = self.store[positions].reshape(len(positions), math.prod(self.store.shape[1:])) / HALF
        else:
            rows = np.stack([self._reduced(self.store[position]) for position in positions]) / HALF
        rows -= 1
        return np.asarray(rows, np.float64)

    def within(self, side: int) -> "Pixels":
        """The same images at no more than `side` blocks a side."""
        return Pixels(self.store, self.positions, -(-max(self.store.shape[1:3]) // side))

    def _reduced(self, image: Bytes) -> Floats:
        means = image.astype(np.float64)
        for axis in (0, 1):
            starts = np.arange(0, image.shape[axis], self.step)
            sizes = np.diff(starts, append=image.shape[axis]).reshape(-1, *[1] * (2 - axis))
            means = np.add.reduceat(means, starts, axis) / sizes
        return means.ravel()


def shape_of(rows: Rows) -> Shape:
    return tuple((rows.store if isinstance(rows, Pixels) else rows[:0]).shape[1:])


def as_images(rows: Floats, shape: Shape) -> Bytes:
    """Coded rows as images again."""
    return np.asarray(np.clip((rows + 1) * HALF, 0, 255).round(), np.uint8).reshape(len(rows), *shape)


def subset(rows: Rows, positions: Ints) -> Rows:
    """Some of the rows. Images stay in their store."""
    return replace(rows, positions=rows.positions[positions]) if isinstance(rows, Pixels) else rows[positions]
