"""One step of a network's training. Nothing in a step waits for the device, and every shape is fixed."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats
from trainables.core.images import Pixels
from trainables.core.protocols import Arrays
from trainables.networks.batches import BatchLoader, augmented, coded
from trainables.networks.network import Network
from trainables.networks.settings import Settings

WARM_UP, PROTOTYPE_RATE = 0.25, 10  # of the fast recipe


class TrainingStep:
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

    def pause(self, feed: BatchLoader, epoch: int, epochs: int) -> None:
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
