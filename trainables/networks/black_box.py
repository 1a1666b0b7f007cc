"""The black-box baseline: the encoder of the prototype networks, with a linear layer in place of prototypes."""

import math

import torch
from torch import Tensor, nn

from analysis.arrays import Floats
from trainables.core.images import Pixels, Shape
from trainables.core.model import Arrays
from trainables.networks.backbones import BACKBONES
from trainables.networks.model import NetworkModel, weight_arrays
from trainables.networks.network import Network
from trainables.networks.settings import NetworkSettings
from trainables.networks.step import Export, TrainingStep, cross_entropy
from trainables.networks.trainer import NetworkTrainer


class PlainNetwork(Network):
    """An encoder and a linear layer (d, K)."""

    def __init__(self, settings: NetworkSettings, shape: Shape, class_count: int) -> None:
        super().__init__()
        self.encoder = BACKBONES[settings.backbone].encoder(shape, settings.latent_size)
        self.head = nn.Parameter(torch.randn(settings.latent_size, class_count) / math.sqrt(settings.latent_size))

    def embed(self, rows: Tensor) -> Tensor:
        """Return the encoder's μ, as (N, d). Its ln σ² is not used."""
        mean_and_log_variance: Tensor = self.encoder(rows.movedim(-1, 1))
        latent_size = len(self.head)
        return mean_and_log_variance[:, :latent_size].to(self.head.dtype)

    def logits(self, embedded: Tensor) -> Tensor:
        return embedded @ self.head


class BlackBox(NetworkModel):
    """A fitted black box."""

    architecture = PlainNetwork

    @classmethod
    def _weights_in(cls, arrays: Arrays) -> dict[str, Tensor]:
        """Leave out the two empty arrays that a black box of format 1 has in place of prototypes."""
        weights = super()._weights_in(arrays)
        return {name: weight for name, weight in weights.items() if name not in ("prototypes", "kept")}


class BlackBoxStep(TrainingStep):
    """Trains on the cross-entropy alone."""

    TERMS = ("loss", "prediction_loss")

    def __init__(
        self, settings: NetworkSettings, shape: Shape, class_count: int, steps: int, device: torch.device
    ) -> None:
        super().__init__(settings, PlainNetwork(settings, shape, class_count), steps, device)

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        with self.mixed_precision():
            z = self.network.embed(rows)
        loss = cross_entropy(self.network.logits(z), labels, weights)
        return loss.expand(len(self.TERMS))

    def export(self, rows: Floats | Pixels) -> Export:
        return Export(weight_arrays(self.network))


BLACK_BOX_TRAINER = NetworkTrainer(BlackBoxStep, BlackBox)
