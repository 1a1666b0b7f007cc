"""Feed a network its training rows, batch by batch."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from analysis.arrays import Floats, Ints
from trainables.core.fit import TrainingData
from trainables.core.images import MID_GREY, Pixels, shape_of
from trainables.networks.settings import NetworkSettings

GPU_MEMORY_PARTS = 8  # a fit's images may take one of these parts of the free memory; other workers need theirs
MAX_HOST_BYTES = 2**28  # on a CPU, more images than this are read from their store at each step
FLIP_CHANCE = 0.5


class RowBatch(NamedTuple):
    """The rows of one step as they are stored, the positions of their classes, and their weights."""

    rows: Tensor
    labels: Tensor
    weights: Tensor


class BatchLoader:
    """A problem's rows, labels and weights on the device. Images that would crowd it stay in their store.

    `labels` are positions in `classes`, the `weights` have the mean 1, and `source` is the problem's own rows.
    """

    def __init__(self, problem: TrainingData, settings: NetworkSettings, device: torch.device) -> None:
        self.source = problem.rows
        self.rng = np.random.default_rng(problem.seed)
        self.classes, labels = np.unique(problem.labels, return_inverse=True)
        self.labels = torch.tensor(labels).to(device)
        weights = problem.row_weights(settings.class_weight)
        self.weights = torch.tensor(weights / weights.mean(), dtype=torch.float32).to(device)
        self._device = device
        self._rows = _on_device_if_room(problem.rows, device)

    def epoch(self, steps: int) -> Iterator[RowBatch]:
        """Yield every row in random order, in batches of one size. The first few rows come again to fill the last."""
        row_count = len(self.labels)
        batch_size = math.ceil(row_count / steps)
        order = np.resize(self.rng.permutation(row_count), (steps, batch_size))
        order_on_device = torch.from_numpy(order).to(self._device)
        for positions, index in zip(order, order_on_device, strict=True):
            yield RowBatch(self._fetch(positions, index), self.labels[index], self.weights[index])

    def _fetch(self, positions: Ints, index: Tensor) -> Tensor:
        """Return some rows on the device. `index` is a copy of `positions` that is already there."""
        if isinstance(self._rows, Tensor):
            return self._rows[index]
        images = torch.from_numpy(self._rows.store[self._rows.positions[positions]])
        if self._device.type == "cuda":
            return images.pin_memory().to(self._device, non_blocking=True)
        return images


def _on_device_if_room(rows: Floats | Pixels, device: torch.device) -> Tensor | Pixels:
    """Move a table to the device as float32, and images as bytes unless they would crowd it."""
    if not isinstance(rows, Pixels):
        return torch.tensor(np.ascontiguousarray(rows), dtype=torch.float32).to(device)
    room = MAX_HOST_BYTES
    if device.type == "cuda":
        free_bytes, _ = torch.cuda.mem_get_info(device)
        room = free_bytes // GPU_MEMORY_PARTS
    if len(rows) * math.prod(shape_of(rows)) > room:
        return rows
    return torch.from_numpy(rows.store[rows.positions]).to(device)


def as_inputs(rows: Tensor) -> Tensor:
    """Turn stored rows into the network's inputs. The bytes of images become values from −1 to 1."""
    return rows / MID_GREY - 1 if rows.dtype == torch.uint8 else rows


def augmented(images: Tensor, flip: str | None, shift: int) -> Tensor:
    """Mirror and move each of the images (N, height, width, channels) at random. Edge pixels fill what is bared."""
    source_lines = _draw_sources(images, axis=1, may_flip=flip in ("vertical", "both"), shift=shift)
    source_columns = _draw_sources(images, axis=2, may_flip=flip in ("horizontal", "both"), shift=shift)
    each_image = torch.arange(len(images), device=images.device)
    return images[each_image[:, None, None], source_lines[:, :, None], source_columns[:, None]]


def _draw_sources(images: Tensor, axis: int, may_flip: bool, shift: int) -> Tensor:
    """Draw (N, size): for each place along one axis of each image, the place that it takes its pixels from."""
    count = len(images)
    size = images.shape[axis]
    shifts = torch.randint(-shift, shift + 1, (count, 1), device=images.device)
    sources = torch.arange(size, device=images.device) + shifts
    if may_flip:
        is_flipped = torch.rand(count, 1, device=images.device) < FLIP_CHANCE
        sources = torch.where(is_flipped, size - 1 - sources, sources)
    return sources.clamp(0, size - 1)
