"""The PanVAE and ProtoVAE families: one VAE, with two diversity losses. `losses` names the paper and the shapes."""

import copy
import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from analysis.arrays import Floats, by_block
from trainables.core.images import Pixels, Shape
from trainables.core.torch_utils import float32_convolutions
from trainables.networks.backbones import BACKBONES
from trainables.networks.batches import BatchLoader
from trainables.networks.model import CPU_PASS_VALUES, PrototypeNetworkModel, embed_all, weight_arrays
from trainables.networks.settings import NetworkSettings
from trainables.networks.similarity import of_own_class, squared_distances
from trainables.networks.step import Export, TrainingStep, cross_entropy
from trainables.networks.trainer import NetworkTrainer
from trainables.networks.vae.losses import orthonormality_loss, volume_loss, weighted_kl
from trainables.networks.vae.network import VaeNetwork
from trainables.networks.vae.relevance_matrix import ccm_factor, confine_to_row_space

IMAGES_PER_DECODED = 4  # the fast recipe decodes one of this many images


class Vae(PrototypeNetworkModel):
    """A fitted PanVAE or ProtoVAE. The decoder is gone once it has decoded the prototypes."""

    architecture = VaeNetwork


class VaeStep(TrainingStep):
    """Trains the VAE. A subclass adds the loss that keeps a class's prototypes apart."""

    network: VaeNetwork
    TERMS = ("loss", "prediction_loss", "reconstruction_loss", "kl_loss", "diversity_loss")

    def __init__(
        self, settings: NetworkSettings, shape: Shape, class_count: int, steps: int, device: torch.device
    ) -> None:
        network = VaeNetwork(settings, shape, class_count)
        decoder = BACKBONES[settings.backbone].decoder(shape, settings.latent_size)
        super().__init__(settings, network, steps, device, decoder)
        self._decodes_a_sample = settings.recipe == "fast" and len(shape) > 1

    @property
    @abstractmethod
    def diversity_weight(self) -> float:
        """The weight of the diversity loss."""

    @abstractmethod
    def diversity_loss(self) -> Tensor:
        """Return the unweighted diversity loss of the prototypes."""

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Return the loss of equation 2 or 6, followed by its unweighted parts."""
        settings = self.settings
        with self.mixed_precision():
            mean, log_variance = self.network.encode(rows)
        if settings.latent == "sample":
            z = mean + torch.randn_like(mean) * (log_variance / 2).exp()
            _, similarity, logits = self.network.compare(z)
            squares = squared_distances(mean, self.network.prototypes)  # the KL term measures from μ, not from z
        else:
            z = mean
            squares, similarity, logits = self.network.compare(z)

        prediction = cross_entropy(logits, labels, weights)
        kl = weighted_kl(of_own_class(squares, labels), of_own_class(similarity, labels), log_variance).mean()
        reconstruction = self._reconstruction_loss(z, rows)
        diversity = self.diversity_loss()

        loss = prediction + settings.reconstruction_weight * reconstruction + settings.kl_weight * kl
        if self.diversity_weight:  # a term that is off must not spoil the loss by being infinite
            loss = loss + self.diversity_weight * diversity
        return torch.stack([loss, prediction, reconstruction, kl, diversity])

    def _reconstruction_loss(self, z: Tensor, rows: Tensor) -> Tensor:
        """Return the mean squared error of the decoded rows."""
        # A batch is in random order, so its first rows are a sample of it.
        count = math.ceil(len(rows) / IMAGES_PER_DECODED) if self._decodes_a_sample else len(rows)
        with self.mixed_precision():
            decoded = self.decode(z[:count])
        return (decoded.to(rows.dtype) - rows[:count]).square().mean()

    def decode(self, z: Tensor) -> Tensor:
        """Turn latent points into rows in their stored layout."""
        rows: Tensor = self.decoder(z)
        return rows.movedim(1, -1)

    def on_epoch_end(self, loader: BatchLoader, epoch: int, epochs: int) -> None:
        """Prune after the last epoch, or with `prune="during"` throughout the second half."""
        prunes_now = {None: False, "after": epoch == epochs, "during": 2 * epoch >= epochs}
        if prunes_now[self.settings.prune]:
            z = self.network.head.new_tensor(embed_all(self.network, loader.source))
            self.network.prune(z, loader.labels)

    def export(self, rows: Floats | Pixels) -> Export:
        """Return the weights, the decoded prototypes, and on a table the factor of the CCM."""
        with torch.no_grad():
            by_class = [self.decode(prototypes) for prototypes in self.network.prototypes.detach()]
        decoded = torch.cat(by_class).flatten(1).cpu().numpy()
        if isinstance(rows, Pixels) or not all(weight.isfinite().all() for weight in self.network.parameters()):
            return Export({"decoded": decoded, **weight_arrays(self.network)})

        # So small a network costs little in float64, where equal features get equal ranks.
        network = copy.deepcopy(self.network).cpu().double()
        span = confine_to_row_space(network, rows)
        return Export({"decoded": decoded, "omega": ccm_factor(network, rows), **weight_arrays(network)}, span)


class PanVaeStep(VaeStep):
    """Rewards the volume that a class's prototypes span."""

    @property
    def diversity_weight(self) -> float:
        return self.settings.volume_scale

    def diversity_loss(self) -> Tensor:
        per_prototype = self.settings.volume_form != "paper"
        return volume_loss(self.network.prototypes, self.network.kept, per_prototype)


class ProtoVaeStep(VaeStep):
    """Rewards the orthonormality of a class's prototypes."""

    @property
    def diversity_weight(self) -> float:
        return self.settings.orthonormality_scale

    def diversity_loss(self) -> Tensor:
        return orthonormality_loss(self.network.prototypes, self.network.kept)


@torch.no_grad()
@float32_convolutions()
def decode_all(decoder: nn.Module, points: Floats, shape: Shape) -> Floats:
    """Turn latent points into flat rows of that shape, block by block. The decoder must be in evaluation mode."""
    weight = next(decoder.parameters())

    def decode_block(block: Floats) -> Floats:
        rows: Tensor = decoder(weight.new_tensor(np.ascontiguousarray(block)))
        return rows.movedim(1, -1).flatten(1).cpu().numpy().astype(np.float64)

    points_per_pass = math.ceil(CPU_PASS_VALUES / math.prod(shape))
    return by_block(decode_block, points, points_per_pass * points.shape[1])


PANVAE_TRAINER = NetworkTrainer(PanVaeStep, Vae)
PROTOVAE_TRAINER = NetworkTrainer(ProtoVaeStep, Vae)
