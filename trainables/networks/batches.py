"""Feed a network its training rows, batch by batch."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from analysis.arrays import Ints
from trainables.core.images import HALF, Pixels, shape_of
from trainables.core.protocols import TrainingData
from trainables.networks.settings import Settings

GPU_PARTS = 8  # a fit's images may take one of these parts of the free memory; other workers need theirs
HOST_BYTES = 2**28  # on a CPU, more images than this are read from their store at each step


class BatchLoader:
    """A problem's rows, labels and weights on the device. Images that would crowd it stay in their store."""

    def __init__(self, problem: TrainingData, settings: Settings, device: torch.device) -> None:
        self.source, self.device, self.rng = problem.rows, device, np.random.default_rng(problem.seed)
        self.classes, labels = np.unique(problem.labels, return_inverse=True)
        weights = problem.row_weights(settings.class_weight)
        self.labels = torch.tensor(labels).to(device)
        self.weights = torch.tensor(weights / weights.mean(), dtype=torch.float32).to(device)
        self.rows: Tensor | Pixels
        if not isinstance(rows := problem.rows, Pixels):
            self.rows = torch.tensor(np.ascontiguousarray(rows), dtype=torch.float32).to(device)
            return
        room = torch.cuda.mem_get_info(device)[0] // GPU_PARTS if device.type == "cuda" else HOST_BYTES
        fits = len(rows) * math.prod(shape_of(rows)) <= room
        self.rows = torch.from_numpy(rows.store[rows.positions]).to(device) if fits else rows

    def epoch(self, steps: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Every row in random order, in batches of one size; the first few rows come again to fill the last."""
        order = np.resize(self.rng.permutation(len(self.labels)), (steps, -(-len(self.labels) // steps)))
        for positions, index in zip(order, torch.from_numpy(order).to(self.device), strict=True):
            yield self._rows(positions, index), self.labels[index], self.weights[index]

    def _rows(self, positions: Ints, index: Tensor) -> Tensor:
        if isinstance(self.rows, Tensor):
            return self.rows[index]
        batch = torch.from_numpy(self.rows.store[self.rows.positions[positions]])
        return batch.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else batch


def coded(batch: Tensor) -> Tensor:
    """Stored rows as the network's input."""
    return batch / HALF - 1 if batch.dtype == torch.uint8 else batch


def augmented(images: Tensor, flip: str | None, shift: int) -> Tensor:
    """(N, height, width, channels), each mirrored and moved at random. Edge pixels fill what comes into view."""
    count, device, indices = len(images), images.device, []
    for axis, mirror in ((1, "vertical"), (2, "horizontal")):
        size = images.shape[axis]
        index = torch.arange(size, device=device) + torch.randint(-shift, shift + 1, (count, 1), device=device)
        if flip in (mirror, "both"):
            index = torch.where(torch.rand(count, 1, device=device) < 0.5, size - 1 - index, index)
        indices.append(index.clamp(0, size - 1))
    return images[torch.arange(count, device=device)[:, None, None], indices[0][:, :, None], indices[1][:, None]]
