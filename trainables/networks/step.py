"""One step of a network's training. Nothing in a step waits for the device, and every shape is fixed."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats, Ints
from trainables.core.images import HALF, Pixels, shape_of
from trainables.core.protocols import Arrays, Problem
from trainables.networks.network import Network
from trainables.networks.settings import Settings

WARM_UP, PROTOTYPE_RATE = 0.25, 10  # of the fast recipe
GPU_PARTS = 8  # a fit's images may take one of these parts of the free memory; other workers need theirs
HOST_BYTES = 2**28  # on a CPU, more images than this are read from their store at each step


class Feed:
    """A problem's rows, labels and weights on the device. Images that would crowd it stay in their store."""

    def __init__(self, problem: Problem, settings: Settings, device: torch.device) -> None:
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


class Learner:
    """A network with its optimiser and any decoder, for a run of `steps` steps. Each family adds its loss."""

    TERMS: ClassVar[tuple[str, ...]]

    def __init__(
        self, settings: Settings, network: Network, steps: int, device: torch.device, decoder: nn.Module | None = None
    ) -> None:
        self.settings, self.network, self.decoder = settings, network, decoder or nn.Identity()
        fast = settings.recipe == "fast"
        for part in (self.network, self.decoder):
            part.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.half = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

        shares = np.interp(np.arange(steps) + 0.5, [0, WARM_UP * steps, steps], [0, 1, 0] if fast else [1, 1, 1])
        rates = settings.learning_rate * np.outer(shares, [1, PROTOTYPE_RATE if fast else 1])
        # The rates and the step's number live on the device, so a captured step would follow the schedule.
        self.rates = torch.tensor(rates, dtype=torch.float32).to(device)
        self.number = torch.zeros(1, dtype=torch.int64, device=device)
        self.rate = self.rates[0].clone()
        layers = [*self.network.encoder.parameters(), *self.decoder.parameters()]
        groups = [
            {"params": layers, "lr": self.rate[0], "weight_decay": settings.weight_decay},
            {"params": list(network.parameters(recurse=False)), "lr": self.rate[1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True, capturable=device.type == "cuda")

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """The loss on coded rows, followed by its unweighted parts, as in TERMS."""
        raise NotImplementedError

    def pause(self, feed: Feed, epoch: int, epochs: int) -> None:
        """Whatever the family does between epochs, and after the last."""

    def finish(self, rows: Floats | Pixels) -> tuple[Arrays, int]:
        """The model's arrays beside its weights; and if it has a CCM, the number of directions in which rows vary."""
        raise NotImplementedError

    def step(self, batch: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Learn from stored rows, and return `terms` as they were before."""
        if self.settings.flip or self.settings.shift:
            batch = augmented(batch, self.settings.flip, self.settings.shift)
        self.rate.copy_(self.rates.index_select(0, self.number)[0])
        self.number += 1
        terms = self.terms(coded(batch), labels, weights)
        self.optimiser.zero_grad()
        terms[0].backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        return terms.detach()

    @staticmethod
    def cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        return (weights * nn.functional.cross_entropy(logits, labels, reduction="none")).mean()

    def precision(self) -> torch.autocast:
        """Only the encoder and the decoder run in bfloat16: distances and determinants need float32."""
        return torch.autocast("cuda" if self.rate.is_cuda else "cpu", torch.bfloat16, self.half, cache_enabled=False)
