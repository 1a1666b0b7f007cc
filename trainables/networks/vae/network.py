"""The classifying half of the VAE: encoder, prototypes and glass-box head. Shapes are those of `vae_losses`."""

import torch
from torch import Tensor, nn

from trainables.core.images import Shape
from trainables.networks.backbones import BACKBONES
from trainables.networks.network import Network
from trainables.networks.settings import Settings
from trainables.networks.similarity import of_own_class, similarities, squared_distances


class VaeNetwork(Network):
    def __init__(self, settings: Settings, shape: Shape, classes: int) -> None:
        super().__init__()
        count, self.squared = settings.prototypes_per_class, settings.similarity == "squared"
        self.encoder = BACKBONES[settings.backbone].encoder(shape, settings.latent_size)
        self.prototypes = nn.Parameter(torch.randn(classes, count, settings.latent_size))
        # A prototype starts with the weight 1 for its own class, and −0.5 for the others.
        self.head = nn.Parameter((1.5 * torch.eye(classes) - 0.5).repeat_interleave(count, 0))
        self.register_buffer("kept", torch.ones(classes, count))

    def encode(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """μ and ln σ², each (N, d), in the prototypes' precision whatever the encoder computed in."""
        both: Tensor = self.encoder(rows.movedim(-1, 1)).to(self.prototypes.dtype)
        mean, log_variance = both.chunk(2, dim=1)
        return mean, log_variance

    def embed(self, rows: Tensor) -> Tensor:
        return self.encode(rows)[0]

    def logits(self, embedded: Tensor) -> Tensor:
        return self.compare(embedded)[2]

    def compare(self, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Squared distances and similarities (N, K, M), and the head's logits (N, K)."""
        squares = squared_distances(z, self.prototypes)
        similarity = similarities(squares, self.kept, self.squared)
        return squares, similarity, similarity.flatten(1) @ self.head

    @torch.no_grad()
    def prune(self, z: Tensor, labels: Tensor) -> None:
        """Keep the prototypes that are nearest to some row; of a class with none, the one nearest to its rows."""
        squares, similarity, _ = self.compare(z)
        squares = squares.masked_fill(self.kept == 0, torch.inf)
        live = torch.zeros_like(self.kept).flatten().index_fill(0, squares.flatten(1).argmin(1), 1).view_as(self.kept)
        totals = torch.zeros_like(self.kept).index_add(0, labels, of_own_class(squares, labels))
        nearest = torch.zeros_like(self.kept).scatter(1, totals.argmin(1, keepdim=True), 1)
        kept = torch.where(live.any(1, keepdim=True), live, nearest)

        # A prototype that wins no row may still carry much of its class's vote, as each of five copies does. Its
        # weights pass to the kept one of its class whose similarities, scaled, are the closest to its own.
        by_class = similarity.transpose(0, 1)
        gram = by_class.mT @ by_class
        power = gram.diagonal(dim1=1, dim2=2)[:, None].clamp_min(1e-30)
        heir = (gram / power.sqrt()).masked_fill(kept[:, None] == 0, -1).argmax(2, keepdim=True)
        shares = torch.zeros_like(gram).scatter(2, heir, (gram / power).gather(2, heir)) * (1 - kept[..., None])
        head = torch.unflatten(self.head, 0, kept.shape)
        self.head.copy_((head * kept[..., None] + shares.mT @ head).flatten(0, 1))
        self.kept.copy_(kept)
