"""The PanVAE and ProtoVAE families: one VAE, with two diversity losses."""

import math

import torch
from torch import Tensor

from analysis.arrays import Floats
from trainables.core.images import Pixels, Shape
from trainables.core.protocols import Arrays
from trainables.networks.backbones import BACKBONES
from trainables.networks.batches import BatchLoader
from trainables.networks.model import NetworkModel, embed_all
from trainables.networks.settings import Settings
from trainables.networks.similarity import of_own_class, squared_distances
from trainables.networks.step import TrainingStep
from trainables.networks.trainer import NetworkTrainer
from trainables.networks.vae.losses import orthonormality_loss, volume_loss, weighted_kl
from trainables.networks.vae.network import VaeNetwork
from trainables.networks.vae.relevance_matrix import ccm_factor, confine

DECODED_SHARE = 4  # the fast recipe decodes one of this many images


class Vae(NetworkModel):
    """The decoder is gone once it has decoded the prototypes."""

    architecture = VaeNetwork


class VaeLearner(TrainingStep):
    network: VaeNetwork
    TERMS = ("loss", "prediction_loss", "reconstruction_loss", "kl_loss", "diversity_loss")

    def __init__(self, settings: Settings, shape: Shape, classes: int, steps: int, device: torch.device) -> None:
        network = VaeNetwork(settings, shape, classes)
        decoder = BACKBONES[settings.backbone].decoder(shape, settings.latent_size)
        super().__init__(settings, network, steps, device, decoder)
        self.sparing = settings.recipe == "fast" and len(shape) > 1

    def diversity(self) -> tuple[float, Tensor]:
        """The loss's weight, and the loss."""
        raise NotImplementedError

    def terms(self, rows: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Equation 2 or 6."""
        settings, network = self.settings, self.network
        with self.precision():
            mean, log_variance = network.encode(rows)
        z = mean + torch.randn_like(mean) * (log_variance / 2).exp() if settings.latent == "sample" else mean
        squares, similarity, logits = network.compare(z)
        if z is not mean:
            squares = squared_distances(mean, network.prototypes)
        prediction = self.cross_entropy(logits, labels, weights)
        kl = weighted_kl(of_own_class(squares, labels), of_own_class(similarity, labels), log_variance).mean()
        # A batch is in random order, so its first rows are a sample of it.
        count = math.ceil(len(rows) / DECODED_SHARE) if self.sparing else len(rows)
        with self.precision():
            decoded = self.decode(z[:count])
        reconstruction = (decoded.to(rows.dtype) - rows[:count]).square().mean()
        scale, diversity = self.diversity()
        loss = prediction + settings.reconstruction_weight * reconstruction + settings.kl_weight * kl
        return torch.stack([loss + scale * diversity if scale else loss, prediction, reconstruction, kl, diversity])

    def decode(self, z: Tensor) -> Tensor:
        """Rows in their stored layout."""
        rows: Tensor = self.decoder(z)
        return rows.movedim(1, -1)

    def pause(self, feed: BatchLoader, epoch: int, epochs: int) -> None:
        if self.settings.prune and (epoch == epochs or (self.settings.prune == "during" and 2 * epoch >= epochs)):
            self.network.prune(self.network.head.new_tensor(embed_all(self.network, feed.source)), feed.labels)

    def finish(self, rows: Floats | Pixels) -> tuple[Arrays, int]:
        network, span = self.network, 0
        self.decoder.eval()
        with torch.no_grad():
            decoded = torch.cat([self.decode(own) for own in network.prototypes.detach()])
        arrays: Arrays = {"decoded": decoded.flatten(1).cpu().numpy()}
        if not isinstance(rows, Pixels) and all(weight.isfinite().all() for weight in network.parameters()):
            # So small a network costs little in float64, where equal features get equal ranks.
            span = confine(network.cpu().double(), rows)
            arrays["omega"] = ccm_factor(network, rows)
        return arrays, span


class PanLearner(VaeLearner):
    def diversity(self) -> tuple[float, Tensor]:
        loss = volume_loss(self.network.prototypes, self.network.kept, self.settings.volume_form != "paper")
        return self.settings.volume_scale, loss


class ProtoLearner(VaeLearner):
    def diversity(self) -> tuple[float, Tensor]:
        return self.settings.orthonormality_scale, orthonormality_loss(self.network.prototypes, self.network.kept)


PANVAE, PROTOVAE = NetworkTrainer(PanLearner, Vae), NetworkTrainer(ProtoLearner, Vae)
