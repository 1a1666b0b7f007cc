"""One step of a network's training. Nothing in a step waits for the device, and every shape is fixed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats
from trainables.core.images import Pixels
from trainables.core.model import Arrays
from trainables.networks.batches import BatchLoader, as_inputs, augmented
from trainables.networks.network import Network
from trainables.networks.settings import NetworkSettings

# The fast recipe raises the learning rate over this share of the steps, and lowers it to 0 over the rest.
WARM_UP_SHARE = 0.25
# Under it, the prototypes and the head learn this many times as fast as the other layers.
PROTOTYPE_RATE_FACTOR = 10


class Export(NamedTuple):
    """A trained network's arrays. If it has a CCM, `span` is the number of directions in which its rows vary."""

    arrays: Arrays
    span: int = 0


class TrainingStep(ABC):
    """A network with its optimiser and any decoder, for a run of `steps` steps. Each family adds its loss."""

    TERMS: ClassVar[tuple[str, ...]]  # "loss", and then the names of its parts

    def __init__(
        self,
        settings: NetworkSettings,
        network: Network,
        steps: int,
        device: torch.device,
        decoder: nn.Module | None = None,
    ) -> None:
        self.settings = settings
        self.network = network
        self.decoder = nn.Identity() if decoder is None else decoder
        for module in (self.network, self.decoder):
            module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.uses_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

        # The rates and the count of steps live on the device, so a captured step would follow the schedule.
        self._schedule = torch.tensor(_rate_schedule(settings, steps), dtype=torch.float32).to(device)
        self._rates = self._schedule[0].clone()
        self.steps_taken = torch.zeros(1, dtype=torch.int64, device=device)
        layers = [*self.network.encoder.parameters(), *self.decoder.parameters()]
        prototypes_and_head = list(network.parameters(recurse=False))
        groups = [
            {"params": layers, "lr": self._rates[0], "weight_decay": settings.weight_decay},
            {"params": prototypes_and_head, "lr": self._rates[1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True, capturable=device.type == "cuda")

    @abstractmethod
    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Return the loss on a batch of inputs, followed by its unweighted parts, in the order of `TERMS`."""

    @abstractmethod
    def export(self, rows: Floats | Pixels) -> Export:
        """Return the weights and the family's other arrays, given the training rows. The network stays as it is."""

    def on_epoch_end(self, loader: BatchLoader, epoch: int, epochs: int) -> None:  # noqa: B027
        """Do whatever the family does after a recorded epoch (from 1). The last one is always recorded."""

    def extra_state(self) -> dict[str, Tensor]:
        """Return any tensors beside the weights and the optimiser's that a checkpoint must save and fill again."""
        return {}

    def step(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Learn from a batch of stored rows, and return its `terms` as they were before."""
        if self.settings.flip or self.settings.shift:
            rows = augmented(rows, self.settings.flip, self.settings.shift)
        self._rates.copy_(self._schedule.index_select(0, self.steps_taken)[0])
        self.steps_taken += 1
        terms = self.terms(as_inputs(rows), labels, weights)
        self.optimiser.zero_grad()
        terms[0].backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        return terms.detach()

    def mixed_precision(self) -> torch.autocast:
        """Return the context in which the encoder and the decoder run. Distances and determinants need float32."""
        device_kind = "cuda" if self._rates.is_cuda else "cpu"
        return torch.autocast(device_kind, torch.bfloat16, enabled=self.uses_bfloat16, cache_enabled=False)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Keep the network and the decoder in evaluation mode inside the block."""
        self.network.eval()
        self.decoder.eval()
        try:
            yield
        finally:
            self.network.train()
            self.decoder.train()


def cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return the mean over the rows of their weights times their cross-entropies."""
    return (weights * nn.functional.cross_entropy(logits, labels, reduction="none")).mean()


def _rate_schedule(settings: NetworkSettings, steps: int) -> Floats:
    """Return (steps, 2): each step's learning rate for the layers, and for the prototypes and the head."""
    if settings.recipe != "fast":
        return np.full((steps, 2), settings.learning_rate, np.float64)
    middles = np.arange(steps) + 0.5
    share_of_peak = np.interp(middles, [0, WARM_UP_SHARE * steps, steps], [0, 1, 0])
    return settings.learning_rate * np.outer(share_of_peak, [1, PROTOTYPE_RATE_FACTOR])
