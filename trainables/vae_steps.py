"""One step of a VAE's training. Nothing here waits for the device, and every shape is fixed."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from trainables.pixels import HALF, Shape
from trainables.vae_backbones import BACKBONES
from trainables.vae_losses import squared_distances, weighted_kl
from trainables.vae_network import Network, of_own_class
from trainables.vae_settings import Settings

# From the settings, the prototypes and which of them are kept: the loss's weight, and the loss.
DiversityLoss: TypeAlias = Callable[[Settings, Tensor, Tensor], tuple[float, Tensor]]
TERMS = ("loss", "prediction_loss", "reconstruction_loss", "kl_loss", "diversity_loss")
# The fast recipe.
WARM_UP, PROTOTYPE_RATE, DECODED_SHARE = 0.25, 10, 4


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
    """A network with its decoder and optimiser, for a run of `steps` steps."""

    def __init__(
        self, settings: Settings, diversity: DiversityLoss, shape: Shape, classes: int, steps: int, device: torch.device
    ) -> None:
        self.settings, self.diversity, self.fast = settings, diversity, settings.recipe == "fast"
        self.network = Network(settings, shape, classes)
        self.decoder = BACKBONES[settings.backbone].decoder(shape, settings.latent_size)
        for part in (self.network, self.decoder):
            part.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.half = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self.sparing = self.fast and len(shape) > 1

        shares = np.interp(np.arange(steps) + 0.5, [0, WARM_UP * steps, steps], [0, 1, 0] if self.fast else [1, 1, 1])
        rates = settings.learning_rate * np.outer(shares, [1, PROTOTYPE_RATE if self.fast else 1])
        # The rates and the step's number live on the device, so a captured step would follow the schedule.
        self.rates = torch.tensor(rates, dtype=torch.float32).to(device)
        self.number = torch.zeros(1, dtype=torch.int64, device=device)
        self.rate = self.rates[0].clone()
        layers = [*self.network.encoder.parameters(), *self.decoder.parameters()]
        groups = [
            {"params": layers, "lr": self.rate[0], "weight_decay": settings.weight_decay},
            {"params": [self.network.prototypes, self.network.head], "lr": self.rate[1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True, capturable=device.type == "cuda")

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Equation 2 or 6 on coded rows, followed by its unweighted parts, as in TERMS."""
        settings, network = self.settings, self.network
        with self._precision():
            mean, log_variance = network.encode(rows)
        z = mean + torch.randn_like(mean) * (log_variance / 2).exp() if settings.latent == "sample" else mean
        squares, similarity, logits = network.compare(z)
        if z is not mean:
            squares = squared_distances(mean, network.prototypes)
        prediction = (weights * torch.nn.functional.cross_entropy(logits, labels, reduction="none")).mean()
        kl = weighted_kl(of_own_class(squares, labels), of_own_class(similarity, labels), log_variance).mean()
        # A batch is in random order, so its first rows are a sample of it.
        count = -(-len(rows) // DECODED_SHARE) if self.sparing else len(rows)
        with self._precision():
            decoded = self.decode(z[:count])
        reconstruction = (decoded.to(rows.dtype) - rows[:count]).square().mean()
        scale, diversity = self.diversity(settings, network.prototypes, network.kept)
        loss = prediction + settings.reconstruction_weight * reconstruction + settings.kl_weight * kl
        return torch.stack([loss + scale * diversity if scale else loss, prediction, reconstruction, kl, diversity])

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

    def decode(self, z: Tensor) -> Tensor:
        """Rows in their stored layout."""
        rows: Tensor = self.decoder(z)
        return rows.movedim(1, -1)

    def _precision(self) -> torch.autocast:
        """Only the encoder and the decoder run in bfloat16: distances and determinants need float32."""
        return torch.autocast("cuda" if self.rate.is_cuda else "cpu", torch.bfloat16, self.half, cache_enabled=False)
