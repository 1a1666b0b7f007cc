"""The black-box baseline: the encoder of the prototype networks, with a linear layer in place of prototypes."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats
from trainables.core.images import Pixels, Shape, shape_of
from trainables.core.protocols import Arrays
from trainables.networks.backbones import BACKBONES
from trainables.networks.model import NetworkModel
from trainables.networks.network import Network
from trainables.networks.settings import Settings
from trainables.networks.step import TrainingStep
from trainables.networks.trainer import NetworkTrainer


class PlainNetwork(Network):
    def __init__(self, settings: Settings, shape: Shape, classes: int) -> None:
        super().__init__()
        self.encoder = BACKBONES[settings.backbone].encoder(shape, settings.latent_size)
        self.head = nn.Parameter(torch.randn(settings.latent_size, classes) / math.sqrt(settings.latent_size))
        self.register_buffer("prototypes", torch.empty(classes, 0, settings.latent_size))
        self.register_buffer("kept", torch.empty(classes, 0))

    def embed(self, rows: Tensor) -> Tensor:
        both: Tensor = self.encoder(rows.movedim(-1, 1))
        return both[:, : len(self.head)].to(self.head.dtype)

    def logits(self, embedded: Tensor) -> Tensor:
        return embedded @ self.head


class BlackBox(NetworkModel):
    architecture = PlainNetwork


class PlainLearner(TrainingStep):
    TERMS = ("loss", "prediction_loss")

    def __init__(self, settings: Settings, shape: Shape, classes: int, steps: int, device: torch.device) -> None:
        super().__init__(settings, PlainNetwork(settings, shape, classes), steps, device)

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        with self.precision():
            z = self.network.embed(rows)
        return self.cross_entropy(self.network.logits(z), labels, weights).expand(2)

    def finish(self, rows: Floats | Pixels) -> tuple[Arrays, int]:
        return {"decoded": np.empty((0, math.prod(shape_of(rows))), np.float32)}, 0


BLACK_BOX = NetworkTrainer(PlainLearner, BlackBox)
